# shellcheck shell=bash disable=SC2016
# on: host 6.12
# An inlined call or a line that the compiler has duplicated fires once each time that it runs.

line_of() { grep -n "/\* $1 \*/" "$TOP/testsuite/workloads/duplicated.c" | cut -d : -f 1; }
cat >script.stp <<END
global runs, sites
@define count(what) %( runs[@what]++; sites[@what, uaddr()]++ %)
probe process.function("after_branch") { @count(1); runs[6] += \$value }
probe process.function("in_loop") { @count(2) }
probe process.function("generated") { @count(3) }
probe process.statement("branches@duplicated.c:$(line_of line)") { @count(4) }
probe process.statement("uses_macros@duplicated.c:$(line_of macro)") { @count(5) }
probe process.function("branches").callee("after_branch") { runs[7]++ }
probe end {
  printdln(" ", runs[1], runs[2], runs[3], runs[4], runs[5])
  printdln(" ", runs[6], runs[7])
  foreach ([what+, address] in sites) println("site ", what)
}
END
run 0 tapster script.stp -c duplicated -o report
assert_empty stderr
assert_equal "$(<stdout)" "$(sed -n 1p report)"
assert_equal '435 30' "$(sed -n 2p report)"
# Without duplicates, this test would show nothing.
for what in 1 2 4; do
    assert_between 2 99 "$(grep -c "^site $what" report)"
done
