#!/bin/bash
# Past its limit, a recording keeps exact totals, and single events for some windows. See aimsfs-windows(7).
. "$(dirname "$0")/mpi/marathon.sh"

# What aimsfs-windows(7) allows each thread beyond the limit.
CONSTANT=2000000

bounded() {
	marathon --max-size=4M 2 5000 nap
	has_exact_totals
	[ "$(cat largest)" -le $((4000000 + 2 * CONSTANT)) ]
	[ "$(stat -c %s trace.aims)" -le 4000000 ]
	same "$(grep -c 'has reached --max-size' said) $(fact complete) $(fact warnings)" "1 yes "
	[ "$(fact windows | wc -w)" -ge 2 ]
	all_windows_pair_rightly
	same "$(sums tune/findings | awk 'NR == 1 { print $4, $NF }')" "1 $(fact windows | awk '{ print $NF }')"
	same "$(sums tally/steps | awk '{ steps += $NF; last = $1 } END { print steps, last }')" "5000 5000"
	same "$(aimsfs cat trace.aims step/4990-4999/profile | awk '$1 == "MPI_Allreduce" { print $2 }')" 20
	all_events | aimsfs pack -o again.aims
	for file in profile comm/matrix tally/calltree tune/waits; do
		diff <(aimsfs cat again.aims $file) <(aimsfs cat trace.aims $file)
	done
	leaves_no_parts
}
check 'under --max-size, totals are exact, windows pair rightly, and a late fault comes first' alone under openmpi bounded

many_tags() {
	marathon --max-size=1M 1 6000 tags
	has_exact_totals
	all_events >lines
	grep -q 'tags=lost' lines
	[ "$(stat -c %s trace.aims)" -le 1000000 ]
	all_windows_pair_rightly
}
check 'a new tag in each step neither swells the totals nor spoils the pairs' under mpich many_tags

killed() {
	marathon --max-size=200k 1 5000 kill || true
	has_exact_totals
	[ "$(stat -c %s trace.aims)" -le 200000 ]
	same "$(fact complete) $(events | awk '$5 == "call" { name = $6 } END { print name }')" "no MPI_Barrier"
	all_windows_pair_rightly
}
check 'a killed run has its totals and its last events' under openmpi killed

# The parts are many files by now, and the hosts' clocks differ.
apart() {
	unshare -m -T -n true || skip "namespaces are not available"
	compile_marathon
	mkdir parts
	HIDDEN=$PWD/parts limited env TMPDIR="$PWD/parts" aimsfs record --no-throttle --max-size 2M -- \
		env TMPDIR="$TMPDIR" "mpirun.$MPI" -n 1 ./marathon 2500 : -n 1 "$ROOT/t/mpi/elsewhere.sh" 100 ./marathon 2500
	has_exact_totals
	same "$(fact complete) $(fact warnings)" "yes "
	all_windows_pair_rightly
	leaves_no_parts
}
check 'totals and windows travel from other hosts' under openmpi apart

# Each has a few of every kind of line, and the least size leaves nothing but totals.
every_kind() {
	local program
	for program in messages:3 collectives:3 onesided:3 files:2; do
		compile "${program%:*}"
		folds_alike 4096 "mpirun.$MPI" -n "${program#*:}" "./${program%:*}"
		rm -r parts ./*.aims
	done
}
check 'messages, collectives, windows and files have the same sums as totals' under openmpi every_kind

with_threads() {
	"mpicc.$MPI" -g -O1 -fopenmp -pthread -o openmp "$ROOT/t/threads/openmp.c"
	OMP_WAIT_POLICY=passive folds_alike 4096 "mpirun.$MPI" -n 1 ./openmp constructs
}
check 'so have threads' under mpich with_threads

# on_small_disk SIZE ARGUMENT...: with no option.
# shellcheck disable=SC2016
on_small_disk() {
	unshare -m true || skip "no mount namespace can be made"
	compile_marathon
	limited unshare -m sh -c 'mount -t tmpfs -o size="$0" none "$TMPDIR" && exec "$@"' "$1" \
		aimsfs record --no-throttle -- sh -c '"$@"; rm -f "$TMPDIR/filler"; du -sB1 "$AIMSFS_FOLDER" >last' job \
		"mpirun.$MPI" -n 1 ./marathon "${@:2}" 2>said
	has_exact_totals
	same "$(fact complete)" yes
}

a_tenth() {
	on_small_disk 40m 8000
	[ "$(cut -f 1 last)" -le $((4 << 20)) ]
	same "$(grep -c 'a tenth of the room in TMPDIR' said)" 1
}
check 'with no option, the parts keep to a tenth of TMPDIR, and record says so' under mpich a_tenth

check 'a disk that fills up costs events, and no totals' under mpich on_small_disk 200m 8000 fill

finish
