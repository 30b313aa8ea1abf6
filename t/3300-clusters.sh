#!/bin/bash
# Hosts with their own clocks and folders, made of namespaces.
. "$(dirname "$0")/mpi/lib.sh"
. "$ROOT/t/mpi/hosts.sh"
ELSEWHERE=$ROOT/t/mpi/elsewhere.sh
ulimit -c 0

# The parts go under parts/ and the trace into out/, which HIDDEN takes away from other hosts.
apart() {
	unshare -m -T -n true || skip "namespaces are not available"
	mkdir parts out
	ln -s out/trace.aims .
	export HIDDEN="$PWD/parts $PWD/out" UCX_TLS=self,sysv,tcp
	RECORD=(env TMPDIR="$PWD/parts" aimsfs record -o out/trace.aims -- env TMPDIR="$TMPDIR")
}

namespaces() {
	apart
	compile comms
	limited "${RECORD[@]}" "mpirun.$MPI" -n 1 "$ELSEWHERE" 100 ./comms : -n 1 ./comms : -n 2 "$ELSEWHERE" 200 ./comms
	is_exact
	same "$(backwards comm/messages)" 0
	[ "$(backwards raw/comm/messages)" -gt 0 ]
	same "$(events | awk -F '[\t=,]' '$6 == "clock" { printf "%d %.0f\n", $3, $13 / 1e9 }' | sort | xargs)" \
		"0 0 1 -100 2 100 3 100"
	leaves_no_parts
}
for_each_mpi 'ranks with their own clocks and folders: the parts travel, and raw/ keeps the clocks' namespaces

wildcards_undisturbed() {
	apart
	compile messages
	limited "${RECORD[@]}" "mpirun.$MPI" -n 1 ./messages : -n 2 "$ELSEWHERE" 50 ./messages
	is_exact
}
for_each_mpi "the monitor's traffic never meets the program's wildcards" wildcards_undisturbed

nobody_home() {
	apart
	HIDDEN=$PWD/parts
	compile endings
	limited "${RECORD[@]}" "mpirun.$MPI" -n 2 "$ELSEWHERE" 50 ./endings
	is_exact
	leaves_no_parts
}
for_each_mpi 'with no rank on the host of record, the parts go beside the output' nobody_home

# Rank 0 is at home. Ranks 1 and 3 share the output's folder, and rank 2 runs the command first, on a folder of its own.
stores_itself() {
	apart
	compile comms
	local sharing=(env HIDDEN="$PWD/parts" "$ELSEWHERE" 100 ./comms)
	# shellcheck disable=SC2016
	limited "${RECORD[@]}" bash -c '"$@" && LD_PRELOAD= AIMSFS_KEEP_ENV=1 grep -h "^rank " out/*.parts/*.notes >stored' - \
		"mpirun.$MPI" -n 1 ./comms : -n 1 "${sharing[@]}" : \
		-n 1 "$ELSEWHERE" 200 bash -c "$1 && exec ./comms" : -n 1 "${sharing[@]}"
	is_exact
	same "$(cut -d ' ' -f 3 stored | sort | xargs)" "$2"
	leaves_no_parts
}
for_each_mpi "ranks that see the output's folder store their own parts, and only the others send theirs" stores_itself : '1 3'
check 'a folder that only has the same name takes no part' \
	under openmpi stores_itself 'mkdir out/trace.aims.parts' 1
check 'nor does one that is full' \
	under openmpi stores_itself 'mount -t tmpfs -o size=4k none out && mkdir out/trace.aims.parts' '1 3'

earlier_drop() {
	apart
	HIDDEN=$PWD/parts
	compile comms
	mkdir out/earlier.parts
	local told=(env AIMSFS_KEEP_ENV=1 AIMSFS_DROP="$PWD/out/earlier.parts")
	limited "${RECORD[@]}" "mpirun.$MPI" -n 1 "${told[@]}" ./comms : -n 3 "$ELSEWHERE" 50 "${told[@]}" ./comms
	is_exact
}
check 'nor a shared one that record will not gather' under openmpi earlier_drop

dies_elsewhere() {
	apart
	HIDDEN=$PWD/parts
	compile endings
	limited "${RECORD[@]}" "mpirun.$MPI" -n 1 ./endings "$1" : -n 1 "$ELSEWHERE" 50 ./endings "$1" 2>said || :
	same "$(fact complete)" no
	if [ "$1" = kill ]; then
		same "$(fact missing-nodes)" 1
		grep -q 'parts on other hosts are in .*; copy them to .*/out/trace.aims.parts' said
	else
		agrees_with_ledgers
	fi
}
for_each_mpi 'a rank that crashes on another host leaves its part beside the output' dies_elsewhere crash
for_each_mpi 'likewise one that aborts' dies_elsewhere abort
check 'a part that stays on another host is said to be missing' under openmpi dies_elsewhere kill

record_for_each_rank() {
	apart
	compile comms
	limited "mpirun.$MPI" -n 3 "${RECORD[@]}" ./comms : -n 1 "$ELSEWHERE" 50 "${RECORD[@]}" ./comms
	is_exact
	same "$(ls out)" trace.aims
	leaves_no_parts
}
for_each_mpi 'one record for each rank gives one trace' record_for_each_rank

without_traffic() {
	compile endings
	limited aimsfs record --no-traffic -- "mpirun.$MPI" -n 1 ./endings : -n 1 "${UNLOADED[@]}" ./endings
	same "$(fact missing-nodes) $(rows comm/matrix | awk '$2 == 1 { print $1, $3 }')" "1 0 20"
}
for_each_mpi '--no-traffic records a job with a rank that has no monitor' without_traffic

# unmonitored PLACE...: of four ranks, those at the places lack the monitor. The program checks its own results.
unmonitored() {
	compile strangers
	local launch=() place
	for place in 0 1 2 3; do
		launch+=(: -n 1)
		[[ " $* " != *" $place "* ]] || launch+=("${UNLOADED[@]}")
		launch+=(./strangers)
	done
	# A monitor that waited for the others would wait this long.
	AIMSFS_PATIENCE=86400 LIMIT=60 limited aimsfs record -- "mpirun.$MPI" "${launch[@]:1}"
	fact warnings | grep -q 'some ranks ran without the monitor'
	same "$(fact missing-nodes)" "$(tr ' ' , <<<"$*")"
	aimsfs cat trace.aims tune/diagnosis >verdict
	refute grep -E 'healthy|100% of their time queueing' verdict
	cat ledger.* | awk -v missing=" $* " '!index(missing, " " $2 " ")' | sort | diff - <(transfers)
}
for_each_mpi 'nobody waits for ranks without the monitor, which keep their wildcards and collectives' unmonitored 0 3
for_each_mpi 'likewise one that only its neighbour misses' unmonitored 3

# on_two_hosts SCRIPT PROGRAM: records four ranks of the script, which runs the program.
on_two_hosts() {
	unset OMPI_MCA_btl_tcp_if_include OMPI_MCA_rmaps_base_oversubscribe PRTE_MCA_rmaps_default_mapping_policy
	local launch=(-H "10.7.0.1:2,10.7.0.2:2" --mca plm_rsh_agent "$ROOT/t/mpi/remote-shell.sh" --mca btl "self,tcp" -x HIDDEN)
	[ "$MPI" = openmpi ] || launch=(-hosts "10.7.0.1:2,10.7.0.2:2" -launcher rsh -launcher-exec "$ROOT/t/mpi/remote-shell.sh")
	wire_two_hosts
	# Over TCP, MPICH 5 by itself hangs in most runs of these programs, but not in all.
	for _ in ${OTHER_MPI:+1 2 3}; do
		LIMIT=20 limited nsenter -t "$FIRST_HOST" -n -u \
			"mpirun.$MPI" "${launch[@]}" -n 4 "$2" || skip "this MPI fails without the monitor"
		rm ledger.*
	done
	# If its ranks do not wait for each other's keys, Open MPI 4.1 by itself fails to start one job in thirty.
	for _ in first ${OMPI_MCA_pmix_base_async_modex:+second third}; do
		rm -f ledger.* out/trace.aims
		limited nsenter -t "$FIRST_HOST" -n -u "${RECORD[@]}" "mpirun.$MPI" "${launch[@]}" -n 4 "$1" 2>errors && return
		cat errors >&2
		grep -q 'An error occurred in MPI_Init' errors
	done
	return 1
}

# two_hosts NAME=VALUE...: with these settings of the MPI.
two_hosts() {
	[ $# = 0 ] || export "${@?}"
	apart
	compile comms
	# Without this option, a program with AddressSanitizer would refuse to start.
	printf '%s\n' '#!/bin/sh' 'printenv ASAN_OPTIONS | grep -q verify_asan_link_order=0 && exec ./comms' >checked
	chmod +x checked
	on_two_hosts ./checked ./comms
	is_exact
	same "$(events | awk -F '[\t=,]' '$6 == "node" { print $3, $13 }' | sort | xargs)" \
		"0 10.7.0.1 1 10.7.0.1 2 10.7.0.2 3 10.7.0.2"
	same "$(backwards comm/messages)" 0
}
for_each_mpi 'two hosts: the monitor reaches the far ranks, and their parts come back' two_hosts
check "likewise when the ranks' keys are fetched on demand (Open MPI)" \
	under openmpi two_hosts OMPI_MCA_pmix_base_async_modex=1 OMPI_MCA_pmix_base_collect_data=0

far_stranger() {
	apart
	compile strangers
	# shellcheck disable=SC2016
	printf '%s\n' '#!/bin/sh' '[ "${PMIX_RANK:-$PMI_RANK}" != 3 ] || set -- '"${UNLOADED[*]}" 'exec "$@" ./strangers' >mixed
	chmod +x mixed
	HIDDEN='' on_two_hosts ./mixed ./strangers
	fact warnings | grep -q 'some ranks ran without the monitor'
	same "$(fact missing-nodes)" 3
}
for_each_mpi 'a rank on the other host may lack the monitor' far_stranger

static_elsewhere() {
	apart
	link_statically gcc comms "$ROOT/t/mpi/comms.c"
	limited "${RECORD[@]}" mpirun.mpich -n 1 "${UNLOADED[@]}" ./comms : -n 3 "$ELSEWHERE" 50 "${UNLOADED[@]}" ./comms
	is_exact
}
check 'the parts of a static program travel too' under mpich static_elsewhere

finish
