#!/bin/bash
# Stands in for ssh to the second host of a test: it passes on no environment, as ssh does not.
while [[ $1 == -* ]]; do shift; done
shift
exec nsenter -t "$SECOND_HOST" -n -u env -i AIMSFS_KEEP_ENV=1 HOME="$HOME" PATH="$PATH" HIDDEN="$HIDDEN" \
	env -u AIMSFS_KEEP_ENV "$(dirname "$0")/elsewhere.sh" 300 sh -c "$*"
