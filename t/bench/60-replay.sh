#!/bin/bash
# The replay's speed and memory, alone and on two ranks.
. "$(dirname "$0")/../lib/harness.sh"

EVENTS=${EVENTS:-10000000}

# cost COMMAND...: prints CPU seconds, wall seconds and megabytes, of the best of RUNS, each from a cold cache.
cost() {
	for _ in $(seq "${RUNS:-5}"); do
		rm -rf "$XDG_CACHE_HOME"
		/usr/bin/time -o cost -f '%U %S %e %M' "$@" >/dev/null || exit
		awk '{ print $1 + $2, $3, $4 / 1024 }' cost
	done | sort -g | head -n 1
}

# rate TRACE EVENTS PATH TARGET
rate() {
	cost aimsfs cat "$1" "$3" | awk -v events="$2" -v what="$3 of $1" -v target="$4" '{
		printf "%s: %.1f million events a CPU second, in %.0f MB%s\n", what, events / $1 / 1e6, $3, target }'
}

"$BUILD/t/bench/generate" 16 $((EVENTS / 10)) 16-nodes-short
"$BUILD/t/bench/generate" 16 "$EVENTS" 16-nodes
"$BUILD/t/bench/generate" 1024 $((EVENTS / 10)) 1024-nodes-short
"$BUILD/t/bench/generate" 1024 "$EVENTS" 1024-nodes
"$BUILD/t/bench/generate" 65536 $((65536 * 54)) 65536-nodes
rate 16-nodes-short $((EVENTS / 10)) tune/waits ''
rate 16-nodes "$EVENTS" tune/waits ' (target 5, in the memory of a tenth of the events)'
rate 16-nodes "$EVENTS" tune/causes ''
rate 16-nodes "$EVENTS" tune/efficiency ' (matching, fitting and one replay; target 3)'
rate 16-nodes "$EVENTS" whatif/latency=5us/info ' (the same, and writing the predicted trace)'
rate 1024-nodes-short $((EVENTS / 10)) corrected/tune/waits ''
rate 1024-nodes "$EVENTS" corrected/tune/waits ' (target: 5/6 of the rate above, under 512 MB)'
RUNS=1 rate 65536-nodes $((65536 * 54)) corrected/tune/causes ' (target: under 2,048 MB)'

command -v mpirun.openmpi >/dev/null || { echo 'aimsfs analyze: skipped, since Open MPI is not available' && exit; }
"$BUILD/t/bench/generate" 8192 $((EVENTS / 4)) 8192-nodes
for ranks in 1 2 4; do
	rm -f ranks
	limited mpirun.openmpi -n $ranks /usr/bin/time -a -o ranks -f '%U %S %e %M' aimsfs analyze 8192-nodes >/dev/null || exit
	awk '{ wall = $3 > wall ? $3 : wall; memory = $4 > memory ? $4 : memory } END {
		printf "aimsfs analyze of 8192-nodes on %d ranks: %.1f s, at most %.0f MB a rank\n", NR, wall, memory / 1024 }' ranks
done
