#!/bin/bash
# Calls that MPI holds until a late node comes, though the messages were posted in time or the results do not need it.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/paper.sh"

# overlap BYTES RELEASED: node 1 posts at once and computes until 8 s. Node 0's send lasts from 2 s until RELEASED.
overlap() {
	irecv 1 0 0 1
	alive 0 0
	send 0 2 "$2" 1 "$1"
	SITE=a.c:9 recv 1 8 9 0 "$1" 0 MPI_Wait req=1
}

receiver_is_away() {
	overlap 1000000 9 >run
	shows tune/waits '1 2 5' 'late-receiver 0 6'
	shows tune/causes '1 3 6' '1 a.c:9 6'
	holds whatif/cpu=1/info span 9
	holds whatif/balance=all/info span 6
	overlap 800 9 >run
	shows tune/waits '1 2 5' 'late-receiver 0 6'
	overlap 256 9 >run
	shows tune/waits 1 ''
	overlap 8 9 | sed s/MPI_Send/MPI_Ssend/ >run
	shows tune/waits '1 2 5' 'late-receiver 0 6'
	overlap 8 9 | sed s/MPI_Send/MPI_Start/ >run
	shows tune/waits '1 2 5' 'late-receiver 0 6'
	overlap 1000000 3 >run
	shows tune/waits 1 ''
	overlap 1000000 12 >run
	shows tune/waits 1 ''
}
check 'a send that ends promptly after its receiver comes back to MPI has waited for it' receiver_is_away

# by_chance LATE: node 0 waits from 1 s to 8 s for two messages, and computes until 12 s. Node 1 starts its own at 0.5 s,
# and comes back to MPI at 7.5 s. Node 2 sends at LATE.
by_chance() {
	alive 0 1 2 && alive 12 0
	irecv 0 0 1 1 && irecv 0 0 2 2 && call 0 1 8 MPI_Waitall
	line 8 0 0 recv MPI_Waitall 1 0 9000 req=1 && line 8 0 0 recv MPI_Waitall 2 0 8 req=2
	send 1 0.5 0.5 0 9000 0 MPI_Isend req=1 && call 1 7.5 7.5 MPI_Wait && line 7.5 0 1 'done' MPI_Wait - - - req=1
	send 2 "$1" "$1" 0
}

return_by_chance() {
	by_chance 8 | sort -s -g -k 1,1 >run
	holds whatif/cpu=1/info span 12
	holds whatif/cpu@2=2/info span 8
	holds whatif/cpu@1=0.05/tune/coverage backward 0
	by_chance 2 | sort -s -g -k 1,1 >run
	holds whatif/cpu@2=2/info span 12
	holds whatif/cpu@1=2/info span 8.25
}
check 'a return to MPI holds no prediction up if the call was still waiting for something else' return_by_chance

# Node 1 comes back at 8 s for something else, and asks for the two messages only at 20 s.
unasked() { # BYTES
	alive 0 0 1 2
	send 0 2 9 1 "$1" && send 2 3 9 1 "$1"
	SITE=a.c:9 call 1 8 9 MPI_Iprobe
	recv 1 20 20 0 "$1" && recv 1 20 20 2 "$1"
}

receiver_takes_it_in() {
	unasked 800 >run
	shows tune/waits '1 2 5' 'late-receiver 0 6; late-receiver 2 5'
	shows tune/causes '1 3 6' '1 a.c:9 11'
	holds whatif/cpu=1/info span 20
	unasked 8 >run
	shows tune/waits '1 2 5' 'late-receiver 0 6; late-receiver 2 5'
	unasked 8 | awk '$6 == "MPI_Iprobe" { $1 = 4 } 1' >run
	shows tune/waits 1 ''
}
check 'so has one that ends before its receive is posted' receiver_takes_it_in

# backlog COUNT: node 1 reads one of so many messages every 50 us. Only the last send takes time, which is 1 ms.
backlog() {
	local number at
	alive 0 1
	for number in $(seq "$1"); do
		at=$(printf 0.%06d $((50 * number)))
		send 0 0 "0.00$((number == $1))" 1 && recv 1 "$at" "$at" 0
	done
}

receiver_is_behind() {
	backlog 100 | sort -s -g -k 1,1 >run
	shows tune/waits '1 2 5' 'late-receiver 0 0.001'
	backlog 22 | sort -s -g -k 1,1 >run
	shows tune/waits 1 ''
}
check 'and one that waits for room behind a backlog, though the receiver is never away for long' receiver_is_behind

sender_is_away() {
	{
		send 0 0 0 1 1000000 0 MPI_Isend req=1
		SITE=a.c:9 call 0 8 9 MPI_Wait
		SITE=a.c:9 line 9 0 0 'done' MPI_Wait - - - req=1
		alive 0 1
		recv 1 2 9 0 1000000
	} >run
	shows tune/waits '1 2 5' 'late-sender 1 6'
	holds whatif/cpu=1/info span 9
	holds whatif/cpu@0=4/info span 3
}
check 'so has a receive that ends promptly after its sender comes back' sender_is_away

# started NAME ROOT RELEASED: both nodes start it at once. Node 1 waits for it from 2 s, and node 0 only from 8 s.
started() {
	local node
	for node in 0 1; do
		coll "$node" 0 0 "$1" "$2" 8 req=1
		SITE=a.c:9 call "$node" $((8 - 6 * node)) $((node ? $3 : 9)) MPI_Wait
		SITE=a.c:9 line $((node ? $3 : 9)) 0 "$node" 'done' MPI_Wait - - - req=1
	done
}

member_is_away() {
	started MPI_Iallreduce - 9 >run
	shows tune/waits '1 2 5' 'wait-nxn 1 6'
	shows tune/causes '1 3 6' '0 a.c:9 6'
	holds whatif/cpu=1/info span 9
	holds whatif/balance=all/info span 6
	started MPI_Ibcast 1 9 >run
	shows tune/waits '1 2 5' 'late-broadcast 1 6'
	started MPI_Iallreduce - 3 >run
	shows tune/waits 1 ''
	started MPI_Comm_idup - 9 | awk '$5 == "call" && $6 ~ /idup/ { $12 = "req=1" } $5 != "coll"' >run
	shows tune/waits '1 2 5' 'wait-nxn 1 6'
}
check 'so has a nonblocking collective that ends promptly after a member comes back' member_is_away

# Node 0 is the root. Node 1 comes at 8 s, and node 3 gets its data through it.
broadcast_is_relayed() {
	{
		alive 0 0 1 2 3
		coll 0 1 2 MPI_Bcast 0 && coll 1 8 9 MPI_Bcast 0 && coll 2 0 2 MPI_Bcast 0 && coll 3 0 9 MPI_Bcast 0
	} >run
	shows tune/waits '1 2 5' 'late-broadcast 3 8; late-broadcast 2 1'
	shows tune/causes '1 6' '1 8; 0 1'
	holds whatif/cpu=1/info span 9
	holds whatif/cpu@1=2/info span 5
	holds whatif/cpu@1=2,cpu@0=0.1/info span 11
}
check 'a member of a broadcast waits for the late one that relays it' broadcast_is_relayed

# gather ROOT: nodes 0 and 1 come at 1 s and node 2 at 8 s. All leave at 9 s.
gather() {
	alive 0 0 1 2
	coll 0 1 9 MPI_Gather "$1" && coll 1 1 9 MPI_Gather "$1" && coll 2 8 9 MPI_Gather "$1"
}

gather_holds_all() {
	local root
	for root in 0 2; do
		gather "$root" >run
		shows tune/waits '1 2 5' 'early-reduce 0 7; early-reduce 1 7'
		shows tune/causes '1 6' '2 14'
		holds whatif/cpu@2=2/info span 5
	done
}
check 'members of a gather wait for a late root, or for a late member before them' gather_holds_all

early_for_the_root() {
	{ alive 0 0 1 2 && coll 0 4 9 MPI_Gather 0 && coll 1 1 4.5 MPI_Gather 0 && coll 2 8 9 MPI_Gather 0; } >run
	shows tune/waits '1 2 5' 'early-reduce 0 4; early-reduce 1 3'
}
check 'and one may wait for the root, which then waits for another' early_for_the_root

# tree NAME [ROOT]: node 2 comes at 1 s and leaves after node 3 has come, at 5 s. Node 1 comes last, at 8 s.
tree() {
	alive 0 0 1 2 3
	coll 0 2 8.5 "$@" && coll 1 8 8.5 "$@" && coll 2 1 5.5 "$@" && coll 3 5 5.5 "$@"
	alive 12 2
}

members_wait_for_each_other() {
	local name
	for name in 'MPI_Reduce 0' MPI_Neighbor_alltoall MPI_Alltoallv; do
		# shellcheck disable=SC2086 # with its root
		tree $name >run
		shows tune/waits '2 5' '0 6; 2 4'
		shows tune/causes '1 6' '1 6; 3 4'
		holds whatif/cpu@3=2/info span 9.5
	done
	tree MPI_Reduce 0 | awk '$3 == 3 && $1 == 5 { $1 = 2 } 1' >run
	shows tune/waits '2 5' '0 6'
}
check 'a member that leaves before the last has come has waited for the one that came just before' \
	members_wait_for_each_other

# All start at 0 s. Node 0 comes back at 1 s, and is let go after node 1 has, at 4 s. Node 2 comes back at 8 s.
returns_in_turn() {
	local node back=(1 4 8) left=(4.5 8.5 8.5)
	for node in 0 1 2; do
		coll "$node" 0 0 MPI_Ibcast 0 8 req=1 && call "$node" "${back[node]}" "${left[node]}" MPI_Wait
		line "${left[node]}" 0 "$node" 'done' MPI_Wait - - - req=1
	done >run
	shows tune/waits '2 5' '1 4; 0 3'
}
check 'in a nonblocking collective, that may be the one that came back just before' returns_in_turn

# The root waits for its broadcast from 1 s. Node 1 starts its own at 8 s, and comes back for it only at 20 s.
late_start() {
	{
		alive 0 1
		coll 0 0 0 MPI_Ibcast 0 8 req=1 && call 0 1 9 MPI_Wait && line 9 0 0 'done' MPI_Wait - - - req=1
		coll 1 8 9 MPI_Ibcast 0 8 req=1 && call 1 20 20 MPI_Wait && line 20 0 1 'done' MPI_Wait - - - req=1
	} >run
	shows tune/waits '1 2 5' 'late-broadcast 0 7'
}
check "a nonblocking collective may wait for a member's start, and not for its return" late_start

scan_is_held() {
	{ alive 0 0 1 2 && coll 0 1 2 MPI_Scan && coll 1 3 9 MPI_Scan && coll 2 8 9 MPI_Scan; } >run
	shows tune/waits '1 2 5' 'early-scan 1 5'
	holds whatif/cpu@2=2/info span 5
}
check 'a member of a scan waits for a higher rank that holds it' scan_is_held

made_by_a_group() {
	{
		alive 0 0 1 2
		call 0 1 5 MPI_Comm_create_group && COMM=c1 line 5 0 0 def comm - - - rank=0,size=2
		call 2 4 5 MPI_Comm_create_group && COMM=c1 line 5 0 2 def comm - - - rank=1,size=2
	} >run
	shows tune/waits '1 2 5' 'wait-nxn 0 3'
}
check 'the members of a group wait for each other as they make its communicator' made_by_a_group

# writing NAME RELEASED: node 0 comes at 8 s, and node 1 at 2 s.
writing() {
	alive 0 0 1
	call 0 8 9 "$1" file=f && call 1 2 "$2" "$1" file=f
}

collective_on_file() {
	writing MPI_File_write_at_all 9 >run
	shows tune/waits '1 2 5' 'wait-nxn 1 6'
	holds whatif/balance=all/info span 6
	writing MPI_File_write_at_all 3 >run
	shows tune/waits 1 ''
	writing MPI_File_write_at 9 >run
	shows tune/waits 1 ''
	COMM=- writing MPI_File_write_at_all 9 >run
	shows tune/waits 1 ''
}
check "a collective call on a file waits for the last member, if the trace has the file's communicator" collective_on_file

# fetch NODE FROM UNTIL TARGET FLUSHED
fetch() {
	call "$1" "$2" "$2" MPI_Get win=w1
	line "$2" 0 "$1" get MPI_Get "$4" - 8 win=w1
	SITE=a.c:5 call "$1" "$2" "$3" MPI_Win_flush win=w1 "$5"
}

target_is_away() {
	local flushed
	for flushed in 0 -; do
		{ alive 0 0 1 2 && call 0 8 9 MPI_Iprobe && fetch 1 2 9 0 "$flushed" && fetch 2 1 3 0 "$flushed"; } >run
		shows tune/waits '1 2 5' 'late-target 1 6'
		shows tune/causes '1 6' '0 6'
		holds whatif/cpu@0=2/info span 5
	done
	{ alive 0 0 1 && call 0 8 9 MPI_Iprobe && fetch 1 2 12 0 0; } >run
	shows tune/waits 1 ''
}
check 'a one-sided call that ends promptly after its target comes back has waited for it' target_is_away

# Each node computes for 10 s in turn, while the other waits to fetch from it.
targets_in_turn() {
	local step
	{
		alive 0 0 1
		for step in $(seq 0 9); do
			fetch $((step % 2)) $((10 * step)) $((10 * step + 10)).001 $((1 - step % 2)) $((1 - step % 2))
		done
		call 1 100.001 100.001 MPI_Iprobe && call 0 100 100 MPI_Iprobe
	} | awk '$1 ~ /^[1-9]0$/ && $6 != "MPI_Iprobe" { $1 += 0.0005; if ($2 > 0) $2 -= 0.0005 } 1' | sort -s -g -k 1,1 >run
	shows tune/findings '1 7' 'absent-target skip=a.c:5'
}
check 'with even work, that is the finding' targets_in_turn

finish
