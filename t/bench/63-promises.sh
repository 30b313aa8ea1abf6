#!/bin/bash
# The run time that a diagnosis promises, against that of the mended program, not recorded. Each figure is the median
# of PAIRS pairs of runs. ONLY picks programs.
. "$(dirname "$0")/../lib/harness.sh"

command -v mpirun.openmpi >/dev/null || { echo 'promises: skipped, since Open MPI is not available' && exit; }
mpicc.openmpi -O2 -g -fopenmp -pthread -o mended "$ROOT/t/bench/mended-mpi.c" || exit
unset OMPI_MCA_mpi_yield_when_idle

# loop_time COMMAND...: by the program's own clock.
loop_time() {
	limited "$@" | awk '/^Loop time of/ { print $4 } NF == 1 && /^[0-9.]+$/'
}

# The gain of the finding whose cause is MENDS. Without that, of all fixes together if there are several, else of the first.
promised_gain() {
	if [ -n "${MENDS:-}" ]; then
		aimsfs cat run.aims tune/findings | awk -v cause="$MENDS" '$1 == cause { gain = $6 } END { print gain + 0 }'
		return
	fi
	aimsfs cat run.aims tune/diagnosis | awk '/^All these fixes together/ {
		for (i = 1; $i != "gain"; i++);
		print $(i + 1) / ($(i + 2) == "ms" ? 1e3 : $(i + 2) == "us" ? 1e6 : 1); found = 1 } END { exit !found }' ||
		aimsfs cat run.aims tune/findings | awk 'NR == 2 { gain = $6 } END { print gain + 0 }'
}

# compare NAME RANKS 'FAULTY COMMAND' 'MENDED COMMAND'
compare() {
	[[ $1 == *"${ONLY:-}"* ]] || return 0
	local own
	# shellcheck disable=SC2086 # the words of a command
	for _ in $(seq "${PAIRS:-3}"); do
		rm -f run.aims
		own=$(loop_time aimsfs record -o run.aims -- mpirun.openmpi -n "$2" $3)
		echo "$own $(promised_gain) $(loop_time mpirun.openmpi -n "$2" $4)" \
			"${MENDS:-$(aimsfs cat run.aims tune/findings | awk 'NR == 2 { cause = $1 } END { print cause ? cause : "-" }')}"
	done | awk '{ print ($1 - $2) / $3, $0 }' | sort -g | awk -v name="$1" '{ row[NR] = $0 } END {
		$0 = row[int((NR + 1) / 2)]
		printf "%-17s %-20s %8.3f %8.3f %8.3f %+6.1f%%\n", name, $5, $2, $2 - $3, $4, 100 * ($1 - 1) }'
}

printf '%-17s %-20s %8s %8s %8s %7s  (target 5%%)\n' program finding measured promised real off
for name in imbalance two_imbalances wandering serialized needless_barrier small_messages collectives small_io drift \
	held_{halo,sum,file} blocked_thread two_fields tested_blocks pooled; do
	compare "$name" 2 "./mended $name" "./mended $name mended"
done
MENDS=small-messages compare one_of_two 2 './mended one_of_two' './mended one_of_two mended'
MENDS=imbalance compare rare_work 2 './mended rare_work' './mended rare_work mended'
for name in thread_imbalance serial_section; do
	compare $name 1 "./mended $name" "./mended $name mended"
done
for name in new_threads brief_threads; do
	compare $name 1 "--bind-to none ./mended $name" "--bind-to none ./mended $name mended"
done
compare uneven_pool 1 '--bind-to none ./mended pooled' '--bind-to none ./mended pooled mended'
compare bound_threads 1 '--bind-to core ./mended new_threads mended' '--bind-to none ./mended new_threads mended'
command -v lmp >/dev/null || exit 0
slab="lmp -log none -in $ROOT/t/mpi/slab.lammps -var steps 300"
compare lammps 2 "$slab" "$slab -var even 1"
compare lammps_balanced 2 "$slab -var even 1" "$slab -var even 1"
