# shellcheck shell=bash
# on: host
# Source lines come from a file's own DWARF or from debuginfo beside it, in handlers and after the process has gone.

objcopy --only-keep-debug "$(command -v stacks_plugin)" plugin.debug
objcopy --strip-all --add-gnu-debuglink=plugin.debug "$(command -v stacks_plugin)" stripped.so
source=$TOP/testsuite/workloads/stacks_plugin.c
for library in "$(command -v stacks_plugin)" "$PWD/stripped.so"; do
    run 0 tapster -d "$library" -c "stacks load $library" -e 'global call
      function show() { printdln(" ", usymname(call), usymfileline(call), usymfile(call), usymline(call)) }
      probe syscall.getppid {
        if (pid() != target()) next
        call = ustack(2) - 1
        show()
        println(usymfileline(ustack(1)) == sprintf("%p", ustack(1)))
        print_ubacktrace_fileline()
      }
      probe end { show() }'
    assert_empty stderr
    assert_match stdout "^ 0x[0-9a-f]+ : plugin\\+0x[0-9a-f/x]+ at $source:13 \\[/"
    grep -v '^ 0x' stdout >report
    assert_file report <<END
operator<< $source:9 $source 9
1
operator<< $source:9 $source 9
END
done
