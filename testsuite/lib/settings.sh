# shellcheck shell=bash disable=SC2034
# A test's settings: comment lines such as "# status: 1" among its first 30.

declare -A settings

# read_settings FILE: fills $settings, starting from the defaults of the file's kind.
# It starts no process, since that is slow in a guest.
read_settings() {
    local line lines pattern='^(#|//|/\*| \*) (args|status|on|cpus|timeout|needs|format|release): (.*)$'
    settings=([args]='' [status]=0 [on]=guests [cpus]='2 serial' [timeout]=180 [needs]='' [format]=text [release]='')
    case $1 in
    unit/* | bpftrace/*.bt) settings[on]=host ;;
    stress/*) settings[cpus]=2 ;;
    errors/*.stp) settings[on]=host settings[status]=1 ;;
    language/*.stp | tapsets/*.stp) settings[on]='host guests' ;;
    esac
    mapfile -t -n 30 lines <"$1"
    for line in "${lines[@]}"; do
        if [[ $line =~ $pattern ]]; then
            settings[${BASH_REMATCH[2]}]=${BASH_REMATCH[3]% \*/}
        fi
    done
}
