#!/bin/bash
# The first diagnosis beside `otf2-print --silent`, with its floors, and what later files cost. Each time is the best of RUNS.
. "$(dirname "$0")/../lib/harness.sh"
set -e
unset OMPI_MCA_mpi_yield_when_idle
ROUNDS=${ROUNDS:-2000000} STEPS=${STEPS:-30000} EVENTS=${EVENTS:-4000000} RUNS=${RUNS:-5}

# timed NAME COMMAND...: adds "NAME SECONDS" to the file `seconds`.
timed() {
	local start=$EPOCHREALTIME
	limited "${@:2}" >/dev/null 2>errors || { cat errors; return 1; }
	echo "$1 $start $EPOCHREALTIME" | awk '{ print $1, $3 - $2 }' >>seconds
}

least() {
	awk -v key="$1" '$1 == key && (!seen++ || $2 < least) { least = $2 } END { print least }' seconds
}

# ratio TITLE NAME OTHER REMARK
ratio() {
	awk -v title="$1" -v a="$(least "$2")" -v b="$(least "$3")" -v remark="$4" \
		'BEGIN { printf "%-58s %.2f s over %.2f s: %.2f%s\n", title, a, b, a / b, remark }'
}

# first NAME: of NAME.aims, and of the archive in NAME.otf2.
first() {
	rm -f seconds
	for _ in $(seq "$RUNS"); do
		timed peer otf2-print --silent "$(find "$1.otf2" -name '*.otf2' -type f)"
		timed diagnosis aimsfs cat "$1.aims" tune/diagnosis
		timed pass "$BUILD/t/bench/pass" "$1.aims"
		timed graph aimsfs cat "$1.aims" tune/coverage
		timed replay aimsfs cat "$1.aims" tune/efficiency
	done
	ratio "tune/diagnosis of $1, over otf2-print --silent" diagnosis peer ' (target 1)'
	ratio "  floor: one bare pass over the events" pass peer ''
	ratio "  floor: matching them into the graph" graph peer ''
	ratio "  floor: that, the model and one replay" replay peer ''
}

# recorded NAME RANKS COMMAND...
recorded() {
	timed ours aimsfs record -o "$1.aims" -- mpirun.openmpi -n "${@:2}"
	timed peer mpirun.openmpi -n "$2" eztrace -t openmpi -o "$1.otf2" "${@:3}"
	first "$1"
}

# In one mount, against the same file as a mount's first.
later() {
	local whatif=whatif/cpu=2/info phase=step/1-$(($(aimsfs cat ring.aims tally/steps | wc -l) / 4))/tune/diagnosis
	rm -f seconds
	mounted ring.aims t
	for _ in $(seq "$RUNS"); do
		timed whatif-first aimsfs cat ring.aims "$whatif"
		timed diagnosis cat t/tune/diagnosis
		timed whatif cat t/whatif/balance=all/info
		timed whatif-second cat "t/$whatif"
		timed phase cat "t/$phase"
		aimsfs umount t
		aimsfs mount ring.aims t
	done
	ratio "a second whatif/SETTINGS/info, over a first" whatif-second whatif-first ' (one replay, and writing its times)'
	ratio "the diagnosis of a quarter of the steps, over the whole's" phase diagnosis ' (0.25, and cutting it out)'
}

mpicc.openmpi -O2 -g -o self "$ROOT/t/bench/self-mpi.c"
recorded loop 1 ./self "$ROUNDS"
# So few atoms that the run has many calls.
sed "s/0 10 0 10 0 10/0 4 0 4 0 4/; s/^run.*/run $STEPS/" /usr/share/lammps/examples/melt/in.melt >in.melt
recorded melt 2 lmp -in in.melt -log none
"$BUILD/t/bench/generate" 16 "$EVENTS" ring.aims 2
atopg -f otf2 -o ring.otf2 ring.aims 2>/dev/null
first ring
later
