#!/bin/bash
# whatif/, aims-predict and the model, against spans worked out on paper.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/paper.sh"

spans() { # SETTINGS SPAN ...
	while [ $# -gt 0 ]; do
		holds "whatif/$1/info" span "$2"
		shift 2
	done
}

# Latency 1 s, 1,000 bytes a second. Four messages, 4,000 bytes in all, and 2 s of work.
ping_pong() {
	send 0 0 0 1 0; recv 1 0 1 0 0; send 1 2 2 0 1000; recv 0 0 4 1 1000
	send 0 5 5 1 3000; recv 1 2 9 0 3000; send 1 9 9 0 0; recv 0 5 10 1 0
}

predicts_ping_pong() {
	ping_pong >run
	spans cpu=1 10 latency=1s,bandwidth=1kB 10 latency=3 18 latency=500ms 8 bandwidth=4kB 7 bandwidth=500 14 \
		net=ideal 2 net=ideal,latency=2 10 cpu=2 9 cpu@1=0.5 11 overhead=250ms 12
	shows tune/model '1 2' 'latency 1; bandwidth 1000; overhead 0; eager -; error-percent 0; transits 4; smallest 0; largest 3000; sends 2; undetermined eager'
	aimsfs cat run tune/sensitivity >shown
	same "$(awk '$2 == 0.25 || $2 == 4' shown | columns 1 3 4)" \
		'latency 0.25 7; latency 4 22; bandwidth 250 22; bandwidth 4000 7; cpu 0.25 16; cpu 4 8.5'
}
check 'ping-pong: the model is recovered, and each cost counts once a message' predicts_ping_pong

# Sends take 0.25 s, and so do receives; a message takes 1.5 s from end to end.
overhead() {
	{ send 0 0 0.25 1; recv 1 0 1.5 0; send 1 1.5 1.75 0; recv 0 0.25 3 1; } >run
	holds tune/model overhead 0.25
	holds tune/model latency 1
	holds tune/model undetermined bandwidth,eager
	spans overhead=0 2 overhead=1 6 latency=0 1 bandwidth=8 5
}
check 'overhead counts at both ends, and an unknown bandwidth is taken for endless' overhead

# Each of two calls takes 1 s, and 0.25 s of the 2 s after it is the monitor's.
spares_probes() {
	{ line 0 0 0 def probe - - - call=250000000; coll 0 0 1 MPI_Allreduce; coll 0 3 4 MPI_Barrier; alive 6 0; } >run
	spans cpu=1 6 skip=MPI_Barrier 4.75 net=ideal 3.5
}
check 'a call that takes no time takes none of the monitor either' spares_probes

# A token goes round four nodes. Each hop takes 1 s, and each node works 2 s.
ring() {
	{
		region 0 0 2 work; send 0 2 2 1; recv 0 2 12 3
		for node in 1 2 3; do
			recv "$node" 0 $((3 * node)) $((node - 1)); region "$node" $((3 * node)) $((3 * node + 2)) work
			send "$node" $((3 * node + 2)) $((3 * node + 2)) $(((node + 1) % 4))
		done
	} >run
	spans latency=2 16 net=ideal 8 cpu=2 8 cpu@work=4 6 cpu@2=2 11 cpu@2@work=2,cpu@3=2 10 cpu=2,cpu@0=2 7.5
}
check 'ring: every hop and every node lies on the path' ring

# Three items pass stages of 1, 3 and 1 s, with hops of 1 s: 1 + 1 + 3 * 3 + 1 + 1.
pipeline() {
	for item in 0 1 2; do
		region 0 "$item" $((item + 1)) read; send 0 $((item + 1)) $((item + 1)) 1
		recv 1 $((item ? 2 + 3 * item : 0)) $((2 + 3 * item)) 0; region 1 $((2 + 3 * item)) $((5 + 3 * item)) filter
		send 1 $((5 + 3 * item)) $((5 + 3 * item)) 2
		recv 2 $((item ? 4 + 3 * item : 0)) $((6 + 3 * item)) 1; region 2 $((6 + 3 * item)) $((7 + 3 * item)) write
	done >run
	spans cpu=1 13 cpu@filter=3 7 cpu@filter=6 6.5 cpu@read=2 12.5 cpu@read=0.25 18 latency=5 21 net=ideal 11
}
check 'pipeline: the slowest stage sets the pace, and latency counts only to fill it' pipeline

# Node 0 sends 1,000 bytes to nodes 2 and 1, and node 2 on to node 3. Each takes 1 s.
tree() {
	{ send 0 0 0 2 1000; send 0 0 0 1 1000; recv 2 0 1 0 1000; recv 1 0 1 0 1000; send 2 1 1 3 1000; recv 3 0 2 2 1000; alive 2.5 1; } >run
	spans latency=3 6 latency=250ms 1.75 bandwidth=500 6.5
}
check 'tree: latency counts once a level, and messages from one node share its link' tree

# Nodes work 1, 2, 3 and 6 s, then 4, 2, 2 and 0 s. Each allreduce of 100 bytes takes two rounds of 0.5 s.
allreduce() {
	local work=(1 2 3 6) more=(4 2 2 0)
	{
		send 0 0 0 1 0; recv 1 0 0.5 0 0
		for node in 0 1 2 3; do
			coll "$node" $((node == 1)) 1 MPI_Barrier - 0
			region "$node" 1 $((1 + work[node])) solve; SITE=b.c:1 coll "$node" $((1 + work[node])) 8 MPI_Allreduce - 100
			SITE=b.c:2 coll "$node" $((8 + more[node])) 13 MPI_Allreduce - 100
		done
	} >run
	spans cpu=1 13 net=ideal 10.5 latency=1500ms 20 bandwidth=100 17 cpu@3=2 10 cpu@solve=2 10 cpu@b.c:2=2 11 \
		balance=solve 10 balance=b.c:2 11 skip=b.c:1 8
}
check 'allreduce: costs go by rounds, and balance evens each phase' allreduce

# Two nodes work 1 and 5 s, then 3 and 1 s, and each allreduce takes 1 s: 5 + 1 + 3 + 1. Evened, 3 + 1 + 2 + 1.
balance_all() {
	{
		alive 0 0 1; coll 0 1 6 MPI_Allreduce; coll 1 5 6 MPI_Allreduce
		coll 0 9 10 MPI_Allreduce; coll 1 7 10 MPI_Allreduce
	} >run
	spans cpu=1 10 balance=all 7
	# Node 0 sends at once, and node 1 then works 4 s. Node 0 takes its 2 s before the send, so nothing is won.
	{ send 0 0 0 1; coll 0 0 5 MPI_Barrier; recv 1 0 1 0; coll 1 5 5 MPI_Barrier; } >run
	spans balance=all 5
}
check 'balance=all evens all computing, and a node that had none takes its share first' balance_all

eager_limit() {
	{ send 0 0 0 1 1000; alive 4 0; recv 1 3 3 0 1000; } >run
	spans cpu=1 4 eager=1000 4 eager=999 7
	{ send 0 0 3 1 100000; alive 7 0; recv 1 3 3 0 100000; } >run
	spans cpu=1 7 eager=1MB 4
	{ send 0 0 0 1; recv 0 1 1 1; send 1 0 0 0; recv 1 1 1 0; } >run
	holds whatif/eager=0/info deadlocks 1
}
check 'the eager limit decides whether a send waits, and a run that would hang says so' eager_limit

# Each of four nodes sends to the next for 1 s, and posts its receive in the instant in which that ends.
changes_nothing() {
	local node name
	for name in MPI_Ssend MPI_Send; do
		for node in 0 1 2 3; do
			send "$node" 1 2 $(((node + 1) % 4)) 1024 0 "$name"; recv "$node" 2 4 $(((node + 3) % 4)) 1024
		done >run
		aimsfs cat run events >measured
		aimsfs cat run whatif/cpu=1/events >predicted
		cmp measured predicted
	done
	holds whatif/cpu=1/info deadlocks ''
	shows tune/waits 1 ''
}
check 'cpu=1 changes nothing where each receive is posted just as a send ends' changes_nothing

foreign_calls() {
	{ call 0 0 5 write; call 0 5 7 ponder; send 0 7 8 1 8 0 shout; recv 1 0 9 0 8 0 listen; } >run
	spans cpu=1 9 net=ideal 7 skip=write 4
	shows tune/causes '2 5 6' 'write io 5; ponder other 2'
}
check "a call that is not MPI's is network only if it moves a message" foreign_calls

one_sided() {
	{
		call 0 0 0 MPI_Put win=w1; line 0 0 0 put MPI_Put 1 - 2000 win=w1
		call 0 0 1 MPI_Win_fence win=w1; call 1 0 1 MPI_Win_fence win=w1
	} >run
	spans net=ideal 0 bandwidth=1kB 3 latency=1 3
}
check 'one-sided data costs the call that completes it' one_sided

says_what_it_is() {
	ping_pong >run
	holds whatif/cpu=2/whatif/latency=3/info span 17
	holds whatif/cpu=2/whatif/latency=3/info measured-span 10
	same "$(value prediction <shown)" 'cpu=2 then latency=3'
	value rests-on <shown | grep -q 'latency 1 s, bandwidth 1 kB'
	aims-predict latency=3 <run >predicted
	aimsfs cat run whatif/latency=3/events | cmp - predicted
	same "$(aims-predict -f info latency=3 run | value span)" 18.000000000
}
check 'a prediction says that it is one, stacks, and equals its filter' says_what_it_is

refuses() {
	local settings
	ping_pong >run
	for settings in speed=2 latency latency= latency=-1 latency=2GB latency=nan latency=0x1 bandwidth=0 cpu=0 cpu=inf \
		'cpu=2,' cpu@99999999999=2 net=slow latency=1,latency=2; do
		must_fail 1 'bad setting.*valid are latency=' aimsfs cat run "whatif/$settings/info"
		must_fail 2 'bad setting' aims-predict "$settings" run
	done
	for settings in cpu@7=2 cpu@nowhere=2 cpu@=2 balance=nothing skip=MPI_Send; do
		must_fail 1 "bad setting '$settings'" aims-predict "$settings" run
	done
	must_fail 1 'longer than' aims-predict latency=1e9 run
	must_fail 2 'needs SETTINGS' aims-predict
}
check 'a bad setting is named, with the valid ones' refuses

through_mount() {
	ping_pong | aimsfs pack -o run.aims
	mounted run.aims t
	same "$(value span <t/whatif/latency=3,cpu=2/info)" 17.000000000
	must_fail 1 'No such file' cat t/whatif/speed=2/info
	grep -q "bad setting 'speed=2'.*bandwidth=" t/log
}
check 'in a mount a bad setting is ENOENT, and the log says why' through_mount

finish
