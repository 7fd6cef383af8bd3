# shellcheck shell=bash disable=SC2016
# on: guests arm64
# Stacks are whole where arm64 keeps a return address in the link register, signs it, or has no unwind rules.

start='_start;__libc_start_main;[^;]+;main'
for program in stacks stacks_signed; do
    run 0 tapster -c "$program signal" -e 'global traces
      probe process.function("mark"), process.plt("getppid"), syscall.getppid { if (pid() == target()) traces[ustack_trace()]++ }
      probe end { foreach (trace in traces) println(folded_stack(trace)) }'
    assert_empty stderr
    handled="^$start;(raise|gsignal);[^;]+;[^;]+;on_signal;realigned;sort_with;qsort_r;([^;]+;)+marking;mark"
    assert_match stdout "$handled\$"
    assert_match stdout "$handled;getppid\$"
    assert_equal 3 "$(grep -cE "$handled" stdout)"
done

# Every instruction of the vDSO's clock has its callers, which samples show.
run 0 tapster -c 'stacks clock 1500' -e 'global traces
  probe timer.profile { if (pid() == target() && user_mode() && umodname(uaddr()) =~ "vdso") traces[ustack_trace()]++ }
  probe end { foreach (trace in traces) println(folded_stack(trace)) }'
assert_match stdout "^$start;microseconds;(__)?clock_gettime;"
assert_equal '' "$(grep -vE "^$start;(microseconds|clock);(__)?clock_gettime;" stdout)"

# A return probe on the same function replaces the link register, before or after the handler runs.
at_entry='probe kprobe.function("do_nanosleep") { if (pid() == target()) println(symname(caller_addr())) }'
at_return='probe kprobe.function("do_nanosleep").return { }'
for script in "$at_entry $at_return" "$at_return $at_entry"; do
    run 0 tapster -c 'stacks nap 1' -o callers -e "$script"
    assert_file callers <<<hrtimer_nanosleep
done
