#!/bin/bash
# Pairs that counting has to decide: at a window's edges, and after receives that do not say what they got.
. "$(dirname "$0")/lib/harness.sh"

# pairs FILE: when each message was sent and received.
pairs() {
	aimsfs cat run "$1" >table
	awk 'NR > 1 { print $1 + 0 ">" $2 + 0 }' table | xargs
}

causes() {
	aimsfs cat run "$1" >table
	awk 'NR > 1 { print $1 + 0, $NF }' table | xargs
}

open_wildcard() {
	cat >run <<-END
		1 0 1 0 post MPI_Irecv - - - world - req=1
		2 0 0 0 send MPI_Send 1 0 8 world
		3 0 0 0 send MPI_Send 1 0 8 world
		4 0 1 0 recv MPI_Recv 0 0 8 world
		9 0 1 0 recv MPI_Wait 0 0 8 world - req=1
	END
	same "$(pairs time/0-5/comm/messages)" '3>4'
	same "$(pairs time/0-6/time/1.5-5/comm/messages)" '3>4'
}
check "a wildcard receive that is open at a window's end has its message all the same" open_wildcard

overtaken() {
	printf '%s 0 0 0 send MPI_Send 1 0 8 world\n' 4 5 >run
	printf '%s 0 1 0 %s 0 0 - world - %s\n' 1 'post MPI_Irecv' req=1 2 'recv MPI_Recv' - 6 'recv MPI_Wait' req=1 >>run
	same "$(pairs time/3-/comm/messages)" '4>6'
}
check 'a receive that ends before the window, and by the clocks before its send, keeps its place' overtaken

fences() {
	cat >run <<-END
		1 1 0 0 call MPI_Win_fence - - - world - win=w1
		1 3 1 0 call MPI_Win_fence - - - world - win=w1
		5 3 0 0 call MPI_Win_fence - - - world - win=w1
		7 1 1 0 call MPI_Win_fence - - - world - win=w1
	END
	aimsfs cat run time/3-/tune/waits >table
	same "$(awk 'NR > 1 { print $1, $2, $5 + 0 }' table)" 'wait-fence 0 2'
}
check 'a fence that one node has left at the edge shifts no later one' fences

# Nodes 1 and 2 each send twice, and node 0 takes one of each with a wildcard.
undecided() {
	cat >sends <<-END
		1 0 1 0 send MPI_Send 0 0 8 world
		2 0 2 0 send MPI_Send 0 0 8 world
		3 0 1 0 send MPI_Send 0 0 8 world
		4 0 2 0 send MPI_Send 0 0 8 world
	END
	printf '%s 0 0 0 recv MPI_Wait %s 0 - world - %s\n' 5 - wildcard=1 6 - wildcard=1 7 1 - 8 2 - | cat sends - >run
	same "$(pairs comm/messages)" '3>7 4>8'
	same "$(causes comm/unmatched)" '1 unknown 2 unknown 5 unknown 6 unknown'
	printf '%s 0 0 0 recv MPI_Wait %s 0 - world - %s\n' 5 - wildcard=1 6 1 - 7 - wildcard=1 8 2 - | cat sends - >run
	same "$(pairs comm/messages)" '4>8'
}
check 'after wildcards that the trace does not decide, only the certain pairs are made' undecided

# Node 2 takes the place of node 1 in a group of two. It is the first in the second round, which node 0 joins late.
changing_group() {
	printf '%s %s %s 0 call pvm_barrier - - - g\n%s 0 %s 0 coll pvm_barrier - - 0 g - size=2\n' \
		1 0.5 0 1 0 1 0.5 1 1 1 2 2.5 2 2 2 4 0.5 0 4 0 5 2.5 0 5 0 7 0.5 2 7 2 >run
	aimsfs cat run time/3-/tune/waits >table
	same "$(awk 'NR > 1 { print $1, $2, $5 + 0 }' table)" 'wait-barrier 0 2'
}
check 'a round of a PVM group that is half full at the edge shifts no later one' changing_group

missed_node() {
	printf '%s\n' '0 0 0 0 def probe - - - - - call=20' '1 0 0 0 send MPI_Send 1 0 8 world' >run
	same "$(causes comm/unmatched)" '1 unrecorded'
}
check 'a message to a node that was not recorded is said to be so' missed_node

finish
