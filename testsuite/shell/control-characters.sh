# shellcheck shell=bash
# on: host
# Control characters in traced text cannot drive the terminal through tapster's own reports.
run 1 tapster -e 'global seen; probe begin { text = "a\033[2Jb\007"; seen[text] = text; warn(text); error(text) }'
cat stdout stderr >all
run 0 tapster -e 'global seen; probe begin { text = "a\033[2Jb\007"; seen[text] = text; exit() }'
cat stdout stderr >>all
assert_equal 3 "$(grep -c '^\(WARNING: \|.*error: \|seen\["\)a\\033\[2Jb' all)"
assert_no_match all $'\033|\007'

# Nor can the name of a traced program, or a control character of two bytes.
cp "$(command -v orders)" $'a\033[2Jb\302\233'
run 1 tapster -c "'./"$'a\033[2Jb\302\233'"'" -e 'probe process.function("absent") { }'
assert_match stderr 'in /.*/a\\033\[2Jb\\302\\233$'
