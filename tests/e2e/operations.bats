#!/usr/bin/env bats
# The six operations are held separately by the kernel, wherever the workspace lies.

load helpers

teardown() {
    [[ -z ${TMP_WS-} ]] || rm -rf "$TMP_WS"
    leave_box
}

# Prints the operations that succeed in box/.
ATTEMPTS='
    ls box >/dev/null && echo list
    cat box/read >/dev/null && echo read
    mkdir box/made && echo create
    echo more >>box/edit && echo edit
    rm -f box/delete && echo delete
    box/program && echo execute
    true'

fill_box() {
    rm -rf box
    put box/read text
    cp box/read box/edit
    cp box/read box/delete
    cp /bin/true box/program
}

each_operation_is_held() {
    need_landlock_abi 3
    local ops
    for ops in list read edit delete create,edit read,execute list,read edit,delete \
        list,read,create,edit,delete list,read,create,edit,delete,execute; do
        fill_box
        ceiling "fs: [{path: box, allow: [$ops]}]"
        confined "$ATTEMPTS"
        expect_success "${ops//,/$'\n'}"
    done
}

@test "each operation is held in the home folder" {
    each_operation_is_held
}

@test "each operation is held under /tmp" {
    TMP_WS=$(mktemp -d /tmp/cordon-ws.XXXXXX)
    cd "$TMP_WS"
    each_operation_is_held
}

@test "without edit a file cannot be truncated, and without delete it cannot be replaced" {
    need_landlock_abi 3
    fill_box
    ceiling 'fs: [{path: box, allow: [read, delete]}]' "base_read: [$BUILD]"
    try cordon run probe truncate box/edit
    expect_success EACCES
    ceiling 'fs: [{path: box, allow: [read, create, edit]}]' "base_read: [$BUILD]"
    try cordon run probe rename box/read box/edit
    expect_success EACCES
    expect_file box/edit text
    try cordon run probe truncate box/edit
    expect_success ok
}

@test "a file cannot be moved or linked to where it could be read" {
    need_landlock_abi 3
    put inbox/letter PRIVATE
    ceiling 'fs: [{path: ., allow: [create, edit, delete]}, {path: data, allow: [list, read]}]'
    for mode in direct ephemeral; do
        confined --write-mode $mode 'ln inbox/letter data/a; mv inbox/letter data/b; cat data/*'
        output_has INPUT
        output_lacks PRIVATE
    done
}

@test "create without edit is refused in direct mode and held by atomic" {
    ceiling 'fs: [{path: data, allow: [list, read, create]}]'
    confined 'echo new >data/new'
    expect_error 125 '--write-mode atomic'
    confined --write-mode atomic 'echo new >data/new; echo more >>data/in.txt'
    expect_error 126 data/in.txt 'no edit'
    expect_absent data/new
    confined --write-mode atomic 'echo new >data/new'
    expect_success
    expect_file data/new new
}

@test "a commit judges the net effect, so sed -i needs only edit" {
    need_landlock_abi 2
    ceiling 'fs: [{path: data, allow: [list, read, edit]}]'
    confined --write-mode atomic 'sed -i s/IN/OUT/ data/in.txt'
    expect_success
    expect_file data/in.txt OUTPUT
    confined --write-mode atomic 'rm data/in.txt'
    expect_error 126 'no delete'
    confined --write-mode atomic 'touch data/new'
    expect_error 126 'no create'
    confined --write-mode atomic 'rm data/in.txt; ln -s elsewhere data/in.txt'
    expect_error 126 'no delete'
    expect_file data/in.txt OUTPUT
}
