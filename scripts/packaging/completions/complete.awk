# Completes a cordon command line from what --help says, so it knows every command and option.
# The build puts this text, in single quotes, into the completion script of each shell.
#
# Input: the words, one to a line, from the name of cordon to the word being typed.
# Output: what the shell should add (none, files, folders, or "command N" if the last N words are
# another command line), then a line for each candidate: the word, a tab and a description.

function offer(word, description) {
    if (!offered[word]++)
        offers = offers word "\t" description "\n"
}

function offer_each(list, separator,    words, count, i) {
    count = split(list, words, separator)
    for (i = 1; i <= count; i++)
        offer(words[i], "")
}

function finish(kind) {
    printf "%s\n%s", kind, offers
    exit
}

# Fills `entries` with the commands or options that `cordon NAME --help` lists.
function read_help(name,    command, line) {
    split("", entries)
    command = cordon name " --help 2>/dev/null"
    while ((command | getline line) > 0) {
        if (sub(/^usage: .*\[options\] ?(\[--\] )?/, "", line))
            operands = line
        else if (sub(/^Built-in ceilings: /, "", line))
            profiles = substr(line, 1, length(line) - 1)
        else if (match(line, /^  --[^ ]+ [^ ]*/) || match(line, /^  [a-z]+( [a-z]+)?/))
            add_entry(substr(line, 3, RLENGTH - 2), substr(line, RLENGTH + 1))
    }
    close(command)
}

function add_entry(head, description,    parts) {
    sub(/^ +/, "", description)
    if (head ~ /^-/ && split(head, parts, " "))
        values[head = parts[1]] = parts[2]
    entries[head] = description
}

# Consumes the words that name a command, and returns that name with a space before it.
function read_command(    name, entry, rest, is_family) {
    for (at = 2; at < NR; at++)
        if (substr(name = name " " typed[at], 2) in entries) {
            at++
            return name
        }
    for (entry in entries)
        if (index(" " entry, name " ") == 1) {
            rest = substr(entry, length(name) + 1)
            is_family = sub(/ .*/, "", rest)
            offer(rest, is_family ? "" : entries[entry])
        }
    if (NR == 2 && typed[NR] ~ /^-/)
        offer_each("--help --version", " ")
    finish("none")
}

function offer_jobs(    command, line, fields) {
    command = cordon " jobs 2>/dev/null"
    while ((command | getline line) > 0)
        if (split(line, fields, " ") && fields[1] ~ /^[0-9a-f]+$/)
            offer(fields[1], fields[2])
}

function offer_sessions(    command, line, fields) {
    command = cordon " session list 2>/dev/null"
    while ((command | getline line) > 0)
        if (split(line, fields, " "))
            offer(fields[1], fields[2])
}

# `form` is how the help names a value. Its description may be a list such as "a, b or c".
function complete_value(form, description) {
    gsub(/ \([^)]*\)/, "", description)
    if (description ~ /^[a-z]+(, [a-z]+)* or [a-z]+$/)
        offer_each(description, ", | or ")
    if (form ~ /^[a-z|-]+$/)
        offer_each(form, "[|]")
    if (form ~ /PROFILE/)
        offer_each(profiles, ", ")
    if (form == "ID" && name !~ /approvals/)
        offer_jobs()
    if (form == "NAME" && (option == "--session" || name == " session close"))
        offer_sessions()
    finish(form ~ /DIR|REL/ ? "folders" : form ~ /FILE|PATH|GLOB/ ? "files" : "none")
}

{ typed[NR] = $0 }

END {
    # A path such as ./build/cordon is used if it needs no quoting.
    cordon = typed[1] ~ /^[-A-Za-z0-9_.~]*\/[-A-Za-z0-9_.\/]+$/ ? typed[1] : "cordon"
    read_help("")
    read_help(name = read_command())
    gsub(/--[^ ]+ [^ ]+ /, "", operands)
    split(operands, forms, " ")
    command_follows = operands ~ /ARG/
    for (; at < NR; at++) {
        has_session = has_session || typed[at] ~ /^--session/
        if (options_ended || typed[at] !~ /^-/) {
            if (command_follows)
                break
            given++
        } else if (typed[at] == "--")
            options_ended = 1
        else if (values[option = typed[at]] != "" && ++at == NR)
            complete_value(values[option], entries[option])
    }
    if (at == NR && !options_ended && typed[NR] ~ /^-/) {
        option = typed[NR]
        if (sub(/=.*/, "", option))
            complete_value(values[option], entries[option])
        for (option in entries)
            offer(option, entries[option])
        finish("none")
    }
    if (command_follows)
        finish("command " (NR - at + 1))
    complete_value(operands ~ /PATH[.]/ && (given || has_session) ? "PATH" : forms[given + 1], "")
}
