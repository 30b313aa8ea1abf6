#!/bin/bash
# What the tree makes of a trace with gaps, worked out on paper.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/paper.sh"

# Node 0 sends 103 messages. The one of 11 bytes leaves in the gap, and arrives after it.
# The receiver waits 1 s in the first window and 2 s in the last.
{
	send 0 1 1 1 10
	recv 1 0 1 0 10
	for node in 0 1; do
		line 2 0 $node gap totals - - - over=8000000000
	done
	line 2 0 0 enter solve - - - repeat=4,min=500000000,max=2000000000,gap=1
	call 0 2 3 MPI_Send repeat=101,min=1000,max=90000000,gap=1
	line 2 0 0 send MPI_Send 1 - 1111 repeat=101,gap=1
	line 7 5 0 leave solve
	line 9 0 0 skip messages 1 0 - send=101
	call 1 2 8 MPI_Recv repeat=100,min=1000,max=90000000,ends=recv,gap=1
	line 9 0 1 skip messages 0 0 - recv=100
	recv 1 10 10.5 0 11
	recv 1 11 13 0 12
	send 0 13 13 1 12
} | sort -s -g -k 1,1 | aimsfs pack -o "$SCRATCH/gaps.aims"

shown() {
	aimsfs cat "$SCRATCH/gaps.aims" "$1" | tr -s ' \t' ' ' | sed 's/^ //'
}

sums_are_whole() {
	same "$(shown comm/matrix | tail -n +2)" "0 1 103 1133
# Of the whole run, from events and exact totals."
	same "$(shown comm/sizes | awk '$1 == 8 { print $3 }')" 103
	same "$(shown profile | awk '$1 == "solve" { print $2, $3 + 0, $4 + 0, $6 + 0, $7 + 0 }')" "4 5 4 0.5 2"
	same "$(shown tally/calltree | awk '$7 == "solve;MPI_Send" { print $3 }')" 101
	same "$(shown info | grep -E '^(messages|windows) ')" "messages 103
windows 0.000-2.000 10.000-"
}
check 'sums are of the whole run, and say so' sums_are_whole

events_are_of_a_window() {
	same "$(shown comm/messages | awk '!/^#/ { print $1 + 0, $2 + 0, $6 }')" "13 13 12"
	same "$(shown tune/waits | awk '$1 == "late-sender" { print $5 + 0 }')" 2
	same "$(shown time/0-2/tune/waits | awk '$1 == "late-sender" { print $5 + 0 }')" 1
	diff <(aims-waits "$SCRATCH/gaps.aims") <(aimsfs cat "$SCRATCH/gaps.aims" tune/waits)
}
check 'waits and pairs are those of the last window, or of the one that is named' events_are_of_a_window

# No file may pass a window off as the run.
all_say_what_they_rest_on() {
	local folder file
	for folder in tally comm tune view; do
		for file in $(aimsfs ls "$SCRATCH/gaps.aims" "$folder" | grep -vE '/$|\.(csv|json)$|^(stacks|steps|source|tree)$'); do
			shown "$folder/$file" >text
			grep -qE 'Of the whole run|time/10.000-|rests-on' text || same "$folder/$file" "a file that says so"
		done
	done
	same "$(shown tune/waits.csv | awk -F, '{ print $NF }' | xargs)" "rests-on 10.000-"
	shown corrected/profile | grep -q 'Of the window time/10.000- alone'
}
check 'each table and picture says what it rests on' all_say_what_they_rest_on

edges_move_out() {
	same "$(shown time/3-4/comm/matrix | tail -n +2)" "0 1 101 1111
# Of 2.000 s to 10.000 s, from events and exact totals."
}
check 'a view never splits the totals of a gap' edges_move_out

# bursts FIRST LAST: step S has six quick barriers at S seconds, and a sum half a second later.
bursts() {
	local step k
	for step in $(seq "$1" "$2"); do
		for k in 1 2 3 4 5 6; do coll 0 "$step.00000$k" "$step.00000${k}1" MPI_Barrier; done
		[ "${3:-}" = unsummed ] || SITE=a.c:2 coll 0 "$step.5" "$step.6" MPI_Allreduce
	done
}

# gap FROM NANOSECONDS BARRIERS SUMS
gap() {
	line "$1" 0 0 gap totals - - - "over=$2"
	line "$1" 0.001 0 call MPI_Barrier - - - "repeat=$3,gap=1"
	SITE=a.c:2 line "$1" 0.001 0 call MPI_Allreduce - - - "repeat=$4,gap=1"
}

too_short_for_steps() {
	{
		bursts 1 8
		gap 9 3000000000 18 3
		bursts 12 12 unsummed
		gap 12.000007 7999993000 42 8
		bursts 20 27
	} | aimsfs pack -o short.aims
	aimsfs cat short.aims tally/steps | tee steps
	same "$(awk '!/^#/ { count += $NF; last = $1 } END { print count, last }' steps)" '27 27'
}
check "a window that holds only a step's inner loop has no steps of its own" too_short_for_steps

# Each of 20 steps has five sums, at its own sites. The gap ends inside sum number $1 of step 12.
resumes_amid_a_step() {
	local step k
	{
		line 9 0 0 gap totals - - - "over=3${1}55000000"
		for k in 0 1 2 3 4; do
			SITE=a.c:$k line 9 0.001 0 call MPI_Allreduce - - - "repeat=$((3 + (k < $1))),gap=1"
			for step in $(seq 8) $(seq $((12 + (k < $1))) 20); do
				SITE=a.c:$k coll 0 "$step.${k}5" "$step.${k}6" MPI_Allreduce
			done
		done
	} | sort -s -g -k 1,1 | aimsfs pack -o "amid$1.aims"
	same "$(aimsfs cat "amid$1.aims" tally/steps | awk '!/^#/ { count += $NF; last = $1 } END { print count, last }')" '20 20'
}
for k in 0 1 2 3 4; do
	check "a window that begins inside call $k of a step has the run's numbers" resumes_amid_a_step $k
done

finish
