#!/bin/bash
# What the diagnosis says of a step and of the gain, where nodes differ in their calls or in their steps.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/paper.sh"

invent() {
	awk "$(cat "$ROOT/t/fixtures/invent.awk" "$ROOT/t/fixtures/chain.awk") BEGIN { $1 }" >run
}

says() {
	aims-diagnose run >said
	cat said
	for phrase; do
		grep -qF "$phrase" said
	done
}

# Node 0 ends its work at line 12, and the others at line 10. Evened, a step takes (10 + 3 * 2) / 4 ms.
edge_is_slow() {
	invent 'chain(4, 0, 1, 0.010, 0, 0.002)'
	says 'uneven work on node 0' 'It computes 10 ms a step where the others take 2 ms.' 'would take 160 ms, not 400 ms'
	shows tune/findings '1 4 5' 'imbalance 0 row.c:12'
	holds whatif/balance=row.c:10/info span 0.16
	holds whatif/cpu@row.c:12=2/info span 0.2
}
check 'the work of an edge node is compared with the same work on the others' edge_is_slow

middle_is_slow() {
	invent 'chain(4, 2, 1, 0.010, 0, 0.002)'
	says 'uneven work on node 2' 'It computes 10 ms a step where the others take 2 ms.' 'would take 160 ms, not 400 ms'
}
check 'and the edge nodes take their share of a slow middle node' middle_is_slow

no_call_in_common() {
	invent 'chain(2, 1, 1, 0.010, 0, 0.002)'
	says 'It computes for 400 ms in all, where the others average 80 ms.' 'would take 240 ms, not 400 ms'
}
check 'nodes with no call in common are compared by all their computing' no_call_in_common

# Every fifth step takes 42 ms on node 1 and is evened to 12 ms. The other 32 take 2 ms, before and after.
some_steps_are_slow() {
	invent 'chain(4, 1, 5, 0.042, 0.002, 0.002)'
	says 'It computes 10 ms a step where the others take 2 ms.' 'would take 160 ms, not 400 ms'
}
check 'a node that is late in only some steps has those evened, though no collective marks them' some_steps_are_slow

idles_in_most_steps() {
	invent 'chain(4, 1, 5, 0.050, 0.000005, 0.002)'
	says 'It computes 10 ms a step where the others take 2 ms.'
}
check 'a step in which the culprit has next to nothing to do is a step' idles_in_most_steps

# Node 0 works 2 s before each of ten sends. Node 1 only receives, and its one longer stretch comes at its end.
# Nine steps take 1.001 s and the last 1.051 s, after which node 1 has 100/102 of that step's share left.
idle_receiver() {
	local step
	{
		alive 0 0 1
		for step in 1 2 3 4 5 6 7 8 9 10; do
			SITE=a.c:2 send 0 $((2 * step)) $((2 * step)) 1
			SITE=a.c:3 recv 1 $((2 * step - 2)).002 $((2 * step)) 0
		done
		SITE=a.c:4 call 1 20.1 20.1 MPI_Type_free
	} >run
	holds whatif/balance=all/info span 11.090392157
}
check 'a node with next to no work gets its share step by step, and not where it spent most' idle_receiver

# Both nodes work 8 s, up to different calls. Then node 0 works 3 s and node 1 1 s, up to one barrier.
blames_the_difference() {
	{
		SITE=a.c:1 call 0 0 0 MPI_Init && SITE=a.c:1 call 1 0 0 MPI_Init
		SITE=a.c:2 call 0 8 8 MPI_Type_commit && SITE=a.c:3 call 1 8 8 MPI_Type_free
		SITE=a.c:4 coll 0 11 11 MPI_Barrier && SITE=a.c:4 coll 1 9 11 MPI_Barrier
	} >run
	shows tune/causes '1 3 6' '0 a.c:4 2'
}
check 'equal work that ends at different calls causes no wait' blames_the_difference

# Node 0 has slack, in which it loses 3 s in a call. Evened, it would work 3 s and lose them on top: 6 s.
never_longer() {
	{
		alive 0 0 1
		SITE=a.c:2 call 0 1 4 MPI_Type_commit && SITE=a.c:2 call 1 5 5 MPI_Type_commit
		coll 0 4 5 MPI_Barrier && coll 1 5 5 MPI_Barrier
	} >run
	holds whatif/balance=all/info span 5
	holds whatif/balance=all,cpu@1=0.5/info span 6
}
check 'a run with its work evened is never predicted to be longer' never_longer

# Node 0 waits 6 s for node 1, but node 2 computes alone for longer than both.
names_the_pace() {
	{
		region 0 0 1 fill && region 1 0 7 fill && region 2 0 9 solve
		recv 0 1 7 1 && send 1 7 7 0
	} >run
	says 'the run would hardly be shorter. Its pace would then be set by computing in solve() on node 2.'
	{
		line 9 0 0 def node - - - host=a,cores=1
		line 9 0 1 def node - - - host=a,cores=1
		line 9 0 1 def end - - - user=1,runqueue=4000000000
	} >>run
	says 'Its pace would then be set by the want of cores.'
}
check 'where the gain is small, it says what sets the pace' names_the_pace

long_name() {
	local name='Model<Thermo<Gas<specie>,enthalpy>,Transport<Thermo<Gas<specie>,enthalpy>>>::derivatives'
	{ region 0 0 1 "$name" && region 1 0 7 "$name" && recv 0 1 7 1 && send 1 7 7 0; } | sed 's/ Model[^ ]*\.c:1 / a.c:1 /' >run
	says 'in Model<...>::derivatives()'
	refute grep -F Thermo said
	shows tune/findings 9 "$name"
	echo '(defrule show (run) => (printout t "[" (human-routine "") "]" crlf))' >own.clp
	aims-diagnose -r own.clp run | grep -xF '[-]' # as for any name that is missing
}
check 'a sentence leaves the arguments of a long template out, and the table keeps them' long_name

# probed COST: one routine of four takes 70% of the run, and each of the eight probes costs so many nanoseconds.
probed() {
	line 0 0 0 def probe - - - "region=$1"
	region 0 0 7 hot && region 0 7 8 a && region 0 8 9 b && region 0 9 10 c
}

hot_from_probes() {
	probed 1000 >run
	shows tune/findings 1 hot-routine
	probed 500000000 >run
	shows tune/findings 1 ''
}
check 'no routine is called hot in a run that is much slowed by its probes' hot_from_probes

# usage ATTRS: one node that computes for 10 s.
usage() {
	{ region 0 0 10 solve && line 10 0 0 def end - - - "$1"; } >run
}

other_threads_system_time() {
	usage user=10000000000,system=7000000000,own-user=10000000000,own-system=0
	shows tune/findings 1 ''
	usage user=10000000000,system=7000000000
	shows tune/findings 1 ''
	usage user=5000000000,system=5000000000,own-user=5000000000,own-system=5000000000
	shows tune/findings '1 3 6' 'system-time 5 5'
	usage user=13000000000,system=7000000000,own-user=3000000000,own-system=7000000000
	shows tune/findings '1 3 6' 'system-time 7 -'
}
check "other threads' system time is not charged to the one that calls MPI" other_threads_system_time

one_tick() {
	{ region 0 0 0.02 solve && line 0.02 0 0 def end - - - user=10000000,system=10000000; } >run
	shows tune/findings 1 ''
}
check "one tick of the kernel's is no system time" one_tick

finish
