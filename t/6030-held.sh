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
	overlap 1000000 3 >run
	shows tune/waits 1 ''
	overlap 1000000 12 >run
	shows tune/waits 1 ''
}
check 'a send that ends promptly after its receiver comes back to MPI has waited for it' receiver_is_away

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
		coll $node 0 0 "$1" "$2" 8 req=1
		SITE=a.c:9 call $node $((8 - 6 * node)) $((node ? $3 : 9)) MPI_Wait
		SITE=a.c:9 line $((node ? $3 : 9)) 0 $node 'done' MPI_Wait - - - req=1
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

finish
