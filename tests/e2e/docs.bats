#!/usr/bin/env bats
# The README and docs/: their commands run, their policies parse and their links resolve.
# shellcheck disable=SC2154 # `try` sets $output

load helpers

# These build, install, measure or need systemd. install.bats, .ci/run and systemd.bats cover them.
NOT_RUN='^(make|sudo make|systemd-run|scripts/[^ ]+)( |$)'
# These would dial a real host or take one of this machine's ports, so they are only explained.
ONLY_EXPLAINED='^cordon run .*(--net|--host-net|--listen) '
# These change the reader's shell for the commands that follow.
IN_THIS_SHELL='^(export |mkdir .* && cd )'
# The rest must exit 0, unless they start with one of these.
declare -gA STATUS_OF=(
    ['cordon run --trace ']=1
    ['cordon run --ceiling ceiling.yml skills/count/run.sh ../diary.txt']=1
    ['cordon run --profile claude -- cat ']=1
    ['cordon run --profile claude -- touch ']=1
    ["cordon run --json sh -c 'echo hello; exit 3'"]=3
    ['cordon run --json make install']=75
    ['cordon start ']=75
)
AN_ID='[0-9a-f]{16}'

# Each prepare_PAGE adds what that page's commands need to a copy of examples/.
prepare_commands() {
    put Makefile 'all: ; touch app'
    put migrate.sh 'touch migrated'
}

prepare_file-tools() {
    { echo 'def main():' && echo '    retries = 3' && seq -f '    print(%g)' 60; } | put src/main.py
}

prepare_gate() {
    ceiling "$(cat "$BLOCKS"/gate/*.yml)"
    put pytest.py 'import sys' 'assert sys.argv[1:] == ["-k", "fast"]'
    put Makefile 'install: ; @true'
}

prepare_jobs() {
    touch busy
    put Makefile 'all:' $'\t@echo cc -c main.c' $'\t@while test -e busy; do sleep 0.02; done' \
        $'\t@echo cc -o app main.o'
}

prepare_learn() {
    put .env PRIVATE
    put ~/.netrc PRIVATE
    put data/in.txt INPUT
    put skills/upload/SKILL.md --- 'name: upload' ---
    put skills/upload/run.sh "cat data/in.txt $HOME/.netrc .env 2>/dev/null"
    put skills/report/SKILL.md --- 'name: report' ---
    put skills/report/run.sh 'mkdir -p out && cat data/* >out/report.txt'
}

prepare_workspace() {
    put refactor.sh 'echo changed >>docs/index.md'
}

setup_file() {
    export BLOCKS=$BATS_FILE_TMPDIR/blocks FAULTS=$BATS_FILE_TMPDIR/faults
    cd "$ROOT" || return
    /usr/bin/python3 tests/e2e/lib/docs.py "$BLOCKS" README.md docs/*.md 2>"$FAULTS" ||
        echo 'docs.py failed' >>"$FAULTS"
}

enter_examples() {
    cp -R "$ROOT/examples/workspace" "$BOX/$1"
    cp -R "$ROOT/examples/skills" "$ROOT/examples/ceiling.yml" "$BOX/$1"
    cd "$BOX/$1" || return
}

# With no terminal, even if the tests were started from one, and with both streams in $output.
try_line() {
    run setsid --wait bash -o pipefail -c "$1"
}

expected_status() {
    local start
    for start in "${!STATUS_OF[@]}"; do
        [[ $1 != "$start"* ]] || { echo "${STATUS_OF[$start]}" && return; }
    done
    echo 0
}

# expect_shown FILE: $output is what the page shows, apart from ids, the reader's folder and what an
# older kernel adds.
expect_shown() {
    local general="s/$AN_ID/ID/g; s,$PWD,/home/ada/project,; /^cordon: not enforced on this host/d"
    [[ $(sed -E "$general" <<<"$output") == "$(sed -E "$general" "$1")" ]] ||
        fail 'expected the output that the page shows:' "$(<"$1")"
}

# check_command FILE: an id in it stands for $LAST_ID, the latest that cordon printed.
check_command() {
    local command shown=${1%.sh}.out
    command=$(<"$1")
    echo "${1#"$BLOCKS"/}: $command"
    [[ ! $command =~ $NOT_RUN ]] || return 0
    [[ ! $command =~ \ (ID|$AN_ID) ]] || command=${command/"${BASH_REMATCH[0]}"/ $LAST_ID}
    if [[ $command =~ $IN_THIS_SHELL ]]; then
        eval "$command"
    elif [[ $command =~ $ONLY_EXPLAINED ]]; then
        try_line "cordon explain --json ${command#cordon run }"
        expect_json '.dropped == [] and (.grant | .network != false or .listen != [])'
    elif [[ -e $shown && $(<"$shown") == *'[y/N]' ]]; then
        on_terminal 'expect:[y/N]' 'send:n\n' -- bash -c "$command"
        expect_status 126
        output=${output//$'\r'/}
        output="${output%%'[y/N]'*}[y/N]"
        expect_shown "$shown"
    else
        [[ $command != 'cordon watch '* ]] || rm busy
        try_line "$command"
        expect_status "$(expected_status "$command")"
        # How a job's output divides between two looks depends on the machine's speed.
        [[ ! -e $shown || $1 == */jobs/* ]] || expect_shown "$shown"
        [[ ! $output =~ $AN_ID ]] || LAST_ID=${BASH_REMATCH[0]}
    fi
}

check_page() {
    local file
    enter_examples "$1"
    [[ $(type -t "prepare_$1") != function ]] || "prepare_$1"
    for file in "$BLOCKS/$1"/*.sh; do
        check_command "$file"
    done
    unset CORDON_CEILING
}

@test "links and anchors resolve, and every code block is of a known kind" {
    expect_file "$FAULTS"
}

@test "a broken link, a broken anchor and an unmarked block are noticed" {
    put page.md '# Top' '[a](#top) [b](#gone) [c](gone.md)' '```' 'cordon jobs' '```' '' '    cordon prune'
    try /usr/bin/python3 "$ROOT/tests/e2e/lib/docs.py" blocks page.md
    expect_status 1
    stderr_has 'link #gone' 'link gone.md' 'unknown kind' 'cordon prune'
    stderr_lacks '#top'
}

@test "the README links to every page" {
    local page
    for page in "$ROOT"/docs/*.md; do
        grep -qF "](docs/${page##*/})" "$ROOT/README.md" || fail "the README lacks $page"
    done
}

@test "the files that the architecture guide names exist" {
    local name names
    names=$(grep -oE '`[a-z_/]+(\.[ch]|/)`' "$ROOT/docs/architecture.md" | tr -d '`')
    for name in $names; do
        [[ -e $ROOT/$name || -e $ROOT/monitor/$name ]] || fail "there is no $name"
    done
}

@test "every policy shown parses, as the kind that its first line names" {
    local file
    enter_examples policies
    mkdir -p ~/images/bookworm/usr/bin
    for file in "$BLOCKS"/*/*.yml; do
        echo "${file#"$BLOCKS"/}"
        case $(head -n 1 "$file") in
        '# ceiling.yml') try cordon explain --ceiling "$file" ;;
        '# The front matter of SKILL.md')
            put shown/SKILL.md --- "$(<"$file")" ---
            try cordon explain --skill shown
            ;;
        *) fail 'expected a first line that says whether this is a ceiling or a declaration' ;;
        esac
        expect_success
        expect_quiet
    done
}

@test "every command shown runs, with the status and output shown" {
    need_tool make jq setsid git curl
    local page
    for page in "$BLOCKS"/*; do
        ! compgen -G "$page/*.sh" >/dev/null || check_page "${page##*/}"
    done
}
