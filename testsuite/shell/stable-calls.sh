# shellcheck shell=bash
# on: host
# What cannot change during a hit is fetched once, however often the script asks for it.

# The listing holds each routine once, so a call to one stands for a call to its helper.
count_calls() {
    grep -cE "call ($1)\$" stdout
}

for function in tid pid execname; do
    run 0 tapster -p4 -e "
        global seen
        function again() { return $function() }
        probe kernel.trace(\"sys_enter\") {
            seen[$function()]++
            if (\$id == 1) println($function())
            else seen[again()] += 2
            for (i = 0; i < \$id; i++) seen[$function()]--
            println($function())
        }"
    if [[ $function == execname ]]; then
        assert_equal 1 "$(count_calls remember_name)"
        assert_equal 2 "$(count_calls bpf_get_current_task_btf)" # one is in that routine
    else
        assert_between 0 1 "$(count_calls pid_and_tid)"
        assert_equal 1 "$(count_calls 'bpf_get_(ns_)?current_pid_tgid')"
    fi
done
