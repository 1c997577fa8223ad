#!/bin/sh
set -eu

current=$(mktemp)
trap 'rm -f "$current"' EXIT
find data -type f -exec sha256sum {} + >"$current"
LC_ALL=C sort -k 2 -o "$current" "$current"

case ${1-} in
record)
    mkdir -p out
    cat "$current" >out/SHA256SUMS
    echo "wrote out/SHA256SUMS"
    ;;
check)
    diff out/SHA256SUMS "$current"
    echo "data is unchanged"
    ;;
*)
    echo "usage: checksums.sh record|check" >&2
    exit 2
    ;;
esac
