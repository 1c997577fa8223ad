# The two hosts of testnet.py, shared by the tests of a file. `cordon` runs on the near one, and so
# does any COMMAND given to `near`.

load lib/certificates

setup_file() {
    export NET=$BATS_FILE_TMPDIR/net NET_PID
    local own_user=() join_user=
    mkdir -p "$NET/bin"
    command -v ip >/dev/null || return 0
    if ((EUID)); then
        own_user=(--map-current-user --keep-caps) join_user='--user --preserve-credentials'
    fi
    unshare "${own_user[@]}" --net --mount /usr/bin/python3 "$ROOT/tests/e2e/lib/testnet.py" "$NET" \
        >"$NET/log" 2>&1 3>&- 4>&- &
    NET_PID=$!
    put "$NET/bin/near" '#!/bin/sh' \
        "exec nsenter --target $NET_PID $join_user --net --mount env -C \"\$PWD\" \"\$@\""
    put "$NET/bin/cordon" '#!/bin/sh' "exec '$NET/bin/near' '$BUILD/cordon' \"\$@\""
    chmod +x "$NET"/bin/*
    wait_until test -s "$NET/log"
    expect_file "$NET/log" ready
}

teardown_file() {
    [[ -z $NET_PID ]] || kill "$NET_PID"
}

setup() {
    need_tool ip curl
    enter_box
    PATH=$NET/bin:$PATH
    : >"$NET/hits"
    : >"$NET/queries"
}

# fetch URL OPTION...: tries curl under `cordon run`.
fetch() {
    try cordon run "${@:2}" -- curl --silent --show-error --globoff "$1"
}

# python_confined OPTION... CODE: tries Python code, with `socket` and `dial(HOST, PORT)` at hand.
python_confined() {
    try cordon run "${@:1:$#-1}" -- /usr/bin/python3 -uIS -c "$PYTHON_PRELUDE${!#}"
}
PYTHON_PRELUDE='import os, socket
def dial(host, port): return socket.create_connection((host, port), 20)
'

# expect_reached ADDRESS: the last fetch was answered from there.
expect_reached() {
    expect_success "HELLO from $1"
}

# expect_refused URL OPTION...: curl runs but fails, and no server sees a connection.
# shellcheck disable=SC2154
expect_refused() {
    : >"$NET/hits"
    fetch "$@" --json
    expect_json '.status == "exited" and .exit_code > 0 and (.stderr | startswith("curl: "))' &&
        expect_file "$NET/hits"
}

# expect_denied TARGET REASON: the last result's `denied` holds just that.
expect_denied() {
    expect_json ".denied | length == 1 and (.[0] | .operation == \"connect\" and .target == \"$1\"
        and (.reason | contains(\"$2\")))"
}

# make_certificates: a test CA, as ca.crt in the workspace, and the far host's certificate from it.
make_certificates() {
    need_tool openssl
    [[ -e $NET/ca.crt ]] ||
        issue_certificates "$NET" DNS:granted.test,DNS:unrouted.test,DNS:in-hosts-file.test,IP:2001:db8::7
    cp "$NET/ca.crt" ca.crt
}
