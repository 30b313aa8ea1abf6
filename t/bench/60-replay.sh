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

# growth PATH
growth() {
	echo "$(cost aimsfs cat 1024-nodes-short "$1") $(cost aimsfs cat 1024-nodes "$1")" | awk -v what="$1" '{
		printf "%s of ten times the events on 1,024 nodes: %.1f times the CPU time (target 11), %.0f MB for %.0f\n", what, $4 / $1, $6, $3 }'
}

"$BUILD/t/bench/generate" 16 $((EVENTS / 10)) 16-nodes-short
"$BUILD/t/bench/generate" 16 "$EVENTS" 16-nodes
"$BUILD/t/bench/generate" 1024 $((EVENTS / 5)) 1024-nodes-short 2
"$BUILD/t/bench/generate" 1024 $((EVENTS * 2)) 1024-nodes 2
"$BUILD/t/bench/generate" 65536 $((65536 * 54)) 65536-nodes 2
rate 16-nodes-short $((EVENTS / 10)) tune/waits ''
rate 16-nodes "$EVENTS" tune/waits ' (target 5, in the memory of a tenth of the events)'
rate 16-nodes "$EVENTS" tune/causes ''
rate 16-nodes "$EVENTS" tune/efficiency ' (matching, fitting and one replay; target 3)'
rate 16-nodes "$EVENTS" whatif/latency=5us/info ' (the same, and writing the predicted trace)'
RUNS=2 growth corrected/tune/waits
RUNS=2 growth tune/diagnosis
for file in tune/diagnosis whatif/balance=all/info corrected/tune/causes; do
	RUNS=1 rate 65536-nodes "$(aimsfs cat 65536-nodes info | value events)" $file ' (target: under 1,024 MB)'
done

command -v mpirun.openmpi >/dev/null || { echo 'aimsfs analyze: skipped, since Open MPI is not available' && exit; }
unset OMPI_MCA_mpi_yield_when_idle
"$BUILD/t/bench/generate" 8192 $((EVENTS / 4)) 8192-nodes
for trace in 8192-nodes 1024-nodes; do
	for ranks in 1 2; do
		RUNS=3 cost timeout -k 5 300 mpirun.openmpi -n $ranks aimsfs analyze $trace 2>/dev/null
	done | xargs | awk -v what=$trace '{
		printf "aimsfs analyze of %s on 2 ranks: %.1f s for %.1f s, %.2f times as fast (target 1.8), in %.0f MB a rank for %.0f\n",
			what, $5, $2, $2 / $5, $6, $3 }'
done
