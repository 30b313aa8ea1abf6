#!/bin/bash
# The programs of t/programs/, recorded with their fault and without it.
. "$(dirname "$0")/lib/harness.sh"

PROGRAMS=$ROOT/t/programs
AT_ONCE=6 # they mostly sleep

# record NAME RANKS faulty|healthy: leaves NAME.MODE.aims, and what the program printed in NAME.MODE.out.
record() {
	local run=$1.$3
	if [ "$run" = deadlock.faulty ]; then
		record_until_stuck "$run" mpirun -n "$2" "$BUILD/t/programs/$1"
	else
		limited aimsfs record -o "$run.aims" -- mpirun -n "$2" "$BUILD/t/programs/$1" "$3" >"$run.out" 2>&1
	fi </dev/null
}

record_until_stuck() {
	local run=$1 recorder
	shift
	: >"$run.out"
	timeout -k 5 120 aimsfs record -o "$run.aims" -- "$@" >"$run.out" 2>&1 &
	recorder=$!
	while [ "$(grep -c stuck "$run.out")" -lt 4 ] && kill -0 $recorder; do
		sleep 0.2
	done
	sleep 1
	terminate_recorder "$(pgrep -P $recorder)"
	wait $recorder
}

record_all() {
	local name ranks mode
	while read -r name ranks _; do
		for mode in faulty healthy; do
			[ "$(jobs -rp | wc -l)" -lt $AT_ONCE ] || wait -n
			record "$name" "$ranks" $mode &
		done
	done < <(grep -v '^#' "$PROGRAMS/faults")
	wait
}

# A run that the machine disturbed, by the program's own account, does not have just the planted fault. It is made again,
# alone.
record_disturbed() {
	local name ranks mode
	while read -r name ranks _; do
		for mode in faulty healthy; do
			! grep -q '^disturbed' "$name.$mode.out" || record "$name" "$ranks" $mode
		done
	done < <(grep -v '^#' "$PROGRAMS/faults")
}

first_finding() {
	aims-diagnose -f findings "$@" | awk 'NR == 2 { print $1, $4, $5 }'
}

# The line with the comment. A region is known by its first line, which compilers take to be that or the next.
is_culprit_site() {
	local line
	line=$(grep -n '/\* culprit \*/' "$PROGRAMS/$1.c" | cut -d: -f1)
	if sed -n "${line}p" "$PROGRAMS/$1.c" | grep -q '^static' && [ "$2" = "$1.c:$((line + 1))" ]; then
		return
	fi
	same "$2" "$1.c:$line"
}

finds_fault() {
	local cause nodes site
	cat "$1.faulty.out"
	aims-diagnose "$1.faulty.aims"
	read -r cause nodes site < <(first_finding "$1.faulty.aims")
	same "$cause on $nodes" "$2 on $3"
	is_culprit_site "$1" "$site"
	[ "$cause" = died ] || [ "$cause" = deadlock ] ||
		aims-diagnose -f findings "$1.faulty.aims" | awk 'NR == 2 { exit !($6 ~ /^[0-9.]+$/) }'
}

finds_nothing() {
	cat "$1.healthy.out"
	aims-diagnose "$1.healthy.aims" | tee diagnosis
	same "$(first_finding "$1.healthy.aims")" ''
	grep -qE '^The (run is|program looks) healthy' diagnosis
}

ignores_names() {
	local name
	for name in wrong-way slow-stage needless-barrier intensive-server; do
		aimsfs cat "$name.faulty.aims" events | sed "s/$name/x/g; s/planted\.h/y.h/g" >renamed
		same "$(first_finding renamed)" "$(first_finding "$name.faulty.aims" | sed "s/$name\.c/x.c/")"
	done
}

shows_each_wait() {
	local name
	for name in late-sender late-receiver wait-{barrier,nxn,finalize,window,fence} late-broadcast early-{reduce,scan,wait} \
		late-post lock-contention wrong-way; do
		aimsfs cat "$name.faulty.aims" tune/waits |
			awk -v pattern="${name/wrong-way/wrong-order}" '$1 == pattern { sum += $5 } END { exit !(sum > 0.3) }'
	done
}

agrees_with_program() {
	aimsfs cat late-sender.faulty.aims tune/waits | awk -v own="$(value waited <late-sender.faulty.out)" '
		$1 == "late-sender" { sum += $5 }
		END { print sum, own; exit !(own > 0.5 && sum > 0.98 * own && sum < 1.02 * own) }'
}

counts_transfers() {
	same "$(aimsfs cat small-puts.faulty.aims profile | awk '$1 == "MPI_Put" { print $2, $8 }')" \
		"$(value transfers <small-puts.faulty.out) $(value bytes <small-puts.faulty.out)"
}

# Their windows, locks, spawns and endings are what the simulated runs lack.
analyzes_alike() {
	local name
	for name in lock-contention early-wait spawn-window deadlock; do
		XDG_CACHE_HOME=$PWD/alone aimsfs analyze "$name.faulty.aims"
		XDG_CACHE_HOME=$PWD/together limited mpirun -n 2 aimsfs analyze "$name.faulty.aims"
	done
	diff -r alone together
}

# recorded_with OPTION...: the diagnosis of many small messages.
recorded_with() {
	limited aimsfs record "$@" -o "with$1.aims" -- mpirun -n 2 "$BUILD/t/programs/small-messages" >/dev/null
	aims-diagnose "with$1.aims" | tee said
}

knows_partial_recordings() {
	recorded_with --max-size 20k | grep '^The recording passed its limit'
	refute grep -iE 'killed|died|deadlock' said
	recorded_with --summary | grep '^This trace has only totals'
	refute grep -E 'clocks|largest share|^1\.' said
}

names_pattern() {
	aims-diagnose "$1.healthy.aims" | grep "^The program.*$2"
	aims-diagnose "$1.faulty.aims" | grep "^The program.*$2"
}

opens_with() {
	aims-diagnose "$1.faulty.aims" | sed -n 1p | grep -E "$2"
}

if [ ! -x "$BUILD/t/programs/crash" ] || ! command -v mpirun >/dev/null; then
	skip_rest 'MPI is not installed'
elif ! aims-diagnose </dev/null >/dev/null 2>&1; then
	skip_rest 'built without CLIPS'
else
	record_all
	record_disturbed
fi
while read -r name _ cause nodes; do
	check "$name: the first finding is $cause, at its nodes and site" finds_fault "$name" "$cause" "$nodes"
	check "$name: its twin is healthy" finds_nothing "$name"
done < <(grep -v '^#' "$PROGRAMS/faults")
check 'the findings do not depend on the names of programs or files' ignores_names
check 'each pattern of waiting shows in its program' shows_each_wait
check "a late-sender wait is within 2% of the program's own measure" agrees_with_program
check "one-sided transfers and bytes equal the program's own count" counts_transfers
check 'two ranks analyze recorded runs as one does' analyzes_alike
check 'a recording with --max-size or --summary is taken for what it is' knows_partial_recordings
check 'a master and its workers are recognized' names_pattern intensive-server 'master (rank 0) with 3 workers'
check 'a pipeline is recognized' names_pattern slow-stage pipeline
check 'a wavefront is recognized' names_pattern wavefront wavefront
check 'divide and conquer is recognized' names_pattern uneven-split 'down a tree'
check 'a halo exchange is recognized' names_pattern halo-imbalance 'halo exchange'
check 'a hung run opens with its cycle' opens_with deadlock '1 waits for rank 2.*2 waits for rank 3.*3 waits for rank 1'
check 'a crashed run opens with the node that died' opens_with crash '^Rank 2 died'
finish
