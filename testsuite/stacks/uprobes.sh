# shellcheck shell=bash
# on: host guests
# Stacks start at a probed function's first instruction, and go on past the trampolines of return probes.

check() {
    run 0 "$@" -c 'stacks deep 3' -e '
      function show() {
        for (i = 0; (name = usymname(ustack(i))) != "main"; i++) printf("%s ", name)
        printf("main [%s]\n", backtrace())
      }
      probe process.function("mark") { show() }
      probe process.function("descend").return { printf("back in %s: ", probefunc()); show() }'
    assert_empty stderr
    assert_file stdout <<END
mark descend descend descend main []
back in descend: descend descend main []
back in descend: descend main []
back in main: main []
END
}

check tapster
# There, on a recent kernel, the return instructions are probed instead.
check sandboxed tapster

# A script that prints nothing but stacks gets the buffer that -s asks for.
# shellcheck disable=SC2016
run 0 tapster -s 2 -c 'grep -hs max_entries /proc/$PPID/fdinfo/*; true' -e 'probe process("stacks").function("mark") { print_ubacktrace() }'
assert_match stdout "^max_entries:.$((2 << 20))\$"
