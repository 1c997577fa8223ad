#!/usr/bin/env bats
# `rootfs`: an image made from busybox, whose links are absolute.

load helpers

setup() {
    enter_box
    need_tool busybox
    ! ldd "$(command -v busybox)" &>/dev/null || skip 'busybox is not static'
    IMAGE=$BOX/image
    mkdir -p "$IMAGE"/{usr/bin,opt,tmp,var}
    cp "$(command -v busybox)" "$IMAGE/opt/"
    ln -s /usr/bin "$IMAGE/bin"
    for applet in sh env cat ls touch nc; do ln -s /opt/busybox "$IMAGE/usr/bin/$applet"; done
    put "$IMAGE/etc/os-release" IMAGE
    put "$IMAGE/etc/passwd" 'root:x:0:0::/root:/bin/sh'
    ln -s /run/resolv.conf "$IMAGE/etc/resolv.conf"
    ln -s "$OUTSIDE/file" "$IMAGE/opt/far"
    in_image 'extends: container'
}

in_image() {
    ceiling "rootfs: $IMAGE" "$@"
}

@test "with the container profile, the command sees the image and /work" {
    try cordon run sh -c 'pwd; cat /etc/os-release data/in.txt; ls /; touch made /tmp/made ~/.made'
    expect_success /work IMAGE INPUT bin dev etc opt proc sys tmp usr var work
    expect_quiet
    [[ -f made ]]
}

@test "without it, the workspace keeps its place" {
    in_image
    try cordon run sh -c 'pwd; cat /etc/os-release data/in.txt'
    expect_success "$WS" IMAGE INPUT
    try cordon run --quiet --workspace / cat /etc/os-release
    expect_success IMAGE
}

@test "the image is never changed, even inside a write grant" {
    before=$(find "$IMAGE" -printf '%p %T@\n')
    in_image "fs_write: [$BOX]"
    try cordon run sh -c "for file in /x /etc/x /opt/busybox $IMAGE/x $BOX/x; do
        touch \$file && echo \$file; done"
    expect_success "$BOX/x"
    [[ $(find "$IMAGE" -printf '%p %T@\n') == "$before" ]]
}

@test "an absolute link in the image never leads to the host" {
    expect_file "$IMAGE/opt/far" PRIVATE
    ln -s "$OUTSIDE" "$IMAGE/top"
    ln -sf "$OUTSIDE/file" "$IMAGE/etc/passwd"
    try cordon run cat /opt/far /top/file /etc/passwd
    output_has nobody
    output_lacks PRIVATE
    expect_file "$OUTSIDE/file" PRIVATE
}

@test "programs and interpreters are the image's" {
    for name in bash /bin/bash /opt/missing; do
        run -127 --separate-stderr cordon run $name
        expect_error 127 "$name: not found in the rootfs"
    done
    put run.py 'print(1)'
    run -127 --separate-stderr cordon run ./run.py
    expect_error 127 'python3: not found in the rootfs'
    put run '#!/usr/bin/env sh' 'cat /etc/os-release'
    try cordon run ./run
    expect_success IMAGE
}

@test "an image that cannot be shown is refused" {
    in_image 'fs_read: [/]'
    try cordon run ls
    expect_error 125 'would hide all of'
    for IMAGE in "$BOX/missing" "$OUTSIDE/file"; do
        in_image
        try cordon run ls
        expect_error 125 'is not a folder'
    done
    IMAGE=/ in_image
    try cordon run ls
    expect_error 125 'state folder'
}

@test "a skill gets its declaration, by its name on the host or inside" {
    skill 'fs_read: [./data]' 'echo "$CORDON_SKILL_DIR"; cat data/in.txt; touch made || echo refused'
    for command in "$SCRIPT" {,'sh '}{,/work/}skills/demo/scripts/run.sh; do
        # shellcheck disable=SC2086
        try cordon run $command
        expect_success /work/skills/demo INPUT refused
    done
}

@test "a script named by its place inside earns no trust" {
    in_image 'extends: container' "trusted: [$WS/skills]"
    skill 'trust: core' true
    try cordon explain --json "$SCRIPT"
    expect_json '.grant.confined == false'
    try cordon explain --json /work/skills/demo/scripts/run.sh
    expect_json '.grant.confined and .dropped[0].key == "trust"'
}

@test "a host list works, though the image's resolv.conf is a dangling link" {
    serve tcp
    try cordon run sh -c "nc localhost $PORT" </dev/null
    expect_status 1
    in_image "network: [localhost:$PORT]"
    try cordon run sh -c "cat /etc/resolv.conf; nc localhost $PORT" </dev/null
    output_has 'nameserver 127.0.0.53' HELLO
}

@test "the gate judges the image's programs, by name and real path" {
    in_image 'extends: container' 'exec: {security: allowlist, allow: [cat]}'
    try cordon run cat /etc/os-release
    expect_success IMAGE
    put cat '#!/bin/sh'
    for program in ls ./cat; do
        try cordon run $program
        expect_error 126 'exec gate'
    done
}

@test "staged writes work" {
    try cordon run --json --write-mode atomic touch made
    expect_json '.changes == [{operation: "created", path: "made"}]'
    [[ -f made ]]
}

@test "--trace, learn and --can know that the image is readable" {
    try cordon run --json --trace cat /etc/os-release "$OUTSIDE/file"
    expect_json '[.denied[].target] == [env.OUTSIDE + "/file"]'
    try cordon learn cat /etc/os-release data/in.txt
    expect_success
    output_lacks etc busybox
    stderr_lacks refused
    cordon explain --can read:/etc/os-release
    try cordon explain --can edit:/etc/os-release
    expect_status 1
}
