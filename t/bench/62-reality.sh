#!/bin/bash
# Corrections and predictions, against the same program really changed and not recorded.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/lib/measuring.sh"

command -v mpirun.openmpi >/dev/null || { echo 'reality: skipped, since Open MPI is not available' && exit; }
mpicc.openmpi -O2 -g -I"$ROOT" -o planted "$ROOT/t/bench/planted-mpi.c" "$BUILD/lib/libaims-probes.a" -ldl || exit
RUN=(mpirun.openmpi -n 2 ./planted)

really() {
	for _ in 1 2 3; do
		limited "${RUN[@]}" "$@"
	done | sort -n | sed -n 2p
}

# recorded ARGUMENT...: makes run.aims, and prints the program's own time.
recorded() {
	rm -f run.aims
	limited aimsfs record --no-throttle -o run.aims -- "${RUN[@]}" "$@" 2>record.log || { cat record.log >&2 && exit 1; }
}

# The part that the program times itself, in a view.
timed() {
	aimsfs cat run.aims "$1/nodes/0/profile" | awk '$1 == "timed" { print $3 }'
}

# compare WHAT OURS TRUE TARGET
compare() {
	awk -v what="$1" -v ours="$2" -v real="$3" -v target="$4" 'BEGIN {
		printf "%s: %.3f s against %.3f s, off by %+.1f%% (target %s%%)\n", what, ours, real, 100 * (ours / real - 1), target }'
}

own=$(recorded late)
compare "a late-sender wait, against the program's own measure" \
	"$(aimsfs cat run.aims tune/waits | awk '$1 == "late-sender" && $2 == 0 { print $5 }')" "$own" 2

# This one is bound by the processor, whose pace may change from run to run. So the runs take turns, and the best count.
for _ in 1 2 3 4 5 6 7; do
	echo "slowed $(recorded tiny)"
	echo "corrected $(timed corrected)"
	echo "plain $(limited "${RUN[@]}" tiny)"
	echo "again $(limited "${RUN[@]}" tiny)"
done >seconds
compare "8 million region probes, $(awk "BEGIN { printf \"%.1f\", $(least slowed) / $(least plain) }") times slower recorded; corrected" \
	"$(least corrected)" "$(least plain)" 4
middle() { awk -v key="$1" '$1 == key { print $2 }' seconds | sort -g | sed -n 4p; }
compare '  likewise, the medians' "$(middle corrected)" "$(middle plain)" 4
compare '  floor: unrecorded, against itself' "$(least again)" "$(least plain)" 4

recorded steps 1 0 >/dev/null
compare 'one routine twice as fast' "$(timed corrected/whatif/cpu@smooth=2)" "$(really steps 2 0)" 5
compare 'its work balanced' "$(timed corrected/whatif/balance=solve)" "$(really steps 1 1)" 5

recorded ring 0 >/dev/null
latency=$(aimsfs cat run.aims corrected/tune/model | awk '$1 == "latency" { printf "%.9f", $2 + 0.005 }')
compare '5 ms more latency' "$(timed "corrected/whatif/latency=$latency")" "$(really ring 5000)" 10
