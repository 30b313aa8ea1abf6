#!/bin/bash
# aimsfs analyze: the same results for any number of ranks, where later readers find them.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tree.sh"

FILES=({.,corrected}/tune/{waits,causes,critpath,efficiency,coverage,tree/summary} corrected/{info,events})

# agrees OPTIONS LAUNCHER RANKS...: for a simulated run.
agrees() {
	local options=$1 launcher=$2 ranks
	shift 2
	need "$launcher"
	rm -rf run.aims alone "$XDG_CACHE_HOME"
	# shellcheck disable=SC2086 # several options
	"$BUILD/t/simulate" $options | aimsfs pack -o run.aims
	aimsfs cat run.aims "${FILES[@]}" >expected
	XDG_CACHE_HOME=$PWD/alone aimsfs analyze run.aims >said
	for ranks; do
		rm -rf "$XDG_CACHE_HOME"
		limited "$launcher" -n "$ranks" aimsfs analyze run.aims | cmp - said
		diff -r alone "$XDG_CACHE_HOME"
		aimsfs cat run.aims "${FILES[@]}" | cmp - expected
	done
}
check 'any number of ranks stores the same bytes, also more ranks than nodes' agrees '3 probes threads' mpirun.openmpi 1 2 3 9

# agrees_despite OPTIONS KEY...: the run really has what those keys of tune/coverage count.
agrees_despite() {
	local key
	agrees "$1" mpirun.openmpi 2 3 4
	for key in "${@:2}"; do
		[ "$(aimsfs cat run.aims tune/coverage | value "$key")" -gt 0 ]
	done
}
check 'so it does for a killed run with clocks apart' agrees_despite '4 probes skew killed' unfinished-calls backward
check 'and with lost lines, whose messages lack partners or form cycles' \
	agrees_despite '5 probes scrambled skew' unmatched-sends unmatched-receives partial-collectives
check "and where a rank has so many of a collective's waits that it settles them itself" \
	agrees '6 probes threads crowd' mpirun.openmpi 2 3

# Node k works k + 1 ms, and leaves a reduction once its branch of a binomial tree has come. A barrier ends the step.
# So a step has 0 + 1 + ... + 7 ms of waiting, and evened out it would take 4.5 ms.
relayed_across_ranks() {
	need mpirun.openmpi
	awk 'BEGIN {
		for (node = 0; node < 8; node++)
			for (at = 0; at < 400; at += 8) {
				left = node + (node % 2 ? 1 : node % 4 ? 2 : node ? 4 : 8)
				print (at + node + 1) / 1e3, (left - node - 1) / 1e3, node, "0 call MPI_Reduce - - - world a.c:1 -"
				print (at + node + 1) / 1e3, 0, node, "0 coll MPI_Reduce 0 - 8 world a.c:1 -"
				print (at + left) / 1e3, (8 - left) / 1e3, node, "0 call MPI_Barrier - - - world a.c:2 -"
				print (at + left) / 1e3, 0, node, "0 coll MPI_Barrier - - 0 world a.c:2 -"
			}
		for (node = 0; node < 8; node++)
			print 0, 0, node, "0 mark start - - - - - -"
	}' | sort -s -g -k1,1 | aimsfs pack -o run.aims
	rm -rf "$XDG_CACHE_HOME"
	same "$(aimsfs cat run.aims whatif/balance=all/info | value span)" 0.225000000
	same "$(aimsfs cat run.aims tune/waits | awk 'NR > 1 { sum += $5 } END { print sum }')" 1.4
	aimsfs cat run.aims "${FILES[@]}" >expected
	limited mpirun.openmpi -n 3 aimsfs analyze run.aims
	aimsfs cat run.aims "${FILES[@]}" | cmp - expected
}
check 'members of a collective that wait for each other are found across ranks' relayed_across_ranks

# Node 39 waits 1 s for node 38, computes for 2 s, and so comes last to a barrier. There 38 nodes wait for all 3 s, and
# node 38 for the last 2 s. So node 39 has caused 39 times 2 s, and node 38 has caused 39 times 1 s.
settled_elsewhere() {
	need mpirun.openmpi
	awk 'BEGIN {
		for (node = 0; node < 40; node++) {
			print 0, 0, node, "0 mark start - - - - - -"
			if (node == 38)
				print 1, 0, node, "0 call MPI_Send - - - world a.c:1 -\n" 1, 0, node, "0 send MPI_Send 39 0 8 world a.c:1 -"
			if (node == 39)
				print 0, 1, node, "0 call MPI_Recv - - - world a.c:2 -\n" 1, 0, node, "0 recv MPI_Recv 38 0 8 world a.c:2 -"
			entry = node == 39 ? 3 : node == 38
			print entry, 3 - entry, node, "0 call MPI_Barrier - - - world a.c:" (node == 39 ? 4 : 3), "-"
		}
	}' | sort -s -k1,1n | aimsfs pack -o late.aims
	limited mpirun.openmpi -n 2 aimsfs analyze late.aims
	same "$(aimsfs cat late.aims tune/causes | awk 'NR > 1 { print $1, $3, $6 + 0 }')" $'39 a.c:4 78\n38 a.c:1 39'
}
check 'such a rank charges code that it has never seen, and passes costs on' settled_elsewhere

under_mpich() {
	[ -x "$BUILD/lib/aimsfs/analyze-mpich" ] || skip "built without MPICH"
	{ "$BUILD/t/simulate" 1 | awk '$1 < 0.0003'; } | aimsfs pack -o short.aims
	need mpirun.mpich
	same "$(limited mpirun.mpich -n 2 aimsfs analyze short.aims)" "$(aimsfs analyze short.aims)"
}
check 'it runs under MPICH too' under_mpich

# The replay needs a temporary file for a run this long, so without one only stored results can be served.
is_used() {
	"$BUILD/t/bench/generate" 4 600000 long.aims
	aimsfs cat long.aims tune/causes >expected
	TMPDIR=/nowhere must_fail 1 'temporary file' aimsfs cat long.aims tune/causes
	aimsfs analyze long.aims
	TMPDIR=/nowhere aimsfs cat long.aims tune/causes | cmp - expected
	same "$(find "$XDG_CACHE_HOME" -mindepth 1 -perm /077)" ""
	aimsfs cat long.aims corrected/tune/waits >>expected
	for file in "$XDG_CACHE_HOME"/aimsfs/analyses/*; do
		printf '\377\377' | dd of="$file" bs=1 seek=20 conv=notrunc status=none
	done
	aimsfs cat long.aims tune/causes corrected/tune/waits | cmp - expected
}
check 'stored results are used, are private, and are passed over when damaged' is_used

refuses() {
	must_fail 2 'one trace' aimsfs analyze
	must_fail 1 'absent.aims' aimsfs analyze absent.aims
	"$BUILD/t/bench/generate" 4 1000 hurt.aims
	XDG_CACHE_HOME=/proc/none must_fail 1 'cannot make /proc/none' aimsfs analyze hurt.aims
	printf '\377\377' | dd of=hurt.aims bs=1 seek=200 conv=notrunc status=none
	must_fail 1 'clean copy' aimsfs analyze hurt.aims
	need mpirun.openmpi
	refute limited mpirun.openmpi -n 3 aimsfs analyze hurt.aims 2>errors
	same "$(grep -c '^aimsfs: ' errors)" 1
}
check 'a missing or damaged trace, or no place for the results, gets one line' refuses

# Its analysis takes far longer than the first report. Each check ends it then. A sanitizer makes it five times as slow.
long_run() {
	local millions=50
	! grep -q fsanitize "$BUILD/flags" || millions=10
	[ -e longer.aims ] || "$BUILD/t/bench/generate" 16 "${millions}000000" longer.aims
}

PROGRESS='[0-9]+ s, pass [0-9]+, [1-9][0-9]*%'

# reports FILE PATTERN: the job in the background does, while it is at work.
reports() {
	local job=$! status=0
	eventually grep -qsE "$2: $PROGRESS" "$1" || status=$?
	kill "$job"
	wait "$job" || :
	return "$status"
}

progress_alone() {
	need script
	long_run
	script -qfc 'exec aimsfs analyze longer.aims' terminal >/dev/null &
	reports terminal '7lanalyze' # after the code that keeps it on one line
}
check 'it shows its progress on a terminal' progress_alone

progress_launched() {
	need mpirun.openmpi
	long_run
	timeout -k 5 180 mpirun.openmpi -n 2 aimsfs analyze longer.aims 2>lines &
	reports lines '^aimsfs analyze'
}
check 'and in lines under a launcher' progress_launched

progress_mounted() {
	long_run
	mounted longer.aims t
	cat t/tune/sensitivity >/dev/null &
	reports t/log '^tune/sensitivity: being made'
}
check "a mount's log shows a replay's progress" progress_mounted

links_no_mpi() {
	ldd "$BUILD/bin/aimsfs" >libraries
	refute grep -i mpi libraries
}
check 'aimsfs itself links no MPI' links_no_mpi

finish
