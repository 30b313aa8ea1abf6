#!/bin/bash
# What recording costs inside the job, with everything on: for a call, beside its floor, and for a real program.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/lib/measuring.sh"
set -e
unset OMPI_MCA_mpi_yield_when_idle OMPI_MCA_hwloc_base_binding_policy

recorded() {
	rm -f job.aims
	limited aimsfs record -o job.aims -- "$@" 2>errors
}

# calls FRAMES
calls() {
	local loop
	rm -f plain ours
	for _ in $(seq "${ROUNDS:-7}"); do
		limited mpirun.openmpi -n 1 ./calls "$1" >>plain
		recorded mpirun.openmpi -n 1 ./calls "$1" >>ours
	done
	for loop in blocking waiting; do
		echo "$loop $1 $(least $loop plain) $(least $loop-floor plain) $(least $loop ours)" | awk '{
			printf "added to a call of the %s loop, with a path of %d frames: %.0f ns, floor %.0f ns: %.2f (target 2.5)\n",
				$1, $2 + 2, $5 - $3, $4 - $3, ($5 - $3) / ($4 - $3) }'
	done
}

# melt STEPS ROUNDS: leaves the seconds of each whole command in `seconds`.
melt() {
	local way start
	sed "s/^run.*/run $1/" /usr/share/lammps/examples/melt/in.melt >in.melt
	for _ in $(seq "$2"); do
		for way in limited recorded; do
			start=$EPOCHREALTIME
			$way mpirun.openmpi -n 2 lmp -in in.melt -log none >melt.out
			awk "BEGIN { print \"$way\", $EPOCHREALTIME - $start }"
		done
	done >seconds
}

lammps() {
	melt 0 7
	echo "$(least limited seconds) $(least recorded seconds)" |
		awk '{ printf "LAMMPS melt of no steps, the whole command: %.0f ms more\n", 1000 * ($2 - $1) }'
	melt 500 1
	melt "$(awk '/^Loop time/ { printf "%d", 500 * 13 / $4 }' melt.out)" "${MELTS:-3}"
	echo "$(least limited seconds) $(least recorded seconds)" |
		awk '{ printf "LAMMPS melt of %.1f s, the whole command: %.3f of unrecorded (target 1.02)\n", $1, $2 / $1 }'
}

mpicc.openmpi -O2 -g -o calls "$ROOT/t/bench/calls-mpi.c"
calls 1
calls 8
[ "${MELTS:-}" = 0 ] || lammps
