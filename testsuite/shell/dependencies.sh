# shellcheck shell=bash
# on: host
# Dependencies run one way: there is no cycle of includes between folders or between files, where x.c and x.h count
# as one, and the compiler never includes the runtime. tsort fails on a cycle, and lists its members.

# Prints "FILE INCLUDED" for each include of one of the tree's own files.
includes_in() {
    (cd "$1" && grep -rE --include='*.[chly]' --include='*.def' '^# *include "(compiler|runtime)/' compiler runtime) |
        sed -E 's/:# *include "([^"]*)".*/ \1/'
}
between_files() { sed -E 's/\.[a-z]+( |$)/\1/g'; }
# The folder of an architecture completes the interface in arch/, so it counts as a part of that.
between_folders() { sed -E 's,/[^/ ]+( |$),\1,g; s,/arch/[^/ ]+,/arch,g'; }

includes_in "$TOP" >includes
assert_match includes '^runtime/main.c runtime/cli/'
between_files <includes | tsort >/dev/null
between_folders <includes | tsort >/dev/null
assert_no_match includes '^compiler/[^ ]* runtime/'

# The check does find both kinds of cycle.
mkdir -p sample/{compiler,runtime/{a,b}}
echo '#include "runtime/a/y.h"' >sample/runtime/a/x.c
echo '#include "runtime/a/x.h"' >sample/runtime/a/y.h
echo '#include "runtime/b/p.h"' >sample/runtime/a/z.c
echo '#include "runtime/a/y.h"' >sample/runtime/b/q.c
run 1 tsort <(includes_in sample | between_files)
assert_match stderr runtime/a/x
run 1 tsort <(includes_in sample | between_folders)
assert_match stderr runtime/b

# The files of runtime/symbols share one header, so there it is the calls that must not form a cycle.
objects=()
for file in "$TOP"/runtime/symbols/*.c; do
    file=${file#"$TOP"/}
    objects+=("$TOP/${file%.c}.o")
done
nm -Ag "${objects[@]}" | awk '
    { sub(/:.*/, "", $1) }
    $2 == "U" { used[$1 " " $3]; next }
    { home[$3] = $1 }
    END { for (use in used) { split(use, part, " "); if (part[2] in home) print part[1], home[part[2]] } }' >calls
assert_match calls 'processes\.o .*files\.o'
tsort calls >/dev/null
