# shellcheck shell=bash
# on: host guests
# A user stack is whole through libc, a signal and a realigned frame, and reads the same in every form: printed or as
# a string, in its handler or after its process has gone, from the interpreter or from BPF.

cat >names.stp <<'END'
global saved, seen
probe syscall.getppid {
  if (pid() != target()) next
  println("== brief"); print_ubacktrace_brief()
  println("== short"); print(sprint_ubacktrace())
  println("== full"); print_ubacktrace()
  println("== listed"); print_ustack(ubacktrace())
  println("== string"); print(sprint_ustack(ubacktrace()))
  println("== tokens")
  for (token = tokenize(ubacktrace(), " "); token != ""; token = tokenize("", " "))
    if (usymname(strtol(token, 16)) == "main") println("main is there")
  printdln(" ", ustack(0) == uaddr(), ucallers(1) == sprintf("%p %p", ustack(0), ustack(1)), usymname(16), usymdata(16))
  println(umodname(ustack(1)))
  try { println(umodname(16)) } catch (message) { println(message) }
  try { println(ustack(19)) } catch (message) { println(message) }
  seen[ubacktrace()]++
  saved = ustack(1)
}
probe end {
  foreach (stack in seen) {
    println("== listed later"); print_ustack(stack)
    println("== string later"); print(sprint_ustack(stack))
  }
  println("== later"); printdln("|", usymname(saved), ubacktrace()); print_ubacktrace()
}
END
section() { sed -n "/^== $1\$/,/^==/{/^==/!p}" stdout; }
# Which of libc's inner functions have names depends on whether its debuginfo is installed.
own_frames() { grep -oE '\b(getppid|mark|marking|qsort_r|sort_with|realigned|on_signal|raise|main|_start)\+' | xargs; }

executors=(bpf)
[[ $PLACE != host ]] || executors+=(auto)
for executor in "${executors[@]}"; do
    run 0 tapster names.stp --executor="$executor" -D MAXSTRINGLEN=4096 -c 'stacks signal'
    assert_empty stderr
    for form in brief short full listed; do
        assert_equal 'getppid+ mark+ marking+ qsort_r+ sort_with+ realigned+ on_signal+ raise+ main+ _start+' \
            "$(section $form | own_frames)"
    done
    assert_match stdout '^mark\+0x[0-9a-f]+ \[stacks\]$'
    assert_match stdout '^ 0x[0-9a-f]{12} : qsort_r\+0x[0-9a-f]+/0x[0-9a-f]+ \[/.*/libc\.so\.6\]$'
    for form in string 'listed later' 'string later'; do
        assert_equal "$(section listed)" "$(section "$form")"
    done
    section tokens >report
    assert_file report <<END
main is there
1 1 0x10 0x10
$(realpath "$(command -v stacks)")
module cannot be found
reached end of stack before unwinding to level 19
END
    assert_equal $'mark|\n<no user backtrace at end>' "$(section later)"
done

# A symbol's name cannot steer the terminal, whether a handler looks it up or user space does.
LC_ALL=C sed 's/sort_with/a\x1b\xc2\x9b\x7f2Jbc/g' "$(command -v stacks)" >renamed
chmod +x renamed
run 0 tapster -c './renamed signal' -d renamed -e 'probe syscall.getppid {
    if (pid() == target()) { print_ubacktrace_brief(); for (i = 0; i < 12; i++) println(usymname(ustack(i))) } }'
assert_match stdout '^a\?{4}2Jbc\+0x'
assert_match stdout '^a\?{4}2Jbc$'
