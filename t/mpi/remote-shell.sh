#!/bin/bash
# Stands in for ssh to the second host of a test: it passes on no environment, as ssh does not.
while [[ $1 == -* ]]; do shift; done
shift
exec nsenter -t "$SECOND_HOST" -n -u env -i HOME="$HOME" PATH="$PATH" HIDDEN="$HIDDEN" "$(dirname "$0")/elsewhere.sh" 300 sh -c "$*"
