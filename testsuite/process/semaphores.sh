# shellcheck shell=bash disable=SC2016
# timeout: 400
# A mark behind a semaphore fires in a process that starts after the attach, however its file is linked. When
# tapster is killed, the process has its own code and semaphore back.
cat >marks.c <<'END'
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>
__attribute__((section(".probes"), used, visibility("hidden"))) volatile unsigned short test_guarded_semaphore;
int pass_marks(void) {
    if (test_guarded_semaphore)
        STAP_PROBE1(test, guarded, 1);
    if (test_guarded_semaphore)
        STAP_PROBE1(test, guarded, 10);
    return test_guarded_semaphore;
}
END
cat >main.c <<'END'
#include <stdio.h>
int pass_marks(void);
// For each line of input: whether the semaphore is raised, and a checksum of the code.
int main(void) {
    while (getchar() == '\n') {
        unsigned sum = 0;
        for (int i = 0; i < 48; i++)
            sum += ((const volatile unsigned char *)pass_marks)[i];
        printf("%d %u\n", pass_marks() != 0, sum);
        fflush(stdout);
    }
}
END
gcc -O1 -fPIC -c marks.c main.c
mkfifo input

# check FILE: ./program passes the marks of that file.
check() {
    local untraced script="probe process(\"$1\").mark(\"guarded\") { printf(\"mark %d\\n\", \$arg1) }"
    untraced=$(./program <<<'')
    exec 3<>input
    : >stdout
    tapster -c "exec $PWD/program <input >answers" -e "$script" >stdout 2>stderr 3>&- &
    tracer=$!
    echo >&3
    wait_for grep -q 'mark 10' stdout
    assert_equal 'mark 1 mark 10' "$(xargs <stdout)"
    assert_empty stderr
    kill -KILL $tracer
    wait $tracer || :
    is_restored() { echo >&3 && [[ $(tail -n 1 answers) == "$untraced" ]]; }
    wait_for is_restored
    exec 3>&-
    wait_for eval '! pgrep -f "^$PWD/program$" >/dev/null'
    rm program
}

gcc -fuse-ld=lld -o program main.o marks.o
check ./program
gcc -fuse-ld=lld -shared -o libmarks.so marks.o
gcc -o program main.o "$PWD/libmarks.so"
check ./libmarks.so
gcc -fuse-ld=lld -static -o program main.o marks.o
check ./program
dmesg >log
assert_no_match log 'ref_ctr|leaking uprobe'

# Where the kernel does not let a program write to a process, the user is told. Only a recent one has uprobes then.
[[ $PLACE == newest ]] || exit 0
gcc -fuse-ld=lld -o program main.o marks.o
run 0 setpriv --bounding-set=-sys_admin --inh-caps=-sys_admin tapster -c ./program -e 'probe process.mark("guarded") { }'
assert_match stderr 'warning: marks of .*/program that have a semaphore fire only in processes that are running already'
