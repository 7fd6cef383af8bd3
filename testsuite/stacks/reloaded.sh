# shellcheck shell=bash
# on: host guests
# A library that takes the place of another, at the same address and with the same layout, gets its own names at once.

for name in first other; do
    echo "void $name(void (*mark)(void)) { mark(); } void enter(void (*mark)(void)) { $name(mark); }" |
        gcc -x c -shared -fPIC -o "$name.so" -
done
run 0 tapster -d ./first.so -d ./other.so -c 'reloading 50 ./first.so ./other.so' -e 'global stacks
  probe syscall.getppid { if (pid() == target()) stacks[folded_stack(ustack_trace())]++ }
  probe end { foreach (stack in stacks) printf("%s %d\n", stack, stacks[stack]) }'
assert_empty stderr
for name in first other; do
    assert_equal 100 "$(awk -v end=";enter;$name;mark;getppid\$" '$1 ~ end { sum += $2 } END { print sum }' stdout)"
done
