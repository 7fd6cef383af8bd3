# shellcheck shell=bash
# Percentiles in JSON, in metrics, and merged from two hosts.
# on: host
# shellcheck disable=SC2016

# shellcheck source=testsuite/lib/sshd.sh
. "$TOP/testsuite/lib/sshd.sh"
trap 'stop_servers; kill $(jobs -p) 2>/dev/null || true' EXIT

# The statistic is exported as it was before the end probe that deletes it, and after the one that adds to it.
script='global cleared, added, plain
    probe begin { for (i = 1; i <= 100; i++) { cleared["k"] <<< i; added <<< i; plain <<< i } }
    probe end { println(@percentile(cleared["k"], 99.5), " ", @percentile(cleared["k"], 50)); delete cleared }
    probe end { added <<< 1000; println(@percentile(added, 50), @count(plain)) }'
for executor in --executor={auto,bpf}; do
    run 0 tapster "$executor" --format=json -e "$script" -E 'probe oneshot { }'
    jq -c 'select(.type == "global") | [.name, .keys, .percentiles, .sketch[-1], ([.sketch[][1]] | add)]' stdout >globals
    assert_file globals <<END
["cleared",["k"],{"99.5":100,"50":50},[100,1],100]
["added",[],{"50":51},[1004,1],101]
END
done

tapster --metrics 0 -e "$script" >/dev/null 2>served &
wait_for grep -qs serving served
curl --noproxy '*' -sS "$(sed -n 's/^tapster: serving //p' served)" >scrape
kill $! && wait $!
promtool check metrics <scrape
grep '^[^#]*percentile' scrape >samples
assert_file samples <<END
tapster_cleared_percentile{key1="k",percentile="99.5"} 100
tapster_cleared_percentile{key1="k",percentile="50"} 50
tapster_added_percentile{percentile="50"} 50
END

# The hosts get different values, and only the first has the keys from 3 on.
start_servers one three
cat >workload <<END
#!/bin/sh
[ \$NAME = one ] && exec $(command -v known_values) 300000 5 1 $PWD/one
exec $(command -v known_values) 700000 3 2 $PWD/three
END
chmod +x workload
run 0 tapster --remote one --remote three -D STP_NO_OVERLOAD -c "$PWD/workload" -e 'global s
    probe syscall.lseek { if (target_set_pid(pid()) && fildes == -7) s[whence] <<< offset }
    probe end { println(@percentile(s[0], 1), @percentile(s[0], 50), @percentile(s[0], 99), @percentile(s[0], 99.99)) }'
assert_empty stderr
awk -F '[][()= ]+' '/^all: s/ { for (i = 4; i < NF; i++) if ($i == "@percentile") print $3, $(i + 1), $(i + 2) }' stdout >merged
read -r checked _ < <(python3 "$TOP/testsuite/lib/check-percentiles.py" one three <merged)
assert_equal 20 "$checked"
