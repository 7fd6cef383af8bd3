# shellcheck shell=bash
# on: 6.1
# Ctrl-C ends a slow attach or removal without waiting for the kernel, which still removes every probe.

for ((i = 0; i < 300; i++)); do echo "int spare_$i(void) { return $i; }"; done >spares.c
echo 'int main(void) { }' | gcc -x c spares.c - -o spares
script='probe process("./spares").function("spare_*") { println(1) }'
links() { bpf_objects | awk '{ print $NF }'; }
before=$(links)
has_removed() { (($(links) < before + $1)); }

# ended STATUS: the output is a pipe, which must end too.
ended() {
    local status=0
    wait "$tracer" || status=$?
    assert_equal "$1" "$status"
    wait "$reader"
    assert_match stderr 'note: the last [0-9]+ probes trace nothing, and are being removed in the background'
    wait_for has_removed 1
}

start() {
    rm -f pipe
    mkfifo pipe
    cat pipe >stderr &
    reader=$!
    tapster -v -e "$script" &>pipe &
    tracer=$!
}

start
wait_for grep -q 'ran the begin probes' stderr
kill -TERM "$tracer"
wait_for has_removed 300
kill -TERM "$tracer"
ended 0

# The process is stopped meanwhile, so that it cannot finish attaching first.
start
has_links() { (($(find "/proc/$tracer/fd" -mindepth 1 | wc -l) > 40)); }
until kill -STOP "$tracer" && has_links; do kill -CONT "$tracer" && sleep 0.02; done
kill -TERM "$tracer"
kill -CONT "$tracer"
ended 143
