#!/bin/bash
# Reading a job while it runs: what a refresh costs as the run grows, and what `watch cat profile` costs LAMMPS.
. "$(dirname "$0")/../mpi/lib.sh"
. "$ROOT/t/mpi/live.sh"

[ -w /dev/fuse ] || { echo 'live: skipped, since FUSE is not available' && exit; }
set -e
unset OMPI_MCA_mpi_yield_when_idle
MPI=openmpi
SECONDS_WATCHED=${SECONDS_WATCHED:-20}

# The milliseconds for which the server has had a processor.
server_ms() {
	awk -v tick="$(getconf CLK_TCK)" '{ print ($14 + $15) * 1000 / tick }' "/proc/$server/stat"
}

# watched TIMES SECONDS: reads the profile so often. Prints the milliseconds of processor that a reading took, in the
# server and in the reader.
watched() {
	local before
	before=$(server_ms)
	TIMEFORMAT='%3U %3S'
	{ time for _ in $(seq "$1"); do sleep "$2" && sh -c 'cat t/profile' >/dev/null; done; } 2>&1 |
		awk -v file="/proc/$server/stat" -v before="$before" -v times="$1" \
			-v tick="$(getconf CLK_TCK)" '{
			reader = ($1 + $2) * 1000
			getline <file
			printf "%.1f %.1f\n", (($14 + $15) * 1000 / tick - before) / times, reader / times }'
}

# refresh STEPS: the job has made so many steps, and now only waits.
refresh() {
	rm -f go trace.aims
	launch trace.aims aimsfs record -- mpirun.openmpi -n 1 ./watched "$1" 0
	served trace.aims t
	eventually has '^MPI_Barrier +10 ' cat t/profile
	watched 2 1.1 >/dev/null
	read -r ms _ < <(watched 8 1.1)
	printf 'a refresh after %s events: %s ms\n' "$(value events <t/info)" "$ms"
	aimsfs umount t
	end_session "$job"
	wait "$job" "$server" 2>/dev/null || :
	rm -rf trace.aims.parts "$TMPDIR"/aimsfs-*
}

# Ranks wait for one another, so whatever the readers take from one core is lost to the whole job.
lammps() {
	command -v lmp >/dev/null || { echo 'LAMMPS: skipped, since lmp is not installed' && return; }
	launch trace.aims aimsfs record -- mpirun.openmpi -n 2 lmp -in "$ROOT/t/mpi/slab.lammps" -var even 1 \
		-var steps 1000000 -log none
	served trace.aims t
	eventually has '^MPI_Send ' cat t/profile
	watched 2 2 >/dev/null
	watched $((SECONDS_WATCHED / 2)) 2 | awk '{
		printf "watch cat profile beside LAMMPS: %s ms in the server and %s in the reader, each 2 s: ", $1, $2
		printf "%.2f%% of one core (target 1%%)\n", ($1 + $2) / 20 }'
	aimsfs umount t
	kill "$job"
	wait "$job" "$server" || :
}

refreshes() {
	compile watched
	refresh 20000
	refresh "${STEPS:-5000000}"
}

for part in ${PARTS:-refreshes lammps}; do "$part"; done
