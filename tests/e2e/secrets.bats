#!/usr/bin/env bats
# Secrets: who gets them, and where their values must not appear.

load helpers

setup() {
    enter_box
    export TOKEN='hunter2/"é x+y?>>~~'
}

teardown() {
    stop_jobs
    leave_box
}

@test "a granted secret reaches the command, and is redacted from both streams" {
    confined --secret api=TOKEN 'printf %s "$TOKEN" | sha256sum; echo "<$TOKEN>"; echo "$TOKEN" >&2'
    expect_success "$(printf %s "$TOKEN" | sha256sum)" '<[redacted:api]>'
    stderr_has '[redacted:api]'
    stderr_lacks hunter2
}

@test "a skill gets only the secrets that it declares and the ceiling names" {
    export OTHER=another-value THIRD=a-third-value
    ceiling 'secrets: {api: TOKEN, other: OTHER}'
    skill 'metadata: {cordon: {secrets: [api, THIRD]}}' 'echo "$TOKEN,$OTHER,$THIRD"'
    try cordon run "$SCRIPT"
    expect_success '[redacted:api],,'
    stderr_has THIRD
}

@test "a bare command gets no secret, but the ceiling's are still redacted" {
    ceiling 'secrets: {api: TOKEN}'
    put data/leaked "$TOKEN"
    confined 'echo "${TOKEN-unset}"; cat data/leaked'
    expect_success unset '[redacted:api]'
}

@test "redaction also applies when nothing is confined" {
    ceiling 'mode: off' 'secrets: {api: TOKEN}'
    put data/leaked "$TOKEN"
    try cordon run cat data/leaked
    expect_success '[redacted:api]'
}

@test "secret:NAME in an argument is replaced only if NAME is granted" {
    try cordon run --secret api=TOKEN echo secret:api 'Bearer secret:api.' secret:apis secret:TOKEN
    expect_success '[redacted:api] Bearer [redacted:api]. secret:apis secret:TOKEN'
    ceiling 'secrets: {api: TOKEN}'
    try cordon run echo secret:api
    expect_success secret:api
}

@test "a value written a byte at a time is redacted" {
    confined --secret TOKEN 'for ((i = 0; i < ${#TOKEN}; i++)); do printf %s "${TOKEN:i:1}"; sleep 0.01; done'
    expect_success '[redacted:TOKEN]'
}

@test "URL-, JSON- and base64-encoded values are redacted" {
    put encode.py <<'PY'
import base64, json, os, urllib.parse
value = os.environ["TOKEN"]
print(urllib.parse.quote(value), urllib.parse.quote(value, safe=""), urllib.parse.quote_plus(value))
print(json.dumps(value), json.dumps(value, ensure_ascii=False))
print(base64.b64encode(value.encode()).decode(), base64.urlsafe_b64encode(value.encode()).decode())
PY
    try cordon run --secret t=TOKEN python3 encode.py
    expect_success '[redacted:t] [redacted:t] [redacted:t]' '"[redacted:t]" "[redacted:t]"' \
        '[redacted:t] [redacted:t]'
}

@test "a value inside longer, wrapped base64 is redacted at every offset" {
    for before in user: user:a user:ab; do
        confined --secret TOKEN "echo \"$before\$TOKEN and more\" | base64 -w 16"
        output_has '[redacted:TOKEN]'
    done
}

@test "only what could still begin a secret is held back" {
    background cordon run --secret TOKEN bash -c 'printf "name: hunt"; until [[ -e go ]]; do sleep 0.02; done'
    wait_for_output 'name: '
    expect_file "$BOX/$PID.out" 'name: '
    touch go
    finish
    expect_success 'name: hunt'
}

@test "a cut never uncovers part of a value" {
    confined --secret TOKEN --max-output 20 --spool log --spool-limit 8 'echo "$TOKEN$TOKEN$TOKEN"'
    output_has 'bytes cut'
    output_lacks hunt '~~'
    not grep hunt log
}

@test "no value reaches a result, a spool, a report or a job's state" {
    for command in run start; do
        try cordon $command --json --secret TOKEN --spool log --report report.json echo "$TOKEN" secret:TOKEN
        expect_result '(.stdout // .output) == "[redacted:TOKEN] [redacted:TOKEN]\n"
            and .command == ["echo", "[redacted:TOKEN]", "secret:TOKEN"]'
        grep -q redacted log
        grep -q redacted report.json
        not grep -r -D skip hunter2 "$BOX"
    done
}

@test "cordon's own messages and explain show no value" {
    run -127 --separate-stderr cordon run --secret TOKEN "no-$TOKEN"
    stderr_lacks hunter2
    try cordon explain --secret TOKEN
    output_has TOKEN
    output_lacks hunter2
}

@test "a value that is also one of cordon's words does not damage the result" {
    for word in exited running namespaces create; do
        WORD=$word start_job --secret WORD 'await go; echo "$WORD"'
        expect_json '.status == "running"'
        touch go
        try cordon watch --json "$JOB"
        expect_result '.status == "exited" and .output == "[redacted:WORD]\n"'
        rm go
    done
}

@test "an unset variable or a short value stops the run with the reason" {
    try cordon run --secret api=MISSING echo ran
    expect_error 125 api MISSING
    SHORT=zq5xk try cordon run --secret SHORT echo ran
    expect_error 125 SHORT 'too short'
    stderr_lacks zq5xk
    SHORT=zq5xk6 try cordon run --secret SHORT echo ran
    expect_success ran
}

@test "an unset secret that is not granted stops nothing" {
    ceiling 'secrets: {api: MISSING}'
    try cordon run echo ran
    expect_success ran
}

@test "a value given in place of its variable is not repeated" {
    export PLAIN=ghp_hunter2
    for secret in "api=$PLAIN" "$PLAIN"; do
        try cordon run --json --secret "$secret" true
        expect_status 125
        stderr_has 'name its variable'
        stderr_lacks hunter2
        output_lacks hunter2
    done
}

@test "a secret is redacted from an error that comes before the grant" {
    EARLY=early-secret-value try cordon run --json --secret EARLY --ceiling nowhere echo early-secret-value
    expect_status 125
    output_has '[redacted:EARLY]'
    output_lacks early-secret-value
}

# shows_no_secret: the last run and the state folder have the label, and no part of the value.
# shellcheck disable=SC2154
shows_no_secret() {
    [[ $output$stderr == *'[redacted:TOKEN]'* ]] || fail 'expected the label' || return
    [[ ${output,,}${stderr,,} != *hunter2* ]] || fail 'expected no secret' || return
    [[ ! -d $HOME/.local/state ]] || not grep -ri -D skip hunter2 "$HOME/.local/state"
}

@test "a secret in a host name is redacted, though DNS changes its case and splits it" {
    local look_up='getent hosts "${TOKEN%%/*}.example" || getent hosts "${TOKEN:0:9}.${TOKEN:9}.example"'
    for TOKEN in HunTer2-AbCdEfGh01 SG.HunTer2.AbCdEfGh01 HunTer2-AbCdEfGh01/tail; do
        [[ $TOKEN != */* ]] || look_up=${look_up%%||*}
        for way in 'run --net other.example' 'run --trace' 'start --net other.example'; do
            # shellcheck disable=SC2086
            try cordon $way --json --secret TOKEN bash -c "$look_up"
            expect_json '[.denied[].target] | any(. == "[redacted:TOKEN].example")'
            shows_no_secret
        done
    done
}

@test "learn leaves out a host whose name holds a secret" {
    TOKEN=HunTer2-AbCd
    serve tcp
    try cordon learn --secret TOKEN --net "*.localhost:$PORT" bash -c \
        "cat </dev/tcp/\$TOKEN.localhost/$PORT; cat </dev/tcp/plain.localhost/$PORT"
    output_has plain.localhost
    shows_no_secret
}

@test "explain redacts hosts, paths, answers and errors" {
    TOKEN=HunTer2-AbCd
    ceiling 'secrets: {TOKEN: TOKEN}' 'fs_read: [.]' 'network: ["*.example"]'
    for form in '' --json "--can read:$TOKEN --json" "--can connect:$TOKEN.example:443 --json" "--can $TOKEN"; do
        # shellcheck disable=SC2086
        try cordon explain --net "$TOKEN.example" --net "$TOKEN.test" --read "$TOKEN" $form
        shows_no_secret
    done
}

@test "a secret in a file name is redacted however the name is quoted, escaped or mended" {
    for TOKEN in "hunter2'quoted" $'hunter2\ttab\e' $'hunter2\xff' $'hunter2\\"\'' hunter2😀; do
        touch "$OUTSIDE/$TOKEN" "data/$TOKEN"
        try cordon run --secret TOKEN --trace cat "$OUTSIDE/$TOKEN"
        stderr_has --read
        shows_no_secret
        try cordon start --json --secret TOKEN --write data --changes rm "data/$TOKEN"
        shows_no_secret
        try cordon explain --secret TOKEN --read "$OUTSIDE/$TOKEN"
        shows_no_secret
        try cordon fs list --json --secret TOKEN --read "$OUTSIDE" "$OUTSIDE"
        shows_no_secret
        ceiling 'fs_read: [.]' 'secrets: {TOKEN: TOKEN}'
        try cordon run --trace cat "$OUTSIDE/$TOKEN"
        stderr_has 'set fs_read'
        shows_no_secret
        rm "$OUTSIDE/$TOKEN"
        unset CORDON_CEILING
    done
}

@test "the gate's requests, log and list show no secret" {
    TOKEN=HunTer2-AbCd
    ceiling 'secrets: {TOKEN: TOKEN}' 'network: ["*.example"]' 'exec: {ask: always}'
    try setsid -w cordon run --json --net "$TOKEN.example" echo "$TOKEN"
    expect_status 75
    shows_no_secret
    try cordon approvals get
    shows_no_secret
    cordon approvals allow echo "$TOKEN"
    rm -r "$HOME/.local/state/cordon/approvals"
    for form in get 'get --json' audit; do
        # shellcheck disable=SC2086
        try cordon approvals $form
        output_has '[redacted:TOKEN]'
        output_lacks "$TOKEN"
    done
}

@test "a secret that is unusable uncovers no other" {
    try cordon run --json --secret A_MISSING --secret TOKEN echo "$TOKEN"
    expect_status 125
    shows_no_secret
}

@test "an error before the grant is decided repeats no secret, however long" {
    TOKEN=correct$(printf '%03000d' 7)
    export TOKEN
    ceiling 'secrets: {token: TOKEN}'
    try cordon run --json --cwd "$TOKEN" echo "$TOKEN"
    expect_json '.status == "failed" and .command[1] == "[redacted:token]"'
    output_lacks correct0
    stderr_lacks correct0
}
