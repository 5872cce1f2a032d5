# Turns the text of `fusec --help` into its man page, so that the two cannot disagree.
function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}
BEGIN {
    print ".TH FUSEC 1 \"\" \"fusec " version "\" \"User Commands\""
    print ".SH NAME\nfusec \\- run a PyTorch script on a small fusing compiler"
}
/^usage: / { print ".SH SYNOPSIS\n" roff(substr($0, 8)) "\n.SH DESCRIPTION"; next }
/^Environment:/ { print ".SH ENVIRONMENT"; next }
/^Exit status: / { print ".SH EXIT STATUS\n" roff(substr($0, 14)); next }
/^  [^ ]/ {
    split(substr($0, 3), parts, /   */)
    print ".TP\n.B " roff(parts[1]) "\n" roff(parts[2])
    next
}
NF { sub(/^ */, ""); print roff($0) }
END { print ".SH SEE ALSO\n.BR fusecheck (1)" }
