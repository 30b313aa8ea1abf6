#!/bin/bash
# elsewhere.sh SECONDS COMMAND...: runs the command as on another host, whose clock is that far ahead and which has
# its own copy of each folder in $HIDDEN. The command is this script's own process, as it would be there.
ahead=$1
shift
# shellcheck disable=SC2016
exec unshare -m -T --monotonic "$ahead" bash -c 'for folder in $HIDDEN; do mount -t tmpfs none "$folder"; done; exec "$@"' - "$@"
