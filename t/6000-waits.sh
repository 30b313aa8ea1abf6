#!/bin/bash
# Waits, causes, the critical path and efficiency, against values worked out on paper.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/paper.sh"

# waits_are EXPECTED: pattern, node, count and time, of the run on standard input.
waits_are() {
	cat >run
	shows tune/waits '1 2 4 5' "$1"
}

late_sender() {
	{ send 0 3 3.1 1; SITE=b.c:7 recv 1 1 3.5 0; send 0 4 4.1 1; SITE=b.c:7 recv 1 5 5.1 0; } | waits_are 'late-sender 1 1 2'
	shows tune/waits '3 6' 'b.c:7 MPI_Recv'
	cmp <(aims-waits <run) shown
}
check 'a receive waits until the send starts, and a late one not at all' late_sender

waitall() {
	{
		irecv 0 0 1 1; irecv 0 0 2 2; send 1 2 2.1 0; send 2 5 5.1 0
		recv 0 1 6 1 8 0 MPI_Waitall req=1; line 6 0 0 recv MPI_Waitall 2 0 8 req=2
	} | waits_are 'late-sender 0 1 4'
	shows tune/causes '1 6' '2 4'
}
check 'a Waitall waits once, for the latest sender' waitall

wrong_order() {
	{ recv 0 1 6 1; recv 0 6 6.1 2; send 1 5 5.1 0; send 2 2 2.1 0; } | waits_are 'wrong-order 0 1 3; late-sender 0 1 1'
}
check 'the part in which a later message was already sent is wrong-order' wrong_order

late_receiver() {
	{ send 0 1 4.5 1 1000000; recv 1 4 4.5 0 1000000; } | waits_are 'late-receiver 0 1 3'
	{ send 0 1 1.5 1; recv 1 4 4.5 0; } | waits_are ''
	{
		send 0 1 1 1 8 0 MPI_Issend req=1,sync=1; call 0 2 5 MPI_Wait; line 5 0 0 'done' MPI_Wait - - - req=1
		irecv 1 4.5 0 1; recv 1 7 7.1 0 8 0 MPI_Wait req=1
	} | waits_are 'late-receiver 0 1 2.5'
}
check 'a send waits for the post only if it is still blocked then' late_receiver

sendrecv() {
	{
		send 0 1 7 1 8 0 MPI_Sendrecv; line 7 0 0 recv MPI_Sendrecv 2 0 8
		send 2 3 3.1 0; recv 1 6 7 0
	} | waits_are 'late-receiver 0 1 3; late-sender 0 1 2'
}
check 'a call that waits for a sender and a receiver counts no moment twice' sendrecv

probes() {
	{ call 1 1 3.2 MPI_Probe - 0 0; recv 1 4 4.1 0; send 0 3 3.1 1; } | waits_are 'late-sender 1 1 2'
	shows tune/waits 6 MPI_Probe
	{
		call 1 1 3.2 MPI_Mprobe - 0 0; line 1 0 1 post MPI_Mprobe 0 0 - req=1
		recv 1 4 4.1 0 8 0 MPI_Mrecv req=1; send 0 3 3.1 1
	} | waits_are 'late-sender 1 1 2'
}
check 'a probe waits for the message that it finds' probes

tests() {
	{
		irecv 1 0 0 1; call 1 1 1.1 MPI_Test; line 1.2 0.5 1 call MPI_Test - - - repeat=900,over=1700000000
		recv 1 3.1 3.2 0 8 0 MPI_Test req=1; send 0 3 3.1 1
	} | waits_are 'late-sender 1 1 2'
	cmp <(aims-pc run) <(aimsfs cat run events)
	{
		irecv 1 0 0 1; call 1 1 1.000001 MPI_Test; call 1 2 2.000001 MPI_Test
		recv 1 3.1 3.100001 0 8 0 MPI_Test req=1; send 0 3 3.1 1
	} | waits_are ''
}
check 'fruitless tests that end in success are a wait, unless much work lies between them' tests

# Node 1 works and tests now and then. Its first test of the receive succeeds; or it tests both in turn from 1.1 s on.
other_sites() {
	{
		irecv 1 0 0 1; SITE=a.c:5 line 1 0.5 1 call MPI_Testany - - - repeat=900,over=1000000000
		send 0 1.9 1.9 1; SITE=a.c:6 recv 1 2 2.1 0 8 0 MPI_Test req=1
	} | waits_are ''
	{
		irecv 1 0 0 1; SITE=a.c:5 call 1 1 1.1 MPI_Testany; SITE=a.c:6 call 1 1.1 1.2 MPI_Test
		SITE=a.c:5 call 1 1.2 1.3 MPI_Testany; SITE=a.c:6 recv 1 1.3 1.5 0 8 0 MPI_Test req=1; send 0 1.4 1.4 1
	} | waits_are 'late-sender 1 1 0.3'
}
check 'tests at other sites are a wait only once they take turns with the one that succeeds' other_sites

# spin TESTS GAP: node 1 tests for 1 ms from 1 s on, and once more after the gap. The message leaves just before that.
spin() {
	local last
	last=$(minus 1.001 "(-$2)")
	irecv 1 0 0 1; line 1 0.0001 1 call MPI_Test - - - "repeat=$1,over=1000000"
	send 0 "$last" "$last" 1; recv 1 "$last" "$last" 0 8 0 MPI_Test req=1
}

interrupted_tests() {
	spin 1000 0.01 | waits_are 'late-sender 1 1 0.011'
	spin 1000 0.1 | waits_are ''
	spin 100 0.01 | waits_are ''
	{ spin 100 0.01; line 1.001 0.009 1 flush -; } | sort -s -n -k1,1 | waits_are 'late-sender 1 1 0.011'
}
check "neither the monitor's pause nor a short turn without a core ends a run of tests" interrupted_tests

# Three nodes enter at 1, 4 and 2, and leave at 5.
meet() {
	coll 0 1 5 "$@"; coll 1 4 5 "$@"; coll 2 2 5 "$@"
}
meet_in_call() {
	call 0 1 5 "$@"; call 1 4 5 "$@"; call 2 2 5 "$@"
}

collectives() {
	meet MPI_Barrier | waits_are 'wait-barrier 0 1 3; wait-barrier 2 1 2'
	meet MPI_Allreduce | waits_are 'wait-nxn 0 1 3; wait-nxn 2 1 2'
	meet MPI_Alltoallv | waits_are 'wait-nxn 0 1 3; wait-nxn 2 1 2'
	meet MPI_Bcast 2 | waits_are 'late-broadcast 0 1 1'
	meet MPI_Scatter 1 | waits_are 'late-broadcast 0 1 3; late-broadcast 2 1 2'
	meet MPI_Reduce 2 | waits_are 'early-reduce 2 1 2'
	meet MPI_Gather 1 | waits_are ''
	meet MPI_Scan | waits_are 'early-scan 2 1 2'
	meet_in_call MPI_Finalize | waits_are 'wait-finalize 0 1 3; wait-finalize 2 1 2'
}
check 'each collective waits for those that its shape needs' collectives

communicators() {
	{
		COMM=c1 coll 0 1 3 MPI_Barrier; COMM=c1 coll 2 2 3 MPI_Barrier; COMM=c2 coll 1 1 9 MPI_Barrier; COMM=c2 coll 3 8 9 MPI_Barrier
	} | waits_are 'wait-barrier 1 1 7; wait-barrier 0 1 1'
	{
		for node in 0 1 2; do COMM=c1 line 0 0 "$node" def comm - - - "rank=$((2 - node)),size=3"; done
		COMM=c1 meet MPI_Scan
	} | waits_are 'early-scan 0 1 3'
	{
		coll 0 1 1 MPI_Ibarrier - 0 req=1; call 0 2 6 MPI_Wait; line 6 0 0 'done' MPI_Wait - - - req=1
		coll 1 5 5 MPI_Ibarrier - 0 req=1; call 1 5.5 6 MPI_Wait; line 6 0 1 'done' MPI_Wait - - - req=1
	} | waits_are 'wait-barrier 0 1 3'
	{ coll 0 1 2 MPI_Allreduce - 0; coll 1 4 5 MPI_Allreduce - 0; } | waits_are ''
	holds tune/coverage backward 0
}
check 'collectives go by communicator and rank, may be non-blocking, and need not wait if empty' communicators

one_sided() {
	meet_in_call MPI_Win_create | waits_are 'wait-window 0 1 3; wait-window 2 1 2'
	meet_in_call MPI_Win_free win=w1 | waits_are 'wait-window 0 1 3; wait-window 2 1 2'
	meet_in_call MPI_Win_fence win=w1 | waits_are 'wait-fence 0 1 3; wait-fence 2 1 2'
	epoch() { # the exit of MPI_Win_start, and the entry of MPI_Win_complete
		call 0 3 3.1 MPI_Win_post win=w1; line 3 0 0 def exposure 1 - - win=w1; call 0 3.5 9 MPI_Win_wait win=w1
		call 1 1 "$1" MPI_Win_start win=w1; line 1 0 1 def access 0 - - win=w1; call 1 "$2" 8.5 MPI_Win_complete win=w1
	}
	epoch 3.2 8 | waits_are 'early-wait 0 1 4.5; late-post 1 1 2'
	epoch 1.1 2 | waits_are 'late-post 1 1 1'
	shows tune/waits 6 MPI_Win_complete
}
check 'windows wait at creation, fences, posts and completions' one_sided

locks() {
	locked() { # NODE LOCK LOCKED UNLOCK UNLOCKED MODE TARGET
		call "$1" "$2" "$3" MPI_Win_lock "win=w1,lock=$6" "${7:-0}"; call "$1" "$4" "$5" MPI_Win_unlock win=w1 "${7:-0}"
	}
	{ locked 1 1 1.1 4 4.1 exclusive; locked 2 2 4.2 6 6.1 exclusive; locked 3 3 3.1 3.2 6.3 shared; } |
		waits_are 'lock-contention 3 1 2.8; lock-contention 2 1 2'
	{ locked 1 1 1.1 4 4.1 shared; locked 2 2 4.2 6 6.1 shared; } | waits_are ''
	{ locked 1 1 1.1 4 4.1 exclusive 5; locked 2 2 4.2 6 6.1 exclusive; } | waits_are ''
}
check 'a lock waits for a conflicting holder of the same target' locks

pvm() {
	{ send 0 3 6 1 9999999 0 pvm_send; recv 1 1 6 0 9999999 0 pvm_recv; send 0 7 9 1 8 0 pvm_send; recv 1 8 9 0 8 0 pvm_recv; } |
		waits_are 'late-sender 1 1 2'
	COMM=workers meet pvm_barrier - 0 size=3 | waits_are 'wait-barrier 0 1 3; wait-barrier 2 1 2'
	{
		alive 0 0; call 0 2 3 pvm_spawn; line 3 0 0 spawn pvm_spawn 1; recv 0 3 9.1 1 8 0 pvm_recv
		alive 2.5 1; send 1 9 9 0 8 0 pvm_send
	} | waits_are 'late-sender 0 1 6'
	shows tune/critpath '1 5 6' '1 computing 6.5; 0 computing 2; 1 setup 0.5; 0 transfer 0.1'
	holds whatif/cpu@0=2/info span 8.1
}
check 'PVM waits in receives and barriers, and a task starts after its spawn' pvm

threads() {
	{ send 0 3 3.1 1 8 1; send 0 6 6.1 1 8 2; recv 1 1 3.5 0 8 1; THREAD=1 recv 1 2 6.5 0 8 2; } | waits_are 'late-sender 1 2 6'
}
check 'each thread has its own waits' threads

# Thread 1 sends at 5 s, after thread 0's call at 4 s. Only thread 0's work is sped up.
two_threads() {
	alive 0 0 1
	region 0 0 4 solve
	THREAD=1 call 0 0 0 MPI_Wtime
	THREAD=1 send 0 5 5 1
	recv 1 0 5 0
}

threads_keep_order() {
	two_threads >run
	holds whatif/cpu@solve=0.5/info span 8
	shows tune/critpath '1 5 6' '0 computing 5'
	{ line 0 0 0 def track - - - kind=thread,sync=1; two_threads; } >run
	shows whatif/cpu@solve=0.5/tune/waits '1 5' 'late-sender 5'
}
check "a node's threads keep their order, unless the trace shows how they wait for each other" threads_keep_order

sampled_thread() {
	{ region 0 0 8 solve; THREAD=1 line 1 0 0 sample idle; THREAD=1 line 6 0 0 sample idle; } >run
	holds whatif/cpu@solve=4/info span 2
	shows tune/tree/summary '1 2' 'computing 8'
	shows whatif/cpu@solve=4/events '1 5' '0 enter; 0.25 sample; 1.5 sample; 2 leave'
}
check 'a thread that has only samples moves with its node, and holds nothing up' sampled_thread

# Node 2 works 5 s where the others work 1. Node 1 waits 4 s for it, and node 0 waits 4 s for node 1.
chain() {
	region 0 0 1 smooth; region 1 0 1 smooth; region 2 0 5 smooth
	send 2 5 5 1; recv 1 1 5 2; send 1 5 5 0; recv 0 1 5 1; region 0 5 6 output
}

through_innocents() {
	chain >run
	shows tune/causes '1 2 3 5 6 7 8' '2 smooth smooth.c:1 computing 8 100 4'
	shows tune/critpath '1 2 6' '2 smooth 5; 0 output 1'
}
check 'a wait is traced through an innocent node, and so is the critical path' through_innocents

# Node 0 waits 6 s for node 1, which had 2 s more of `pack` and waited 4 s for node 2, which had 3 s more of `pack` and
# 1 s of `io`. So node 1 bears 2 s, and passes 4 s on; node 2 bears 8 s, three to one.
in_proportion() {
	{
		region 0 0 1 pack; recv 0 1 7 1
		region 1 0 1 pack; recv 1 1 5 2; region 1 5 7 pack; send 1 7 7 0
		region 2 0 4 pack; region 2 4 5 io; send 2 5 5 1
	} >run
	shows tune/causes '1 2 6 8' '2 pack 6 3; 1 pack 2 2; 2 io 2 1'
}
check 'a wait is split in proportion between excess work and own waits' in_proportion

since_last_meeting() {
	{
		alive 0 0 1; SITE=a.c:1 coll 0 9 9 MPI_Barrier; SITE=a.c:1 coll 1 1 9 MPI_Barrier
		SITE=a.c:2 coll 0 10 12 MPI_Barrier; SITE=a.c:2 coll 1 12 12 MPI_Barrier
	} >run
	shows tune/causes '1 2 3 4 6' '0 - a.c:1 - 8; 1 - a.c:2 a.c:1 2'
}
check 'without regions, a cause is the pair of sites around it, since the nodes last met' since_last_meeting

# Useful: 4 and 2 s. Without the transfer the run takes 6 s, and with it 8.
efficiency() {
	{
		call 0 0 1 MPI_Init; send 0 5 5 1; call 0 5 10 MPI_Finalize
		call 1 0 1 MPI_Init; recv 1 1 7 0; call 1 9 10 MPI_Finalize
	} >run
	shows tune/efficiency '1 2' 'parallel 0.375; load-balance 0.75; communication 0.5; serialization 0.6667; transfer 0.75; run-time 8; ideal-run-time 6; mean-useful 3; max-useful 4; busiest-node 0'
}
check 'efficiency follows the POP model' efficiency

monitor_starts() {
	{ call 0 0 1 MPI_Init; line 1 2 0 flush flush; call 0 7 8 MPI_Finalize; } >run
	shows tune/tree/summary '1 2' 'computing 4; setup 4'
	holds tune/efficiency run-time 4
	holds corrected/info span 6
}
check "the monitor's pause right after MPI_Init is setup, not computing" monitor_starts

# Both nodes pause from 1 to 7 s. Beside that they work 4 and 2 s.
paused() {
	{
		alive 0 0 1
		for node in 0 1; do call "$node" 1 1 MPI_Pcontrol level=0; call "$node" 7 7 MPI_Pcontrol level=1; done
		coll 0 10 10 MPI_Barrier; coll 1 8 10 MPI_Barrier
	} >run
	shows tune/tree/summary '1 2' 'paused 12; computing 6; wait-barrier 2'
	shows tune/critpath '5 6' 'paused 6; computing 3; computing 1'
	holds tune/efficiency run-time 4
	holds tune/efficiency ideal-run-time 4
	holds tune/efficiency parallel 0.75
	holds whatif/cpu=2/info span 8
}
check 'a pause in the recording is no computing, and no prediction changes it' paused

totals() {
	{ call 0 1 5 MPI_Allreduce repeat=30; call 1 4 5 MPI_Allreduce repeat=30; } | waits_are ''
}
check "a summary's totals give no waits" totals

tree() {
	chain >run
	shows tune/tree/summary '1 2 3' 'computing 8 50; late-sender 8 50'
	shows tune/tree/computing/summary '1 2 3 4' 'smooth 7 87.5 43.75; output 1 12.5 6.25'
	shows tune/tree/computing/smooth/smooth.c:1/summary '1 2' '2 5; 0 1; 1 1'
	same "$(aimsfs ls run tune/tree/late-sender | sort | xargs)" 'MPI_Recv summary'
	must_fail 1 'no time' aimsfs cat run tune/tree/wait-nxn/summary
	{ region 0 0 1 ../x; region 0 1 3 summary; region 0 3 6 'a\040b'; } >run
	shows tune/tree/computing/summary '1 2' 'a_b 3; _summary 2; _._x 1'
	shows tune/tree/computing/_._x/_._x.c:1/summary '1 2' '0 1'
}
check 'the tree splits time by use, routine, site and node, whatever the names' tree

leaves_out() {
	{
		send 0 1 1 1 8 5; recv 0 2 3 1 8 6; send 0 4 4 1; recv 1 3 4 0; coll 1 5 6 MPI_Barrier
		call 0 5 9 MPI_Recv unfinished=1 1 0
	} | waits_are 'late-sender 1 1 1'
	shows tune/coverage '1 2' 'messages 1; collectives 0; unmatched-sends 1; unmatched-receives 1; partial-collectives 1; unfinished-calls 1; backward 0; unrecorded 0'
	alive 1 0 >run
	shows tune/waits 1 ''
	holds tune/efficiency parallel -
}
check 'what has no partner is left out, and counted' leaves_out

clocks_disagree() {
	{ recv 1 1 2 0; send 0 60 60 1; } | waits_are 'late-sender 1 1 1'
	shows tune/causes '1 5 6' '0 unknown 1'
	holds tune/coverage backward 1
}
check 'a wait never exceeds its call, even where clocks disagree' clocks_disagree

example_of_internals() {
	sed -n '/^\.Ss An example/,/^\.Ed/p' "$ROOT/man/aimsfs-internals.7" | grep '^[0-9]' >run
	shows tune/waits '1 2 5' 'late-sender 1 3'
	shows tune/causes '1 3 6' '0 a.c:7 3'
	shows tune/critpath '1 5 6' '0 computing 5; 1 transfer 1'
	holds whatif/balance=all/info span 4.5
}
check 'the example of aimsfs-internals(7) goes as it tells' example_of_internals

finish
