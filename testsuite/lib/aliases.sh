# shellcheck shell=bash
# The aliases that the library defines.

# Prints a line for each: its names between commas, and then the variables that its own prologue sets, or "=" if it
# only joins other public aliases.
list_aliases() {
    grep -lE '^probe [^{(]*(=|,$)' "$TOP"/tapsets/*.stp | xargs -n 1 tapster -p1 | awk '
        /^probe [^({]* = / {
            line = substr($0, 7, match($0, / = [^=]*$/) - 7)
            gsub(/ = /, ",", line)
            if (/ {}$/ && !/[(]|__|[= ]syscall[.]/) line = line " ="
            delete seen
        }
        line && /^  [a-z_0-9]+ = / && !seen[$1]++ { line = line " " $1 }
        line && /^[^ ]*}$|^probe.*}$/ { print line; line = "" }'
}
