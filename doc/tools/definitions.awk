# Lists what tapsets define, a line each, with tabs between: the kind (function, global, macro or probe), the name, the
# file, the signature, the doc comment, and "refused" for a name that is only there to be refused.

function define(kind, name, signature) {
    if (name !~ /^_/)
        printf "%s\t%s\t%s\t%s\t%s\t%s\n", kind, name, substr(FILENAME, 9), signature, comment, FILENAME ~ /\/refused/ ? "refused" : ""
}

function found(pattern) {
    return match($0, pattern) ? substr($0, RSTART, RLENGTH) : ""
}

/^\/\*\*/ { in_comment = 1; comment = "" }
in_comment {
    in_comment = !/\*\//
    gsub(/^\/\*\* *|^ \* +| *\*\/$/, "")
    comment = comment (comment == "" ? "" : " ") $0
    next
}

/^function / { define("function", substr(found("^function [A-Za-z0-9_]+"), 10), substr(found("^[^)]*\\)"), 10)) }
/^global / || in_globals {
    sub(/^global /, "")
    in_globals = /,$/
    count = split($0, names, /,/)
    for (i = 1; i <= count; i++)
        if (match(names[i], /[A-Za-z_][A-Za-z0-9_]*/)) define("global", substr(names[i], RSTART, RLENGTH), "")
}
/^@define / && FILENAME ~ /stpm$/ {
    define("macro", substr(found("^@define [A-Za-z0-9_]+"), 9), "@" substr(found("^@define [A-Za-z0-9_]+(\\([^)]*\\))?"), 9))
}
/^probe [^{]*=/ {
    count = split(substr(found("^[^=]*"), 7), names, /[ ,+]+/)
    for (i = 1; i <= count; i++)
        if (names[i] != "") define("probe", names[i], names[i])
}
{ comment = "" }
