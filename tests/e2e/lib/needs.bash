# Each of these skips the test, with the reason, on a host that lacks something.

need_tool() {
    local tool
    for tool; do
        command -v "$tool" >/dev/null || skip "$tool is not in the system's folders, nor in TOOLS_PATH"
    done
}

need_python_module() {
    need_tool /usr/bin/python3
    /usr/bin/python3 -c "import importlib.util as u; exit(not u.find_spec('$1'))" ||
        skip "the Python module $1 is not installed"
}

need_landlock_abi() {
    (($(probe landlock-abi) >= $1)) || skip "the kernel's Landlock is older than ABI $1"
}

need_architecture() {
    [[ $HOSTTYPE == "$1" ]] || skip "only for $1"
}

need_no_sanitizer() {
    ! grep -q '__[at]san_init' "$BUILD/cordon" || skip "$1"
}
