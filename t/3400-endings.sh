#!/bin/bash
# Runs that end badly lose no completed call, and show where each node stood.
. "$(dirname "$0")/mpi/lib.sh"
DEADLOCK=endings.c:$(grep -n 'the deadlock' "$ROOT/t/mpi/endings.c" | cut -d: -f1)
ulimit -c 0

pending() {
	rows comm/pending | awk '$2 == "MPI_Recv" { print $1, $3, $4, $5 }' | xargs
}

ends() {
	local status=0
	compile endings
	record 2 ./endings "$1" || status=$?
	[ $status != 0 ]
	[ $status != 124 ]
	agrees_with_ledgers
	same "$(fact complete) $(pending)" "no 0 1 70 $DEADLOCK"
	aimsfs cat trace.aims tune/facts | grep -F "(exit-status \"$status\")"
	leaves_no_parts
}
for_each_mpi 'MPI_Abort' ends abort
for_each_mpi 'a crash' ends crash
for_each_mpi 'exit without MPI_Finalize' ends exit
for_each_mpi 'kill -9 of a rank' ends kill

# Rank 1 dies 0.2 s into its receive. Open MPI lets rank 0 wait for another second.
dies_inside() {
	compile endings
	record 2 ./endings "$1-inside" || :
	same "$(rows comm/pending | cut -d ' ' -f 1,2,9,10 | xargs)" '0 MPI_Recv inside recv 1 MPI_Recv died -'
	events >lines
	awk '/unfinished=1/ { ends[$3] = $1 + $2 } $6 == "end" { last[$3] = $1 }
		END { exit !(ends[1] < ends[0] && last[1] < last[0]) }' lines
	aimsfs cat trace.aims tune/diagnosis >diagnosis
	grep -E "^Rank 1 died at .*, inside MPI_Recv at $DEADLOCK. Rank 0 was left waiting" diagnosis
	refute grep -i deadlock diagnosis
}
check 'a rank that is killed inside a call is not shown as waiting' under openmpi dies_inside kill
check 'nor is one that crashes there' under openmpi dies_inside crash

# stands ENDING...: the states of two nodes that receive from each other from 1 s on, until these ends.
stands() {
	printf '%s\n' "1 $(($1 - 1)) 0 0 call MPI_Recv 1 5 - world - unfinished=1" "$1 0 0 0 def end - - - - - complete=no$2" \
		"1 $(($3 - 1)) 1 0 call MPI_Recv 0 5 - world - unfinished=1" "$3 0 1 0 def end - - - - - complete=no$4" >lines
	aimsfs cat lines comm/pending | awk 'NR > 1 { print $9 }' | xargs
}

only_what_is_known() {
	same "$(stands 9 '' 9 '')" 'inside inside'
	same "$(stands 9 '' 3 '')" 'inside died'
	same "$(stands 9 ,cause=death 3 ,cause=death)" 'inside died'
	same "$(stands 9 ,cause=crash 9 '')" 'died inside'
	same "$(stands 9 ,cause=job 3 ,cause=job)" 'inside inside'
	same "$(stands 9 '' 1 ,cause=unknown)" 'inside inside'
}
check 'a node has died only if it is known to have gone before the job' only_what_is_known

until_deadlocked() {
	# shellcheck disable=SC2016
	limited sh -c 'until [ "$(cat ledger.* 2>/dev/null | grep -c ready)" = 2 ]; do sleep 0.1; done; sleep 0.5'
}

shows_deadlock() {
	agrees_with_ledgers
	same "$(fact complete) $(pending)" "no 0 1 70 $DEADLOCK 1 0 71 $DEADLOCK"
	same "$(rows comm/pending | cut -d ' ' -f 9 | xargs)" 'inside inside'
}

start_hanging() {
	compile endings
	timeout -k 5 120 aimsfs record -- "mpirun.$MPI" -n 2 ./endings hang &
	job=$!
	at_exit kill "$job"
	until_deadlocked
	recorder=$(pgrep -P "$job")
}

terminated() {
	start_hanging
	terminate_recorder "$recorder"
	wait "$job" || :
	shows_deadlock
	leaves_no_parts
}
for_each_mpi "the batch system's SIGTERM" terminated

interrupted() {
	need script
	compile endings
	{
		until_deadlocked
		printf '\003'
		limited sh -c 'until [ -e trace.aims ]; do sleep 0.1; done'
	} | limited script -qec "exec aimsfs record -- mpirun.$MPI -n 2 ./endings hang" /dev/null || :
	shows_deadlock
}
for_each_mpi 'Ctrl-C at a terminal' interrupted

recorder_killed() {
	start_hanging
	local launcher
	launcher=$(pgrep -o -P "$recorder")
	kill -KILL "$recorder"
	# shellcheck disable=SC2046
	kill -KILL $(awk '$1 == "ready" { print $2 }' ledger.*)
	limited tail --pid "$launcher" -f /dev/null
	same "$(fact state 2>hint)" killed
	grep -q 'aimsfs pack -o trace.aims /.*/trace.aims.parts' hint
	aimsfs pack -o trace.aims trace.aims.parts
	shows_deadlock
	same "$(fact command)" "mpirun.$MPI -n 2 ./endings hang"
}
for_each_mpi 'after kill -9 of record itself, pack gathers the parts' recorder_killed

# full_disk SIZE: of the file system for the parts.
full_disk() {
	unshare -m true || skip "mount namespaces are not available"
	compile long
	mkdir small
	# shellcheck disable=SC2016
	limited unshare -m sh -c 'mount -t tmpfs -o "size=$1" none small && TMPDIR=$PWD/small aimsfs record -- \
		env TMPDIR="$TMPDIR" "mpirun.$2" -n 1 ./long 300000' - "$1" "$MPI" 2>said
	aimsfs check trace.aims
}

fills_up() {
	full_disk 1280k
	same "$(rows profile | awk '$1 ~ /^MPI_(Test|Sendrecv)$/ { print $2 }' | sort | xargs) $(fact complete)" \
		"20001 300000 yes"
}
for_each_mpi 'a disk that fills costs events, but neither the totals nor the program' fills_up

no_room() {
	full_disk 100k
	same "$(grep -c 'No space left on device; recording stops here' said) $(fact complete)" "1 no"
}
for_each_mpi 'one with no room to begin stops the recording' no_room

finish
