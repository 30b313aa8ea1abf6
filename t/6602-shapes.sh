#!/bin/bash
# Uneven and serial work in the shapes that programs really have: the routine, its line and the gain, all on paper.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/sampled.sh"
. "$ROOT/t/lib/stepper.sh"

# gains 'CAUSE NODES ROUTINE' GAIN PROGRAM: of the one finding, to within 5%.
gains() {
	stepper "$3"
	aimsfs cat run tune/diagnosis | tee said
	shows tune/findings '1 4 9' "$1"
	near "$(first tune/findings 6)" "$2" "$(awk "BEGIN { print 0.05 * $2 }")"
}

# Node 0 has 9 ms more in the first stage, and 6 in the second. Half of that is won in each of 40 steps.
two_stages() {
	gains 'imbalance 0 flux' 0.3 'for (i = 0; i < 40; i++) {
		work(0.008, 0.003, "main:1/flux"); work(0.003, 0.001, "main:2/chem"); work(0.003, 0.001, "main:3/limit"); sum("main:4")
		work(0.005, 0.002, "main:5/flux"); work(0.003, 0.001, "main:6/chem"); work(0.002, 0.001, "main:7/limit"); sum("main:8") }'
	grep -E 'With its calls from other lines, it takes 13(\.[0-3])? ms a step there and 5(\.[0-2].?)? ms on node 1' said
}
check 'the same routines in two stages of a step gain in both' two_stages

# Node 0 alone has 5 ms of it in the last 50 of 100 steps.
check 'a routine that is uneven in half of the steps gains in those' gains 'imbalance 0 flux' 0.125 \
	'for (i = 0; i < 100; i++) { work(0.01, 0.01, "main:1/chem"); work(i < 50 ? 0.002 : 0.007, 0.002, "main:2/flux"); sum("main:4") }'

serial_start() {
	gains 'imbalance 0 read_mesh' 0.2 'work(0.4, 0, "main:1/read_mesh"); pass(0, 2, 3); work(0.6, 0.6, "main:4/setup")
		sum("main:5"); for (i = 0; i < 120; i++) { work(0.01, 0.01, "main:6/flux"); sum("main:7") }'
	grep -F 'It takes 400 ms there, with all other nodes idle.' said
	grep -F 'Try: share out the work of read_mesh()' said
}
check 'input that one node reads and hands on gains by being shared' serial_start

# Both compute for 8 ms, but end that at calls of their own. Node 0 then takes 4 ms over the results.
working_master() {
	gains 'imbalance 0 combine' 0.2 'for (i = 0; i < 100; i++) {
		work(0.008, 0.008, "main:1/flux"); pass(1, 2, 3); work(0.004, 0, "main:4/combine"); pass(0, 5, 6) }'
	same "$(first tune/causes 3 9)" 'a.c:5 combine'
}
check 'a master that works too is not blamed for that work' working_master

# In every tenth step, node 0 takes 20 ms before a message that the next step needs.
rare_output() {
	stepper 'for (i = 0; i < 100; i++) {
		work(0.008, 0.008, "main:1/flux"); sum("main:2"); if (i % 10 == 5) { work(0.02, 0, "main:3/dump"); pass(0, 4, 5) } }'
	near "$(span whatif/balance=dump)" 0.9 0.005
}
check "output in some steps is not taken for the next step's work of the others" rare_output

own_lines() {
	gains 'imbalance 0 main' 0.2 'for (i = 0; i < 100; i++) {
		work(0.012, 0.012, "main:1/flux"); work(0.004, 0, "main", 2); sum("main:3") }'
	grep -F 'in main() at a.c:2.' said
	gains 'imbalance 0 advance' 0.2 'for (i = 0; i < 100; i++) {
		work(0.008, 0.008, "main:1/advance", 20); work(0.004, 0, "main:1/advance", 30); sum("main:3") }'
	grep -F 'in advance() at a.c:30, called from main() at a.c:1.' said
}
check 'the line that is named is the uneven one, also in main' own_lines

long_first_stretch() {
	gains 'imbalance 0 flux' 0.15 'work(0.5, 0.5, "main:1/setup"); for (i = 0; i < 10; i++) {
		work(i ? 0.05 : 0.051, 0.02, "main:2/flux"); work(0.06, 0.06, "main:3/chem"); sum("main:4") }'
	same "$(first tune/findings 10)" 1
	refute grep 'outside the steps' said
}
check 'a loss in the steps lies there, though start-up ends at the same call' long_first_stretch

# The nodes take turns to have 9 ms more in limit(). All the calls have the site of halo().
check "the gaps between an exchange's calls are no short steps" gains 'wandering-imbalance 0-1 limit' 0.45 \
	'for (i = 0; i < 100; i++) {
		for (side = 0; side < 4; side++) meet("MPI_Sendrecv", "main:1/halo:" 10 + side)
		work(0.02, 0.02, "main:2/flux"); work(i % 2 ? 0.01 : 0.001, i % 2 ? 0.001 : 0.01, "main:3/limit") }'

# Node 1 starts its 6 ms of flux() only when node 0 has done its own. They end that at different calls.
chain() {
	gains 'serialized 0-1 flux' 0.6 'for (i = 0; i < 100; i++) {
		work(0.006, 0, "main:2/flux"); pass(0, 3, 1); work(0, 0.006, "main:2/flux"); work(0.004, 0.004, "main:4/chem"); sum("main:5") }'
	stepper 'for (i = 0; i < 100; i++) { halo("main:7"); work(0.01, 0.01, "main:8/flux")
		work(0.006, 0, "main:2/dump"); pass(0, 3, 1); work(0, 0.006, "main:2/dump"); meet("MPI_Barrier", "main:5") }'
	shows tune/findings '1 9' 'serialized dump'
	near "$(first tune/findings 6)" 0.6 0.03
}
check 'work that nodes do one after the other is not called uneven' chain

# After 40 ms of flux(), each node in turn takes 20 ms, with a barrier after each turn.
TURNS='for (i = 0; i < 20; i++) {
	work(0.04, 0.04, "main:1/flux")
	for (k = 0; k < 2; k++) { for (piece = 0; piece < 4; piece++) { work(k ? 0 : 0.005, k ? 0.005 : 0, "main:2/dump"); WRITE }
		meet("MPI_Barrier", "main:3") } }'
turns() {
	gains 'serialized 0-1 dump' 0.4 "${TURNS/WRITE/}"
	grep -F 'work that the nodes do in turn, in dump()' said
	gains 'serialized 0-1 dump' 0.4 \
		"${TURNS/WRITE/line(now + ahead[k], 0.000001, k, \"call\", \"write\", \"-\", \"-\", \"-\", \"-\", \"a.c:9\", \"-\"); ahead[k] += 0.000001}"
}
check 'output in turn is found between the barriers, also where writes cut it into pieces' turns

# Node 0 has 5 times 60 ms more, in one step of 20.
rare_but_sure() {
	gains 'imbalance 0 dump' 0.15 'for (i = 0; i < 100; i++) {
		work(0.01, 0.01, "main:1/flux"); if (i % 20 == 10) work(0.06, 0, "main:2/dump"); sum("main:3") }'
	near "$(first tune/findings 12)" 0.15 0.015
}
check 'a gain that comes on a beat is not taken for chance' rare_but_sure

# Two steps have 400 ms of output, and eight others are disturbed for 3 ms.
few_and_far() {
	stepper 'for (i = 0; i < 1500; i++) { t = i % 173 == 100 && i < 1400 ? 0.005 : 0.002; work(t, t, "main:1/flux")
		if (i == 450 || i == 1100) work(0.4, 0.4, "main:2/dump"); sum("main:3") }'
	says '2 steps each take 402 ms, where the others take 2.01 ms, in dump'
}
check 'a few very slow steps are not averaged with some that were disturbed' few_and_far

two_sweeps() {
	stepper 'for (i = 0; i < 20; i++) {
		for (k = 0; k < 8; k++) { work(0.002, 0.002, "main:1/lower"); halo("main:2") }
		for (k = 0; k < 8; k++) { work(0.002, 0.002, "main:3/upper"); halo("main:4") }
		work(0.02, 0.02, "main:5/rhs"); halo("main:6") }'
	says 'The run has 20 steps'
	shows tune/findings 1 ''
}
check 'two sweeps of many turns are one step' two_sweeps

# Four stages take 3, 3, 9 and 3 ms for each of 200 pieces, and each has calls of its own.
one_slow_stage() {
	awk "$(cat "$ROOT/t/fixtures/invent.awk")"' BEGIN {
		for (piece = 0; piece < 200; piece++)
			for (node = 0; node < 4; node++) {
				if (!piece) line(0, 0, node, "mark", "start", "-", "-", "-", "-", "-", "-")
				if (node) {
					got = free[node] > free[node - 1] ? free[node] : free[node - 1]
					line(free[node], got - free[node], node, "call", "MPI_Recv", "-", "-", "-", "world", "r.c:" node, "-")
					line(free[node] = got, 0, node, "recv", "MPI_Recv", node - 1, 0, 8, "world", "r.c:" node, "-")
				}
				free[node] += node == 2 ? 0.009 : 0.003
				if (node == 3) continue
				line(free[node], 0, node, "call", "MPI_Send", "-", "-", "-", "world", "s.c:" node, "-")
				line(free[node], 0, node, "send", "MPI_Send", node + 1, 0, 8, "world", "s.c:" node, "-")
			}
		for (node = 0; node < 4; node++) line(free[node], free[3] - free[node], node, "call", "MPI_Finalize", "-", "-", "-", "-", "a.c:9", "-")
	}' | sort -s -g -k 1,1 >run
	shows tune/findings '1 4' 'slow-stage 2'
}
check 'the stages of a pipeline are not called equal beside a slow one' one_slow_stage

# In a ring of 40, node 0 takes 20 ms a step and the others 10. That delay reaches one more node in each step.
spreading_delay() {
	awk "$(cat "$ROOT/t/fixtures/invent.awk")"' BEGIN {
		for (turn = 0; turn < 40; turn++) {
			for (node = 0; node < 40; node++) {
				if (!turn) line(0, 0, node, "mark", "start", "-", "-", "-", "-", "-", "-")
				sent[node] = free[node] + (node ? 0.01 : 0.02)
			}
			for (node = 0; node < 40; node++) {
				from = (node + 39) % 40
				free[node] = (sent[node] > sent[from] ? sent[node] : sent[from]) + 1e-6
				line(sent[node], free[node] - sent[node], node, "call", "MPI_Sendrecv", "-", "-", "-", "world", "a.c:1", "-")
				line(sent[node], 0, node, "send", "MPI_Sendrecv", (node + 1) % 40, 0, 8, "world", "a.c:1", "-")
				line(free[node], 0, node, "recv", "MPI_Sendrecv", from, 0, 8, "world", "a.c:1", "-")
			}
		}
	}' | sort -s -g -k 1,1 >run
	shows tune/findings '1 4' 'imbalance 0'
}
check 'a delay that spreads from one node is no drift' spreading_delay

# Node 0 has 100 frames of 10 ms, and node 1 has 40. Each ends with a call that involves no other node.
more_turns() {
	stepper 'for (i = 0; i < 100; i++) { work(0.01, i < 40 ? 0.01 : 0, "main:1/frame")
		for (node = 0; node < 1 + (i < 40); node++) line(now + ahead[node], 0, node, "call", "MPI_Wtick", "-", "-", "-", "-", "a.c:2", "-") }'
	says 'It takes 1 s in all there and 400 ms on node 1'
}
check 'a node with more pieces of work is not said to take longer for each' more_turns

# Node 0 has twice the cells, so it has 6 + 4 + 2 ms more in each of 50 steps.
larger_domain() {
	gains 'imbalance 0 flux' 0.3 'for (i = 0; i < 50; i++) {
		work(0.007, 0.0035, "main:1/flux"); work(0.005, 0.0025, "main:7/grad"); sum("main:2")
		work(0.008, 0.004, "main:3/chem"); sum("main:4")
		work(0.004, 0.002, "main:5/limit"); sum("main:6") }'
	grep -F 'The rest of the work is as uneven, and makes 50% of this loss.' said
}
check 'a node with more of everything has one fault, with the whole gain' larger_domain

# Node 0 alone computes for 8 or 14 ms, by turns, while node 1 waits.
varying_serial() {
	gains 'imbalance 0 force' 0.55 'for (i = 0; i < 100; i++) { work(i % 2 ? 0.008 : 0.014, 0, "main:1/force"); pass(0, 2, 3); pass(1, 4, 5) }'
	grep -F 'It takes 11 ms a step there, with all other nodes idle.' said
}
check 'serial work that varies has its mean time' varying_serial

late_check() {
	stepper 'for (i = 0; i < 100; i++) { halo("main:1"); work(0.01, 0.01, "main:2/flux"); if (i % 10 == 9) sum("main:3") }'
	says 'The run has 100 steps of 10 ms'
	aimsfs cat run tally/steps | awk 'NR > 1 && ($4 < 0.0099 || $4 > 0.0102) { print; bad = 1 } END { exit bad }'
}
check 'a call that some steps make after their work moves no work between steps' late_check

# Start-up differs by more than any step does, but the steps lose 50 times 4 ms.
wrapped_loop() {
	stepper 'work(0.31, 0.3, "main:1/setup"); for (i = 0; i < 50; i++) {
		work(0.01, 0.006, "main:2/flux"); meet("MPI_Sendrecv", "main:3/halo:10") }'
	says 'It takes (10|9\.9.?|10\..) ms a step there'
	refute grep 'outside the steps' said
}
check "a wrapper's caller is known to lie in the steps" wrapped_loop

slow_packing() {
	stepper 'for (i = 0; i < 100; i++) {
		for (side = 0; side < 3; side++) { work(0.0003, 0.0003, "main:1/pack"); halo("main:2") } work(0.012, 0.012, "main:3/flux") }'
	says 'The run has 100 steps'
	stepper 'for (i = 0; i < 300; i++) { work(0.002, 0.002, "main:1/flux"); if (i % 3 == 0) work(0.01, 0.01, "main:2/chem"); sum("main:3") }'
	aimsfs cat run tune/diagnosis | refute grep 'in every 6'
}
check 'slow packing for three neighbours makes no steps, and every third step is not every sixth' slow_packing

# serving SLOW: nodes 1-7 compute for 10 ms a step and meet their neighbours. In every tenth they send to node 0, which
# takes SLOW ms for each, and then answers it.
serving() {
	awk -v slow="$1" "$(cat "$ROOT/t/fixtures/invent.awk")"'
		function end(kind, node, from, until, peer, site) {
			line(from, until - from, node, "call", kind == "send" ? "MPI_Send" : "MPI_Recv", "-", "-", "-", "world", site, "-")
			line(kind == "send" ? from : until, 0, node, kind, kind == "send" ? "MPI_Send" : "MPI_Recv", peer, 0, 8, "world", site, "-")
		}
		BEGIN {
			for (node = 0; node < 8; node++) line(0, 0, node, "mark", "start", "-", "-", "-", "-", "-", "-")
			for (turn = 1; turn <= 50; turn++) {
				now += 0.01
				for (node = 1; node < 8; node++) {
					end("send", node, now, now, node % 7 + 1, "a.c:1")
					end("recv", node, now, now, (node + 5) % 7 + 1, "a.c:2")
					if (turn % 10) continue
					end("send", node, now, now, 0, "a.c:3")
					end("recv", 0, free, now + (node - 1) * slow / 1000 + 1e-6, node, "b.c:1")
					free = now + node * slow / 1000
					end("send", 0, free, free, node, "b.c:2")
					end("recv", node, now, free, 0, "a.c:4")
					back[node] = free
				}
				for (node = 1; turn % 10 == 0 && node < 8; node++) {
					line(back[node], free - back[node], node, "call", "MPI_Barrier", "-", "-", "-", "c1", "a.c:5", "-")
					line(back[node], 0, node, "coll", "MPI_Barrier", "-", "-", 0, "c1", "a.c:5", "-")
				}
				now = turn % 10 ? now : free
			}
		}' | sort -s -g -k 1,1 >run
}

# The slow server takes 5 times 7 times 8 ms, half of which is won.
servers() {
	serving 0.1
	says 'Node 0 serves the others, and its waiting for them is not counted as a loss'
	shows tune/findings 1 ''
	serving 8
	same "$(first tune/causes 1 3)" '0 b.c:2'
	near "$(aimsfs cat run tune/findings | awk '$1 == "saturated-master" && $4 == 0 { print $6 }')" 0.14 0.005
}
check 'a node that is set aside to serve is meant to wait, and is blamed only for its own work' servers

# Both compute for 10 ms. Node 0 then takes in 4 results at one site, at 2 ms each, and answers.
check "a loop that collects results is not a part of the work before it" gains 'imbalance 0 unpack' 0.3 \
	'for (i = 0; i < 100; i++) { work(0.01, 0.01, "main:1/flux"); halo("main:7"); work(0.01, 0.01, "main:8/chem")
		for (k = 0; k < 4; k++) { if (k) work(0.002, 0, "main:4/unpack"); pass(1, 2, 3) }
		pass(0, 5, 6) }'

# The fronts of a factorization take from 1 to 128 ms. Node 0 is late by half of that, and by 1 s in start-up.
factorization() {
	stepper 'work(1.1, 0.1, "main:1/order"); meet("MPI_Bcast", "main:2"); split("4 128 1 32 2 64 8 16", ms)
		for (i = 1; i <= 8; i++) { work(ms[i] / 1000, ms[i] / 2000, "main:3/front"); sum("main:5") }'
	same "$(first tune/findings 9)" order
	aimsfs cat run tune/diagnosis | refute grep 'A longer run'
}
check 'steps of all lengths are no short trial' factorization

# Each node is in the kernel for 0.4 s, and zero() has that long.
page_faults() {
	stepper 'work(0.6, 0.6, "main:1/fill"); faults = 500; work(0.4, 0.4, "main:2/zero"); sum("main:3")'
	{ aimsfs cat run events && printf '1.01 0 %d 0 def end - - - - - user=600000000,system=400000000\n' 0 1; } >used
	mv used run
	says 'is lost to system time on nodes 0 and 1, in zero\(\), called from main\(\) at a.c:2'
	grep -F 'That routine makes 400,000 page faults.' said
}
check 'system time names the routine that makes the page faults' page_faults

unnamed_callers() {
	stepper 'for (i = 0; i < 50; i++) { work(0.01, 0.01, "main:1/lib.so+0x10/lib.so+0x20/kernel"); sum("main:3") }'
	says 'The hottest function is kernel\(\), under main\(\) at a.c:1, with'
}
check 'callers that have only an address are passed over' unnamed_callers

# The calls change at step 50, and nothing else does.
like_phases() {
	stepper 'for (i = 0; i < 100; i++) { work(0.01, 0.01, "main:1/flux"); sum("main:3"); if (i >= 50) sum("main:4") }'
	says '^The run has 100 steps of 10 ms on average, in 2 phases \(see tune/phases\)\.$'
}
check 'phases that look alike are not listed' like_phases

# A node waits for 7% of the run, which is too little to tell from noise.
chance() {
	stepper 'for (i = 0; i < 100; i++) { t = i % 4 ? 0.02 : 0.033; work(i % 8 ? t : 0.02, i % 8 ? 0.02 : t, "main:1/flux"); sum("main:3") }'
	says 'the greatest loss, of 7\.0%, may be chance'
}
check 'a loss that is left to chance is not denied' chance

finish
