#!/bin/bash
# Runs the parts of `make bench`, or those whose names match an argument, one at a time.
set -u
cd "$(dirname "$0")" || exit
status=0
for part in [0-9]*.sh; do
	for pattern in "${@:-.}"; do
		[[ $part =~ $pattern ]] || continue
		echo "== ${part%.sh}"
		"./$part" || status=1
		break
	done
done
exit $status
