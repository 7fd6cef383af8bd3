# Lists what tapsets define, a line each, with tabs between: the kind (function, macro or probe), the name, the
# file, the signature, the doc comment, and "refused" for a function that only refuses.

function define(kind, name, signature) {
    if (name !~ /^_/)
        printf "%s\t%s\t%s\t%s\t%s\t%s\n", kind, name, substr(FILENAME, 9), signature, comment, /@(writes|refused)\(/ ? "refused" : ""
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
/^@define / && FILENAME ~ /stpm$/ {
    define("macro", substr(found("^@define [A-Za-z0-9_]+"), 9), "@" substr(found("^@define [A-Za-z0-9_]+(\\([^)]*\\))?"), 9))
}
/^probe [^{]*=/ {
    count = split(substr(found("^[^=]*"), 7), names, /[ ,+]+/)
    for (i = 1; i <= count; i++)
        if (names[i] != "") define("probe", names[i], names[i])
}
{ comment = "" }
