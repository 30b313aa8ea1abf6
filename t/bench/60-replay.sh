#!/bin/bash
# The replay's speed, and its growth with the events. NODES and EVENTS set the size of the longer trace.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/lib/measuring.sh"

# rate PATH [REMARK]
rate() {
	for _ in $(seq "${RUNS:-3}"); do
		measured "$1" aimsfs cat ring.aims "$1"
	done
	echo "$(aimsfs cat ring.aims info | value events) $(cpu_of "$1") $(mebibytes_of "$1")" |
		awk -v what="$1" -v remark="${2:+ ($2)}" '{
			printf "%s of 16 nodes: %.1f million events a CPU second, in %.0f MiB%s\n", what, $1 / $2 / 1e6, $3, remark }'
}

"$BUILD/t/bench/generate" 16 5e6 ring.aims
rate tune/waits 'target 5'
rate tune/causes
rate tune/efficiency 'matching, fitting and one replay; target 3'
rate whatif/latency=5us/info 'the same, and writing the predicted trace'

short_and_long "${NODES:-256}" "${EVENTS:-1e7}"
growth 2 tune/diagnosis corrected/tune/waits
