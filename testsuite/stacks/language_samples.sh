# shellcheck shell=bash disable=SC2046
# on: host guests
# timeout: 300
# In a thread with a known call tree, at least 99% of the samples of oncpu.stp have the whole right stack: the native
# frames from the thread's start, and each interpreted frame with its line.
# shellcheck source=testsuite/lib/interpreters.sh
. "$TOP/testsuite/lib/interpreters.sh"

# Each program runs until its thread has used this much CPU time. For that long, the thread has the name "working".
seconds=0.6
[[ $PLACE == host ]] || seconds=3 # a guest takes fewer samples in that time
cat >work.py <<END
import _thread, posix, time
def spin(steps):
    while steps: steps = steps - 1
def heavy(): spin(30000)
def values(): yield spin(10000) or 0
def light(): return sum(values())
def work():
    name = posix.open("/proc/thread-self/comm", posix.O_WRONLY); posix.write(name, b"working")
    while time.thread_time() < $seconds: heavy(); light()
    posix.write(name, b"done")
    done.release()
done = _thread.allocate_lock()
done.acquire()
_thread.start_new_thread(work, ())
done.acquire()
END
cat >work.rb <<END
def spin(steps) = (steps -= 1 while steps > 0)
def heavy = spin(30000)
def light = catch { spin(10000) }
def work = ((heavy; light) while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < $seconds)
Thread.new { Thread.current.name = "working"; work; Thread.current.name = "done" }.join
END

# check COMMAND PATH...: each PATH lists the interpreted frames down to one leaf, where a + stands for native frames.
# A sample may also be in one of the callers, and the first two paths must have their share.
check() {
    run 0 tapster "${PATIENT[@]}" $(libraries_of "$1") "$TOP/examples/profiling/oncpu.stp" 1999 -c "$1" </dev/null
    printf '%s\n' "${@:2}" >paths
    read -r all right first second < <(sed "s,$PWD/,,g" stdout | awk '
        NR == FNR { paths[NR] = $0; next }
        { weight = $NF; sub(/ [0-9]+$/, ""); count = split($0, frames, ";") }
        frames[1] != "working" { next }
        { path = ""
          for (i = 3; i <= count; i++)
              if (frames[i] ~ /\)$|^catch$/) path = path ";" frames[i]
              else if (path != "" && path !~ /\+$/) path = path ";+"
          path = substr(path, 2)
          sub(/;\+$/, "", path)
          all += weight
          for (leaf in paths) if (frames[2] ~ /clone|thread_start|^\[libc|^co(routine)?_start/ && path != "" && index(paths[leaf] ";", path ";") == 1) {
              right += weight
              if (path == paths[leaf]) leaves[leaf] += weight
              next
          }
          print "unexpected:", $0, weight >"/dev/stderr" }
        END { print all + 0, right + 0, leaves[1] + 0, leaves[2] + 0 }' paths -)
    echo "$right of $all samples are right with $1"
    ((all >= 100)) || fail 'too few samples'
    assert_between $(((all * 99 + 99) / 100)) "$all" "$right"
    assert_between $((all / 3)) "$all" "$first"
    assert_between $((all / 20)) "$all" "$second"
}

pythons >commands
while read -r python; do
    # Older versions call their loop for each frame.
    call=''
    [[ $($python -V) != 'Python 3.'@(9|10).* ]] || call='+;'
    check "$python $PWD/work.py" "work (work.py:9);${call}heavy (work.py:4);${call}spin (work.py:3)" \
        "work (work.py:9);${call}light (work.py:6);+;values (work.py:5);${call}spin (work.py:3)" \
        "work (work.py:8)" "work (work.py:10)"
done <commands

rubies >commands
while read -r ruby; do
    work='block in <main> (work.rb:5);work (work.rb:4)'
    check "$ruby $PWD/work.rb" "$work;heavy (work.rb:2);spin (work.rb:1)" \
        "$work;light (work.rb:3);catch;+;block in light (work.rb:3);spin (work.rb:1)"
done <commands
