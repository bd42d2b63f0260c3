# Turns graphexport's help into roff. The overview comes first, then each verb's help
# after a line "Topic: NAME".

function roff(text)
{
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    while (sub(/`/, "\\fB", text))
        sub(/`/, "\\fR", text)
    return "\\&" text
}

function verbatim(on)
{
    if (on != is_verbatim)
        print on ? ".nf" : ".fi"
    is_verbatim = on
}

function heading(name)
{
    verbatim(0)
    print(topic ? ".SS " name : ".SH " toupper(name))
    block = name
}

BEGIN {
    is_verbatim = 0
    print ".TH GRAPHEXPORT 1 \"\" \"" version "\" graphagent"
    print ".nh\n.ad l"
    print ".SH NAME\ngraphexport \\- record the execution graph of a CUDA program and report on it"
    heading("Synopsis")
}

/^Topic: / {
    verbatim(0)
    topic = $2
    print ".SH " roff("graphexport " topic)
    next
}

/^Usage: / {
    block = "Usage"
}

/^$/ {
    if (block == "Usage" && !topic)
        heading("Description")
    block = ""
    new_paragraph = 1
    next
}

/^[A-Z][a-z]+:$/ {
    heading(substr($0, 1, length($0) - 1))
    new_paragraph = 0
    next
}

block == "Usage" {
    verbatim(1)
    sub(/^(Usage:)? +/, "")
    print roff($0)
    new_paragraph = 0
    next
}

# A name, then its meaning: after a gap, or alone on the next line.
block ~ /^(Verbs|Options)$/ {
    if (match($0, block == "Options" ? "^  (-., )?--[^ ]+( [^ ]+)?" : "^  [^ ]+")) {
        print ".TP\n.B " roff(substr($0, 3, RLENGTH - 2))
        $0 = substr($0, RLENGTH + 1)
    }
    sub(/^ +/, "")
    if ($0 != "")
        print roff($0)
    next
}

{
    if (new_paragraph)
        print(!topic && after_examples ? ".SH NOTES" : ".PP")
    after_examples = block == "Examples"
    new_paragraph = 0
    verbatim($0 ~ /^ / ? 1 : 0)
    print roff(block == "Examples" ? substr($0, 3) : $0)
}

END {
    topic = ""
    heading("See also")
    print ".BR dot (1),\n.BR sqlite3 (1),"
    print "and the manual in\n.I share/doc/graphagent/docs\nof the installation."
}
