# shellcheck shell=bash
# on: host
# A test's probe names each alias, without a wildcard, unless untriggered.txt says why no guest can fire it.
# shellcheck source=testsuite/lib/aliases.sh
. "$TOP/testsuite/lib/aliases.sh"

list_aliases | awk '!/^__/ && $2 != "=" { print $1 }' >defined
assert_between 300 2000 "$(wc -l <defined)"

cat "$TOP"/testsuite/*/*.{sh,stp,script} | grep -oP '\bprobe \K([\w.]|, |(?<=\.)\{[\w, ]+\})+' |
    grep -oP '(\w|\.|\{[\w, ]+\})+' | while read -r point; do eval "printf '%s\n' ${point// /}"; done |
    sed -E 'p; s/^(nfs\.proc[234])\.(.*)/\1\nnfs.proc.\2/' >tested

awk -F , 'NR == FNR { tested[$0]; next } { for (i = 1; i <= NF; i++) if ($i in tested) next; print $1 }' \
    tested defined | sort >untested
awk '!/^#/ && NF > 3 { print $1 }' "$TOP/testsuite/families/untriggered.txt" | sort | assert_file untested
