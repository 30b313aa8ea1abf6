#!/bin/bash
# Reading through the mount: each figure is the best of five, from a cold mount, with mounting counted.
# EVENTS=1000000000 gives the figures for a billion events; making that trace takes over a minute, and 2 GB.
. "$(dirname "$0")/../lib/harness.sh"

[ -w /dev/fuse ] || { echo 'mount: skipped, since FUSE is not available' && exit; }
EVENTS=${EVENTS:-100000000}
mkdir t
at_exit fusermount3 -uz "$PWD/t"

# best_ms COMMAND...: its least wall time.
best_ms() {
	local began
	for _ in {1..5}; do
		began=${EPOCHREALTIME/./}
		"$@" >/dev/null || exit
		echo $((${EPOCHREALTIME/./} - began))
		[ ! -e t/README ] || aimsfs umount t
	done | sort -n | awk 'NR == 1 { print $1 / 1000 } END { exit NR != 5 }'
}

# cold TRACE COMMAND...
cold() {
	limited aimsfs mount "$1" t && "${@:2}"
}

# against WHAT OURS PEER THEIRS TARGET
against() {
	awk -v what="$1" -v ours="$2" -v peer="$3" -v theirs="$4" -v target="$5" 'BEGIN {
		printf "%s: %.0f ms, %.1f times as fast as %s (%.0f ms; target %s)\n", what, ours, theirs / ours, peer, theirs, target }'
}

"$BUILD/t/bench/generate" 16 3000000 small.aims 2
if command -v otf2-print >/dev/null && cold small.aims cp -r t/convert/otf2 . && aimsfs umount t; then
	printed=$(best_ms otf2-print otf2/traces.otf2)
	against 'aimsfs cat events, 3 million' "$(best_ms aimsfs cat small.aims events)" otf2-print "$printed" 12
	against 'cat events through the mount, 3 million' "$(best_ms cold small.aims cat t/events)" otf2-print "$printed" 12
	against 'wc -l events, through the page cache' "$(best_ms cold small.aims wc -l t/events)" otf2-print "$printed" none
	against 'cat profile through the mount, 3 million' "$(best_ms cold small.aims cat t/profile)" \
		'otf2-print --silent' "$(best_ms otf2-print --silent otf2/traces.otf2)" 10
else
	echo 'against otf2-print: skipped, since OTF2 is not available'
fi

"$BUILD/t/bench/generate" 16 "$EVENTS" large.aims 2
middle=$(aimsfs cat large.aims info | value span | awk '{ printf "%d", $1 * 500 }')
for command in true 'cat t/info' 'cat t/profile' 'ls -l t' 'ls --color=always t/convert' 'ls -F t/view' 'ls -l t/tune t/corrected' \
	'tail t/events' "cat t/time/${middle}ms-$((middle + 1))ms/events"; do
	# shellcheck disable=SC2086 # the words of a command
	took=$(best_ms cold large.aims $command) || exit
	printf 'mount and %s, %s events: %.0f ms (target under 1000)\n' "$command" "$EVENTS" "$took"
done

# A new window each time, in a mount that is already there.
next_window() {
	middle=$((middle + 10))
	cat "large/time/${middle}ms-$((middle + 1))ms/profile"
}
mounted large.aims large
printf 'first read of a 1 ms window, %s events: %.0f ms (target under 100)\n' "$EVENTS" "$(best_ms next_window)"
