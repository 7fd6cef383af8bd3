# shellcheck shell=bash
# on: host
# Each private macro that a tapset uses is defined, and no tapset defines one that comes from C.
# A use that no script reaches would otherwise go unnoticed.

sed -nE 's/^(NUMBER|TEXT)\((.*)\)$/__\L\2/p' "$TOP/compiler/shared_constants.def" | sort >from_c
grep -rhoP '@define \K__\w+' "$TOP/tapsets" | sort -u >from_tapsets
grep -rhoP '@define \K__\w+|\{"\K__\w+(?=", 1, 1, bind_)' "$TOP/compiler" --include='*.c' | sort -u >from_compiler
grep -rhoP '@\K__\w+' "$TOP/tapsets" | sort -u >used
assert_match used '^__loss_cut_string$'

assert_equal '' "$(comm -12 from_c from_tapsets)"
assert_equal '' "$(sort from_c from_tapsets from_compiler | comm -13 - used)"
assert_equal '' "$(comm -23 from_c used)"
