#!/bin/sh
# usage: ci-job.sh COMMAND [ARG...]
# A CI step for code that nobody has reviewed yet. It can write the checkout, but gets no network
# and none of the runner's tokens or other files. The result goes to cordon-result.json.
set -eu

# The job's log then shows what this runner can enforce, and the fix if it cannot confine.
cordon doctor >&2

exec cordon run --ceiling ci --timeout 30m --protect .git \
    --changes --report cordon-result.json -- "$@"
