#!/bin/bash
# `aimsfs analyze` on two ranks and on one. The floor is what this machine gives two jobs that share nothing.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/lib/measuring.sh"

command -v mpirun.openmpi >/dev/null || { echo 'aimsfs analyze: skipped, since Open MPI is not available' && exit; }
unset OMPI_MCA_mpi_yield_when_idle
EVENTS=${EVENTS:-2500000}

# speedup WHAT: of run.aims, which it deletes.
speedup() {
	rm -f measures
	for _ in $(seq "${RUNS:-2}"); do
		measured one mpirun.openmpi -n 1 aimsfs analyze run.aims
		measured two mpirun.openmpi -n 2 aimsfs analyze run.aims
		# shellcheck disable=SC2016
		measured apart bash -c 'TMPDIR=$PWD/other XDG_CACHE_HOME=$XDG_CACHE_HOME/other mpirun.openmpi -n 1 aimsfs analyze run.aims &
			mpirun.openmpi -n 1 aimsfs analyze run.aims && wait $!'
		measured idle mpirun.openmpi -n 2 aimsfs analyze tiny.aims
	done
	ratio "aimsfs analyze of $1 on 1 rank, over 2 ranks" "$(seconds_of one)" "$(seconds_of two)" \
		"$(printf 'target 1.8; %.0f MiB a rank, and %.0f alone' "$(mebibytes_of two)" "$(mebibytes_of one)")"
	ratio '  floor: over starting MPI, and half the rest of two at once' "$(seconds_of one)" \
		"$(echo "$(seconds_of idle) $(seconds_of apart)" | awk '{ print $1 + ($2 - $1) / 2 }')"
	rm run.aims
}

mkdir other # launchers that start together race for their folder in TMPDIR
"$BUILD/t/bench/generate" 2 1 tiny.aims 2
for nodes in 64 4096; do
	"$BUILD/t/bench/generate" $nodes "$EVENTS" run.aims 2
	speedup "$nodes nodes"
done
command -v lmp >/dev/null || exit 0
small_melt 7500 >in.melt
OMPI_MCA_mpi_yield_when_idle=1 limited aimsfs record -o run.aims -- mpirun.openmpi -n 8 lmp -in in.melt -log none >/dev/null 2>&1
speedup '8 nodes of LAMMPS'
