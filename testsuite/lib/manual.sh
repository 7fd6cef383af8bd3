# shellcheck shell=bash
# Runs the commands that a page of the manual shows.

# Numbers, the bars of histograms and the amount of space may differ from the page; ... stands for any text.
as_pattern() {
    sed -E -e 's/\.\.\./\x01/g; s/[][\\.*^$+?(){}|]/\\&/g; s/\x01/.*/g; s/[0-9]+/[0-9]+/g; s/@@+ */@* */g' \
        -e 's/^ *//; s/ +([^*]|$)/ +\1/g; s/^/^ */; s/$/$/'
}

# check_completeness SHOWN: a page may show only some lines of the file stdout, unless its test says otherwise.
check_completeness() { :; }

check_command() {
    local pattern
    [[ $1 ]] || return 0
    run 0 bash -c "$1"
    # A short run in an idle, emulated machine may lose a hit or a tick, or see no event at all. A test may
    # set $tolerated to a pattern for further messages.
    grep -avE -e '^tapster: warning: [0-9]+ (hit|value|timer tick)s? |note: .* skipped [0-9]+ of its hits$' \
        -e '^tapster: serving|never fired: the run lasted' -e "${tolerated:-^$}" stderr >complaints || true
    [[ ! -s complaints ]] || fail "complaints from: $1"
    while read -r pattern; do
        grep -aqE -e "$pattern" stdout || fail "no line matches $pattern from: $1"
    done < <(printf %s "$2" | as_pattern)
    check_completeness "$2"
    commands_run=$((commands_run + 1))
}

# follow_page NAME: in a console block, a command follows "$ " and goes on in lines indented by four; the other
# lines must be in its output. In a sh block each line is a command. Sets $commands_run.
follow_page() {
    local line lines block='' command='' output=''
    commands_run=0
    mapfile -t lines <"$TOP/doc/manual/$1.md"
    for line in "${lines[@]}"; do
        if [[ $line == '```'* || ($block == console && $line == '$ '*) ]]; then
            check_command "$command" "$output"
            command='' output=''
        fi
        case $block:$line in
        *:'```'*) block=${line#'```'} ;;
        'console:$ '*) command=${line#'$ '} ;;
        'console:    '*) if [[ $output ]]; then output+=$line$'\n'; else command+=$'\n'$line; fi ;;
        console:*) output+=$line$'\n' ;;
        sh:*) check_command "$line" '' ;;
        esac
    done
}

# Commands that would wait for Ctrl-C get these options instead.
end_runs_with() {
    mkdir -p bin
    printf '#!/bin/bash\n[[ " $* " =~ \\ -[cT]\\  ]] || set -- %s "$@"\nexec %q "$@"\n' "${*@Q}" "$BUILD/tapster" >bin/tapster
    chmod +x bin/tapster
    PATH=$PWD/bin:$PATH
}

# Goes to an empty file system on the guest's disk, until the test ends.
work_on_disk() {
    mkfs.ext4 -qF /dev/vda
    mkdir disk
    mount /dev/vda disk
    # shellcheck disable=SC2064
    trap "cd / && umount -l ${PWD@Q}/disk" EXIT
    cd disk || return
}
