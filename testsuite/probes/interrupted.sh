# shellcheck shell=bash
# on: 6.1
# timeout: 400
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

# The process runs in short turns, and is interrupted when it has 40 to 250 descriptors. After a turn that was too long, a
# new process gets another try.
mkfifo silent
stop_while_attaching() {
    local descriptors=()
    while ((${#descriptors[@]} < 40)); do
        kill -CONT "$tracer"
        read -rt 0.005 <>silent || true
        kill -STOP "$tracer"
        descriptors=("/proc/$tracer/fd"/*)
    done
    ((${#descriptors[@]} < 250))
}
until start && stop_while_attaching; do
    kill -KILL "$tracer"
    wait "$tracer" "$reader" || true
    wait_for has_removed 1
done
kill -TERM "$tracer"
kill -CONT "$tracer"
ended 143
