# shellcheck shell=bash disable=SC2016
# The suffixes that aliases ask the kernel for find every function that has both its own symbol and a part or a
# clone, and no function that a tapset names has a namesake.
grep -o '"\.[a-z0-9.]*"' "$TOP/compiler/probes/kernel_shortcut.c" | tr -d '"' >suffixes
cat "$TOP"/tapsets/*.stp* | grep -oE '(kernel|kprobe)\.function\("[a-z_0-9]+"\)' | cut -d '"' -f 2 | sort -u >named
awk 'FILENAME == "suffixes" { asked[$1]; next }
     FILENAME == "named" { named[$1]; next }
     NF > 3 || $2 !~ /[tTwW]/ { next }
     { dot = index($3, "."); name = dot ? substr($3, 1, dot - 1) : $3; suffix = substr($3, dot) }
     !dot { whole[name]++ }
     dot && suffix ~ /part|isra|constprop/ { copied[name] = $3; if (suffix in asked) found[name] }
     END {
         for (name in copied) if (name in whole) { if (name in found) count++; else print "missed", copied[name] }
         for (name in named) if (whole[name] > 1) print "namesakes", name
         print count >"count"
     }' suffixes named /proc/kallsyms >stdout
assert_between 20 100000 "$(<count)"
assert_empty stdout

# A script's own point takes the shortcut only for a name that is unique, and never for code that has been freed.
namesakes=$(awk '$2 == "t" && $3 == "name_show" && NF == 3' /proc/kallsyms | wc -l)
run 0 tapster -p2 -e 'probe kernel.function("name_show") { println(addr()) }'
assert_between 2 "$namesakes" "$(grep -c 'kernel.function("name_show' stdout)"
run 1 tapster -p2 -e 'probe kernel.function("start_kernel") { println(1) }'
assert_match stderr 'it ran at boot'
