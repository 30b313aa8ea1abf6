#!/bin/bash
# What probes cost: in a run, in a corrected trace, and in a build. Each figure is the best of five.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"

least() {
	for _ in {1..5}; do
		"$@" || exit
	done | sort -g | head -n 1
}

gcc -O2 "$FIXTURES/pairs.c" -o plain
xinstrument -k routine gcc -O2 "$FIXTURES/pairs.c" -o probed
call=$(least ./plain 50000000)
# pair WHAT NOTE COMMAND...
pair() {
	least "${@:3}" | awk -v what="$1" -v note="$2" -v call="$call" '{
		printf "an enter and leave pair, %s: %.1f ns%s\n", what, ($1 > call ? $1 - call : 0), note }'
}
pair 'not recording' ' (target under 2)' ./probed 50000000
pair 'recording, with encoding and writing' ' (target under 60)' record --no-throttle ./probed 1000000
pair throttled '' record ./probed 10000000

# The span is that of timed(), since starting MPI takes longer than all the program's work.
span() {
	aimsfs cat trace.aims "$1nodes/0/profile" | awk '$1 == "timed" { print $3 }'
}
TINY=(mpirun -n 2 ./tiny 2000000 30)
unrecorded() {
	limited "${TINY[@]}" | cut -d ' ' -f 1
}
corrected() {
	record --no-throttle "${TINY[@]}" >/dev/null && echo "$(span corrected/) $(span '')"
}
xinstrument -k routine mpicc -O2 "$FIXTURES/tiny.c" -o tiny
echo "$(least unrecorded) $(least corrected) $(least unrecorded)" | awk '{
	printf "2 million tiny functions, %.1f times slower recorded: corrected is %+.1f%% from unrecorded (target within 4%%)\n",
		$3 / $1, 100 * ($2 - $1) / $1
	printf "  floor: unrecorded is %+.1f%% from itself\n", 100 * ($4 - $1) / $1 }'

# in_turns WHAT PROGRAM: the median of five runs, for each length of work.
in_turns() {
	local length
	for length in 15 30 100; do
		for _ in {1..5}; do
			record --no-throttle "$2" $length
			aimsfs cat trace.aims corrected/profile |
				awk '$1 == "step" { count = $2 } { time[$1] = $3 }
					END { print time["probed"] / time["bare"], time["bare"] / count, time["again"] / time["bare"] }'
		done >turns
		sort -g turns | awk -v what="$1" -v floor="$(sort -g -k 3 turns | awk 'NR == 3 { print $3 }')" 'NR == 3 {
			printf "3 million %s of %.0f ns: corrected is %+.1f%% from the same work without probes (target within 4%%)",
				what, $2 * 1e9, 100 * ($1 - 1)
			printf "; that work is %+.1f%% from itself\n", 100 * (floor - 1) }'
	done
}
xinstrument -n step -k routine gcc -O2 -I"$ROOT" "$ROOT/t/bench/tiny-regions.c" -o functions
gcc -O2 -DBY_NAME -I"$ROOT" "$ROOT/t/bench/tiny-regions.c" -o named "$BUILD/lib/libaims-probes.a" -ldl
in_turns functions ./functions
in_turns 'named regions' ./named

processor_seconds() {
	local TIMEFORMAT='%U %S'
	{ time "$@" 2>/dev/null; } 2>&1 | awk '{ print $1 + $2 }'
}
# build WHAT COMMAND...
build() {
	echo "$(least processor_seconds "${@:2}") $(least processor_seconds xinstrument -k routine "${@:2}")" | awk -v what="$1" '{
		printf "instrumenting %s: adds %.2f of the %.2f s that compiling takes (target at most 1)\n", what, $2 / $1 - 1, $1 }'
}
build C gcc -O2 -g -std=gnu11 -D_GNU_SOURCE -I"$ROOT" -c "$ROOT"/xinstrument/fortran/*.c
build C++ g++ -O2 -g -std=c++17 -c "$FIXTURES"/{shapes,more}.cc
build Fortran gfortran -O2 -g -std=legacy -c "$FIXTURES"/{jumps,cards}.f
