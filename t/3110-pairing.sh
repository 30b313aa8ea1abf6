#!/bin/bash
# Pairs of real runs that order alone would get wrong. Each message of t/mpi/pairs.c has a size of its own.
. "$(dirname "$0")/mpi/lib.sh"

run() {
	compile pairs
	record 2 ./pairs "$1"
	events >lines
}

# pairs [VIEW]: the size that each message's send has, and the one that its receive has.
pairs() {
	aimsfs cat trace.aims "${1:-}comm/messages" >messages
	awk 'NR == FNR { if ($5 == "recv") got[$3, $1] = $9; next } FNR > 1 { print $6 ":" got[$4, $2] }' lines messages |
		sort -n | xargs
}

partitioned() {
	run partitioned
	same "$(pairs)" '7:7 200:200 400:400'
}
check 'a partitioned message pairs with its own request, whatever shares its tag' under mpich partitioned

wildcard() {
	run wildcard
	same "$(pairs)" '10:- 11:- 20:- 21:- 100:100 101:101 200:200 201:201'
	local second
	second=$(awk '$5 == "send" && $9 == 20 { print $1 }' lines)
	[[ " $(pairs "time/$second-/") " == *' 20:-'*' 200:200 '* ]]
	aimsfs cat trace.aims only/0/events >alone
	same "$(awk '$5 == "recv" { print $7 }' alone | xargs)" '1 1 1 1'
}
check 'a wildcard MPI_Isendrecv takes the one message that it can have, and its size is not guessed' under mpich wildcard

messages_in_pauses() {
	run messages
	awk '$5 == "send" || $5 == "recv" { ends[$9]++ } END { for (size in ends) print size, ends[size] }' lines >ends
	[ "$(grep -c ' 2$' ends)" -gt 50 ]
	same "$(pairs)" "$(awk '$2 == 2 { print $1 ":" $1 }' ends | sort -n | xargs)"
	same "$(rows comm/unmatched | awk '{ print $NF }' | uniq -c | xargs)" "$(grep -c ' 1$' ends) unrecorded"
	requests_pair_up
	aimsfs pack -o again.aims <lines
	aimsfs cat again.aims comm/messages | cmp - messages
	aimsfs cat trace.aims tune/diagnosis >said
	refute grep 'want of a partner' said
}
for_each_mpi 'messages keep their partners, however each rank pauses' messages_in_pauses

shared_out() {
	run messages
	aimsfs cat trace.aims tune/coverage tune/waits >alone
	limited "mpirun.$MPI" -n 2 aimsfs analyze trace.aims
	aimsfs cat trace.aims tune/coverage tune/waits | cmp - alone
	same "$(value messages <alone)" "$(pairs | wc -w)"
}
check 'and so they do when several ranks analyze the trace' under openmpi shared_out

# A round has a barrier, two fences and the two halves of an epoch. Rank 0 has three rounds that rank 1 lacks.
meetings_in_a_pause() {
	run meetings
	aimsfs cat trace.aims tune/coverage >coverage
	same "$(value partial-collectives <coverage) $(value backward <coverage)" '15 0'
	same "$(awk '$5 == "skip" { sub(/,.*/, "", $12); print $3, $6, $12 }' lines | xargs)" \
		'1 MPI_Barrier coll=3 1 MPI_Win_fence call=6 1 access def=3 1 MPI_Win_complete call=3'
}
for_each_mpi 'collectives, fences and epochs keep theirs when one rank pauses' meetings_in_a_pause

window_inside_pause() {
	cat >nap.c <<-'END'
		#include <mpi.h>
		#include <unistd.h>
		int main(void)
		{
			MPI_Init(0, 0);
			MPI_Pcontrol(0);
			usleep(300000);
			MPI_Pcontrol(1);
			return MPI_Finalize();
		}
	END
	mpicc.openmpi -o nap nap.c
	record 1 ./nap
	local window
	window=$(events | awk '$12 == "level=0" { printf "time/%.6f-%.6f", $1 + 0.1, $1 + 0.2 }')
	same "$(rows "$window/tune/critpath" | cut -d ' ' -f 5,6)" 'paused 0.100000000'
	same "$(rows "$window/$window/tune/critpath" | cut -d ' ' -f 5,6)" 'paused 0.100000000'
}
check 'a window that starts inside a pause shows no computing' under openmpi window_inside_pause

finish
