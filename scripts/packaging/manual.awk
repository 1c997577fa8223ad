# usage: awk -v section=N -v version=V -v date=D -v summary=TEXT -f manual.awk PAGE.md
# Turns a page of docs/ into a manual page. It knows the Markdown that those use: headings,
# paragraphs, lists, tables, code, bold and links. Code right under the title is the synopsis.

BEGIN {
    manuals["commands.md"] = "cordon(1)"
    manuals["policy.md"] = "cordon(5)"
    printf ".TH CORDON %s %s \"cordon %s\"\n", section, date, version
    print ".nr HY 0\n.nh\n.ad l"
    printf ".SH NAME\ncordon \\- %s\n", summary
}

function escape(text,    i, c, out) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        out = out (c == "\\" ? "\\e" : c == "-" ? "\\-" : c == "'" ? "\\(aq" : \
                   c == "~" ? "\\(ti" : c == "^" ? "\\(ha" : c == "\"" ? "\\(dq" : c)
    }
    gsub(/…/, "...", out)
    gsub(/²/, "\\(S2", out)
    return out
}

# A link keeps its text, and names the other page that it led to.
function link(text, target) {
    sub(/#.*/, "", target)
    if (target == "" || target ~ /\//)
        return text
    return text " (see " (target in manuals ? manuals[target] : target) ")"
}

# Code and bold both become bold.
function inline(text,    out, token, parts) {
    while (match(text, /`[^`]+`|\*\*[^*`]+\*\*|\[[^]]+\]\([^)]+\)/)) {
        token = substr(text, RSTART, RLENGTH)
        out = out escape(substr(text, 1, RSTART - 1))
        text = substr(text, RSTART + RLENGTH)
        if (token ~ /^\[/) {
            split(substr(token, 2, length(token) - 2), parts, /\]\(/)
            text = link(parts[1], parts[2]) text
        } else {
            gsub(token ~ /^`/ ? "`" : "[*]", "", token)
            out = out "\\fB" escape(token) "\\fR"
        }
    }
    return out escape(text)
}

# A line that starts with a dot would be a request.
function put(text) {
    print (text ~ /^\./ ? "\\&" : "") text
}

function end_block() {
    if (paragraph != "")
        put(inline(paragraph))
    if (block == "code")
        print ".EE" (in_synopsis ? "" : "\n.RE")
    paragraph = block = ""
}

# `stage` is 0 under the title, 1 after the synopsis, and then 2.
function begin_block(kind, request) {
    end_block()
    in_synopsis = stage == 0 && kind == "code"
    if (stage < 2 && kind != "heading")
        print (in_synopsis ? ".SH SYNOPSIS" : ".SH DESCRIPTION")
    else if ((kind == "code" || kind == "text") && !after_heading)
        print ".PP"
    after_heading = kind == "heading"
    stage = in_synopsis ? 1 : 2
    if (kind == "code")
        request = (in_synopsis ? "" : ".RS 4\n") ".EX"
    if (request != "")
        print request
    block = kind
}

function split_row(row, cells,    count, i) {
    gsub(/\\\|/, SUBSEP, row)
    gsub(/^\| *| *\|$/, "", row)
    count = split(row, cells, / *\| */)
    for (i = 1; i <= count; i++)
        gsub(SUBSEP, "|", cells[i])
    return count
}

# A row becomes a tagged paragraph, which unlike a table fits any width.
function put_row(row,    cells, count, i) {
    count = split_row(row, cells)
    print ".TP"
    put(inline(cells[1]))
    for (i = 2; i <= count; i++) {
        if (i > 2)
            print ".br"
        put((count > 2 ? "\\fI" inline(heads[i]) ":\\fR " : "") inline(cells[i]))
    }
}

/^```/ {
    if (fenced = !fenced) begin_block("code"); else end_block()
    next
}
fenced { put(escape($0)); next }
/^# / || /^\|[-| ]+$/ { next }
/^$/ { end_block(); next }
/^## / { begin_block("heading", ".SH \"" inline(toupper(substr($0, 4))) "\""); next }
/^### / { begin_block("heading", ".SS \"" inline(substr($0, 5)) "\""); next }
/^\|/ && block == "table" { put_row($0); next }
/^\|/ { begin_block("table"); split_row($0, heads); next }
/^    / && (block == "" || block == "code") {
    if (block == "") begin_block("code")
    put(escape(substr($0, 5)))
    next
}
/^- / { begin_block("item", ".IP \\(bu 3"); paragraph = substr($0, 3); next }
/^[0-9]+\. / { begin_block("item", ".IP " $1 " 3"); paragraph = substr($0, length($1) + 2); next }
block == "" || block == "heading" { begin_block("text") }
{ sub(/^ +/, ""); paragraph = paragraph (paragraph == "" ? "" : " ") $0 }

END {
    end_block()
    printf ".SH \"SEE ALSO\"\n.BR cordon (%s).\n", section == 1 ? 5 : 1
    print "The other pages named here are installed in \\fIshare/doc/cordon\\fR."
}
