#!/bin/bash
# The reader without a mount: lines in and out, growth with the events, and many nodes.
# NODES=64 EVENTS=1e9 gives the growth up to a billion, in 3 GB and half an hour.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/lib/measuring.sh"

# rate WHAT COMMAND...
rate() {
	for _ in {1..5}; do
		measured "${1// /-}" "${@:2}"
	done
	echo "$(wc -l <lines) $(cpu_of "${1// /-}") $(mebibytes_of "${1// /-}")" | awk -v what="$1" '{
		printf "%s: %.1f million lines a CPU second, in %d MiB (target 5)\n", what, $1 / $2 / 1e6, $3 }'
}

"$BUILD/t/bench/generate" 4 5e6 trace.aims 2
aimsfs cat trace.aims events >lines
rate 'events written' aimsfs cat trace.aims events
rate 'pack reading lines' aimsfs pack -o - lines
rate 'aims-tally reading lines' aims-tally lines
rm lines

short_and_long "${NODES:-1024}" "${EVENTS:-2e7}"
growth 2 profile events now tally/calltree
growth 1 comm/messages

echo 'under 64 descriptors:'
ulimit -n 64
wide profile events now tally/nodes tally/calltree comm/messages comm/comms
