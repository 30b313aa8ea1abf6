#!/bin/bash
# A finding is promised what its own fix brings, and nothing that is lost to another cause.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/paper.sh"
. "$ROOT/t/lib/exchanges.sh"

# Each of 200 steps has 4 ms of work, 2 + 1 ms of small messages, and a reduction of 3 ms.
messages_and_collectives() {
	invent 'for (node = 0; node < 2; node++) {
		line(node, 0, 0, "mark start")
		for (at = 0; at < 2000; at += 10) {
			trade(node, at + 4, 2, 1, 8, "a.c:1")
			meet(node, at + 7, at + 10, "MPI_Allreduce", "a.c:20")
		}
	}'
}

calls_keep_their_cost() {
	messages_and_collectives
	holds whatif/net=ideal/info span 0.8
	holds whatif/net=ideal,except=MPI_Allreduce/info span 1.4
	holds whatif/net=ideal,except=a.c:11,except=a.c:20/info span 1.8
	{
		SITE=a.c:1 send 0 0 1 1
		SITE=a.c:2 recv 1 0 3 0
	} | sort -s -g -k 1,1 >run
	holds whatif/net=ideal,except=a.c:1/info span 1
	holds whatif/net=ideal,except=a.c:2/info span 3
}
check 'net=ideal leaves the calls that it excepts as they were' calls_keep_their_cost

messages_gain_their_own() {
	messages_and_collectives
	aimsfs cat run tune/findings | sort >found
	same "$(columns 1 6 7 <found)" \
		'collectives 0.6 skip=a.c:20; small-messages 0.6 net=ideal,except=MPI_Allreduce'
	aims-diagnose run | tee said | grep -F 'If these calls took no time, the run would take 1.4 s, not 2 s'
	grep -F 'All these fixes together would gain 1.2 s of 2 s' said
	refute grep overlaps said
}
check "small messages are not promised a reduction's cost" messages_gain_their_own

# two_sizes WORK [MORE]: after so many ms of a step, small messages take 2 ms and big ones 5, in calls of the same names.
two_sizes() {
	invent 'for (node = 0; node < 2; node++) {
		line(node, 0, 0, "mark start")
		for (at = 0; at < 2000; at += 10) {
			trade(node, at + '"$1"', 1, 1, 8, "a.c:1")
			trade(node, at + '"$1"' + 2, 3, 2, 1000000, "b.c:2")
			'"${2:-}"'
		}
	}'
}

same_names() {
	two_sizes 3
	shows tune/findings '1 6' 'big-messages 1; small-messages 0.4'
	aims-diagnose run | grep -F 'All these fixes together would gain 1.4 s of 2 s'
}
check 'messages of two sizes are told apart by their sites' same_names

# The same with a reduction of 1 ms, which neither fix of the messages touches.
three_causes() {
	two_sizes 2 'meet(node, at + 9, at + 10, "MPI_Allreduce", "c.c:30")'
	shows tune/findings '1 6' 'big-messages 1; small-messages 0.4; collectives 0.2'
	aims-diagnose run | tee said | grep -F 'All these fixes together would gain 1.6 s of 2 s'
	refute grep overlaps said
}
check 'two fixes of one kind together still leave out what both do' three_causes

# Node 0 prepares for 200 ms, and the others for 40 ms. Then host b takes 2 ms for each of 400 steps, and host a 1 ms.
slow_host_and_serial_start() {
	invent 'for (node = 0; node < 4; node++) {
		line(node, 0, 0, "def node", "", "", "host=" (node < 2 ? "a" : "b"))
		meet(node, node ? 40 : 200, 200, "MPI_Barrier", "a.c:5")
		for (at = 200; at < 1000; at += 2)
			meet(node, at + (node < 2 ? 1 : 2), at + 2, "MPI_Allreduce", "a.c:20")
	}'
}

work_stays_uneven() {
	slow_host_and_serial_start
	holds whatif/balance=all/info span 0.68
	holds whatif/balance=all,except=a.c:5/info span 0.8
	holds whatif/balance=all,except=a.c:20/info span 0.88
	holds whatif/balance=all,except=a.c:5,except=a.c:20/info span 1
}
check 'a balance leaves the work that it excepts where it was' work_stays_uneven

host_gains_its_own() {
	slow_host_and_serial_start
	shows tune/findings '1 6 7' 'slow-host 0.2 balance=all,except=a.c:5; imbalance 0.12 balance=a.c:5'
	aims-diagnose run | grep -F 'All these fixes together would gain 320 ms of 1 s'
}
check 'a slow host is not promised the gain of sharing out serial work' host_gains_its_own

# Node 0 has 3.5 s in main itself, and as much in solve within it. Node 1 has 1.5 s in each.
inner_regions() {
	{
		region 0 3 6.5 solve
		region 0 0 7 main
		region 1 1 2.5 solve
		region 1 0 3 main
	} | sort -s -g -k 1,1 >run
	holds whatif/balance=all/info span 5
	holds whatif/balance=all,except=main/info span 6
}
check 'a region that is excepted does not take those inside it along' inner_regions

# Before the steps node 0 is late by 60 ms and by 30 ms. In 100 steps the nodes are 0.4 ms late by turns.
work_beside_wandering() {
	invent 'for (node = 0; node < 2; node++) {
		line(node, 0, 0, "mark start")
		meet(node, node ? 10 : 70, 70, "MPI_Barrier", "a.c:5")
		meet(node, node ? 80 : 110, 110, "MPI_Barrier", "a.c:6")
		for (step = 0; step < 100; step++)
			meet(node, 110 + 10 * step + (step % 2 == node ? 10 : 9.6), 120 + 10 * step, "MPI_Allreduce", "a.c:20")
	}'
	echo '(defglobal ?*least* = 0.035)' >least.clp
	aims-diagnose -r least.clp run | grep 'With the work spread evenly, .*: 45 ms less'
}
check 'uneven work at several sites is not promised the delays that wander elsewhere' work_beside_wandering

# Node 0 prepares for 600 ms, and node 1 for 200 ms. Then node 1's work grows from 1 ms by 0.1 ms in each of 100 steps.
drift_after_serial_start() {
	invent 'for (node = 0; node < 2; node++) {
		line(node, 0, 0, "mark start")
		meet(node, node ? 200 : 600, at = 600, "MPI_Barrier", "a.c:5")
		for (step = 0; step < 100; at += 1 + step++ / 10)
			meet(node, at + 1 + node * step / 10, at + 1 + step / 10, "MPI_Allreduce", "a.c:20")
	}'
	aimsfs cat run tune/findings | grep '^drift' >found
	same "$(columns 6 7 <found)" '0.2475 balance=all,except=a.c:5'
}
check 'imbalance that grows is not promised an even start-up' drift_after_serial_start

exceptions_follow_their_setting() {
	slow_host_and_serial_start
	holds whatif/balance=all,except=a.c:5,net=ideal,except=a.c:20/info span 0.8
	must_fail 2 'must follow' aims-predict except=a.c:5 run
	must_fail 2 'must follow' aims-predict net=ideal,cpu=2,except=a.c:5 run
	must_fail 1 "no call has the name or site 'a.c:6'" aims-predict net=ideal,except=a.c:6 run
	must_fail 1 "no region has the name 'MPI_Barrier'" aims-predict balance=all,except=MPI_Barrier run
}
check 'an exception belongs to the setting before it, and must name what that changes' exceptions_follow_their_setting

# Node 0 sends at once and then works for 4 s. Node 1 waits for that message, and has 3 s in a call afterwards.
harmful_balance() {
	{
		alive 0 0 1
		SITE=a.c:1 send 0 0 0 1
		SITE=a.c:2 recv 1 0 0 0
		SITE=a.c:3 call 1 0 3 MPI_Pack
		alive 3 1
		alive 4 0
	} | sort -s -g -k 1,1 >run
	holds whatif/balance=all/info span 4
	holds whatif/balance=all,cpu=2/info span 3
}
check 'a balance that would make the run longer is not made, and the other settings still are' harmful_balance

# two_fields FIRST SECOND: node 0's ms of two works, each before an exchange. Node 1 has what they leave of 4 and 6 ms.
two_fields() {
	invent 'for (node = 0; node < 2; node++) {
		line(node, at = 0, 0, "mark start")
		for (step = 0; step < 100; step++)
			for (field = 0; field < 2; field++) {
				own = field ? '"$2"' : '"$1"'
				other = (field ? 6 : 4) - own
				longer = own > other ? own : other
				own = node ? other : own
				trade(node, at + own, 0, longer - own, 8, field ? "b.c:2" : "a.c:1")
				at += longer
			}
	}'
}

# A step takes 3 + 4 ms. Evened one by one, the works take 2 + 3 ms, while their sums are even already.
works_that_cancel() {
	two_fields 3 2
	holds whatif/balance=all/info span 0.7
	holds whatif/balance=a.c:11/info span 0.6
	holds whatif/balance=a.c:11,balance=b.c:21/info span 0.5
	holds whatif/balance=all,balance=a.c:11/info span 0.5
	holds whatif/balance=all,except=b.c:21,balance=a.c:11/info span 0.6
	must_fail 2 'set twice' aims-predict balance=a.c:11,balance=a.c:11 run
	must_fail 2 'set twice' aims-predict balance=all,balance=a.c:11,balance=all run
	aims-diagnose run | tee said | grep -F 'All these fixes together would gain 200 ms of 700 ms'
	refute grep overlaps said
}
check 'several balances each even out their own work, and so do the fixes of two findings' works_that_cancel

works_that_wander() {
	two_fields 'step % 2 ? 3 : 1' 'step % 2 ? 2 : 4'
	shows tune/findings '1 6' 'wandering-imbalance 0.2'
}
check 'work that wanders at two places is evened out at each' works_that_wander

# blocks COUNT: in each of 100 steps node 0 has so many of 8 blocks of 1 ms, and sends after each. Node 1 has the others.
blocks() {
	invent 'for (node = 0; node < 2; node++) {
		line(node, at = 0, 0, "def path", "", "", "routine=solve,path=1")
		for (step = 0; step < 100; step++) {
			own = node ? 8 - ('"$1"') : '"$1"'
			end = at + (own > 4 ? own : 8 - own)
			for (block = 1; block <= own; block++) {
				line(node, at + block - 0.5, 0, "sample solve", "", "a.c:9", "period=1000000,path=1")
				line(node, at + block, 0, "call MPI_Isend", "", "a.c:1")
				line(node, at + block, 0, "send MPI_Isend", 1 - node " 5 8", "a.c:1")
			}
			trade(node, at + own, 0, end - at - own, 8, "b.c:2")
			at = end
		}
	}'
}

# The longer share is 6 or 7 blocks by turns, and 4 once it is even.
counts_that_wander() {
	local count
	for count in 'step % 2 ? 6 : 1' 'step % 4 == 0 ? 6 : step % 4 == 1 ? 7 : step % 4 == 2 ? 2 : 1'; do
		blocks "$count"
		holds info span 0.65
		holds whatif/balance=all/info span 0.4
		shows tune/findings '1 9' 'wandering-imbalance solve'
	done
}
check 'work in a number of pieces that changes is no noise, and is evened out step by step' counts_that_wander

# sends_in_steps SEND REST: each of 50 steps has 40 such sends, after 1 ms of work each, and then the rest.
sends_in_steps() {
	invent 'for (node = 0; node < 2; node++)
		for (at = 0; at < 2000; at += 40) {
			for (block = 1; block <= 40; block++) {
				line(node, at + block, 0, "call '"$1"'", "", "a.c:1")
				line(node, at + block, 0, "send '"$1"'", 1 - node " 5 8", "a.c:1")
			}
			'"$2"'
		}'
	aims-diagnose run | grep -F 'The run has 50 steps of 40 ms'
}

many_blocks() {
	sends_in_steps MPI_Isend 'trade(node, at + 40, 0, 0, 8, "b.c:2")'
}
check 'a loop that only starts messages lies within a step, however often it turns' many_blocks

sends_then_receives() {
	sends_in_steps MPI_Send 'for (block = 1; block <= 40; block++) {
		line(node, at + 40, 0, "call MPI_Recv", "", "a.c:2")
		line(node, at + 40, 0, "recv MPI_Recv", 1 - node " 5 8", "a.c:2")
	}'
}
check 'and so does a loop of sends, beside one of receives' sends_then_receives

# Each of 40 steps is 10 ms of work and then eight broadcasts, with next to no work between them.
beat_among_light_turns() {
	invent 'for (node = 0; node < 2; node++) {
		line(node, 0, 0, "mark start")
		for (at = 0; at < 400; at += 10.004)
			for (turn = 0; turn < 8; turn++) {
				now = at + 10 + int(turn / 2) / 1e3
				meet(node, now, now, "MPI_Bcast", "a.c:1")
			}
	}'
	aims-diagnose run | grep -F 'The run has 40 steps'
}
check 'a step ends where the work is, among calls that follow each other at once' beat_among_light_turns

# rare_pause MORE: each of 400 turns has an exchange and that. Every 20th works first, for 10 ms early on and 8 ms later.
rare_pause() {
	invent 'for (node = 0; node < 2; node++) {
		line(node, at = 0, 0, "mark start")
		for (turn = 0; turn < 400; turn++) {
			at += turn % 20 != 1 ? 0.001 : turn < 70 ? 10 : 8
			trade(node, at, 0, 0, 8, "a.c:1")
			'"$1"'
		}
	}'
	aimsfs cat run tally/steps | grep -cv '^#'
}

light_turns() {
	same "$(rare_pause '')" 20
	same "$(rare_pause 'meet(node, at, at, "MPI_Allreduce", "a.c:5")')" 400
}
check 'light exchanges make one step with their long turn, unless each has a reduction too' light_turns

# Node k of eight works 2 + 2k ms. Its send then lasts until the node above has done with its own, at 16 ms.
graded_work() {
	invent 'for (node = 0; node < 8; node++) {
		line(node, 0, 0, "mark start")
		for (at = 0; at < 800; at += 16) {
			line(node, at + 2 + 2 * node, 14 - 2 * node, "call MPI_Ssend", "", "a.c:1")
			if (node < 7)
				line(node, at + 2 + 2 * node, 0, "send MPI_Ssend", node + 1 " 0 8", "a.c:1")
			line(node, at + 16, 0, "call MPI_Recv", "", "a.c:2")
			if (node)
				line(node, at + 16, 0, "recv MPI_Recv", node - 1 " 0 8", "a.c:2")
			meet(node, at + 16, at + 16, "MPI_Allreduce", "a.c:3")
		}
	}'
	shows tune/findings '1 6' 'imbalance 0.35'
}
check 'work that grows from node to node does not wander' graded_work

# Node 0 greets node 1, and then both send at once, 200 times.
exchange_after_greeting() {
	invent 'line(0, 0, 0, "call MPI_Send", "", "a.c:1"); line(0, 0, 0, "send MPI_Send", "1 9 8", "a.c:1")
		line(1, 0, 0, "call MPI_Recv", "", "a.c:2"); line(1, 0, 0, "recv MPI_Recv", "0 9 8", "a.c:2")
		for (node = 0; node < 2; node++)
			for (at = 0; at < 2000; at += 10)
				trade(node, at + 7, 2, 1, 8, "a.c:1")'
	shows tune/findings 1 small-messages
}
check 'two nodes that trade messages make no round trips, whichever spoke first' exchange_after_greeting

# Each node puts so many values in each of ten steps. Prints whether that is called bulk-synchronous.
one_sided_traffic() {
	invent 'for (node = 0; node < 2; node++)
		for (at = 0; at < 1000; at += 100) {
			for (put = 0; put < '"$1"'; put++) {
				line(node, at + put, 0.5, "call MPI_Put", "", "a.c:1")
				line(node, at + put, 0, "put MPI_Put", 1 - node " - 8", "a.c:1", "win=w")
			}
			meet(node, at + 99, at + 100, "MPI_Barrier", "a.c:5")
		}'
	aims-diagnose run | matching -c bulk-synchronous
}

not_bulk_synchronous() {
	same "$(one_sided_traffic 0) $(one_sided_traffic 50)" '1 0'
}
check 'a program that mostly makes one-sided transfers is not said just to meet in collectives' not_bulk_synchronous

# rooted NAME ROOT OTHERS: what node 0 and the other three give and get, in each of 200 calls that take half the time.
rooted() {
	invent 'for (node = 0; node < 4; node++)
		for (at = 0; at < 2000; at += 10) {
			split(node ? "'"$3"'" : "'"$2"'", size)
			line(node, at, 5, "call '"$1"'", "", "a.c:1")
			line(node, at, 0, "coll '"$1"'", "0 - " size[1], "a.c:1", "in=" size[2])
		}'
	aims-diagnose run | grep -F 'each call it 200 times with 40 bytes'
}

sizes_of_collectives() {
	rooted MPI_Bcast '40 0' '0 40'
	rooted MPI_Scatter '160 40' '0 40'
	rooted MPI_Gather '40 160' '40 0'
}
check "a collective's size is that of one member's data" sizes_of_collectives

# last_tasks FIRST: four workers have ten tasks of 10 ms, and those from FIRST on then one of 120 ms.
last_tasks() {
	invent 'for (task = 0; task <= 11; task++)
		for (worker = 1; worker <= 4; worker++) {
			at = task < 11 ? 10 * task : 220
			if (task == 11 && worker < '"$1"')
				continue
			line(worker, at, 0, "call MPI_Send", "", "w.c:1"); line(worker, at, 0, "send MPI_Send", "0 0 8", "w.c:1")
			line(0, master, at - master, "call MPI_Recv", "", "m.c:1"); line(0, at, 0, "recv MPI_Recv", worker " 0 8", "m.c:1")
			line(0, at, 0, "call MPI_Send", "", "m.c:2"); line(0, at, 0, "send MPI_Send", worker " 0 8", "m.c:2")
			line(worker, at, 0, "call MPI_Recv", "", "w.c:2"); line(worker, at, 0, "recv MPI_Recv", "0 0 8", "w.c:2")
			master = at
		}
		for (node = 0; node <= 4; node++)
			meet(node, node && node < '"$1"' ? 100 : 220, 220, "MPI_Barrier", "a.c:9")'
}

# Dealt out well, one such task adds 30 ms to each worker, and two add 60.
long_last_task() {
	last_tasks 4
	shows tune/findings '1 4 6' 'last-tasks 4 0.09'
	last_tasks 3
	same "$(aimsfs cat run tune/findings | awk 'NR > 1 { printf "%s %.5f", $1, $6 }')" 'last-tasks 0.06000'
}
check 'a long last task is promised the end that all workers would have together' long_last_task

# Two workers get 40 tasks of 10 ms, and then one that they have not ended when the job is killed, 2 s later.
killed_master() {
	invent 'for (task = 0; task <= 40; task++) {
		line(0, 10 * task, 0, "call MPI_Send", "", "m.c:1")
		for (worker = 1; worker <= 2; worker++) {
			line(0, 10 * task, 0, "send MPI_Send", worker " 0 8", "m.c:1")
			line(worker, 10 * task, 0, "call MPI_Recv", "", "w.c:1")
			line(worker, 10 * task, 0, "recv MPI_Recv", "0 0 8", "w.c:1")
			if (task == 40) {
				line(worker, 2400, 0, "def end", "", "", "complete=no")
				continue
			}
			line(worker, 10 * task + 9, 0, "call MPI_Send", "", "w.c:2")
			line(worker, 10 * task + 9, 0, "send MPI_Send", "0 0 8", "w.c:2")
			line(0, 10 * task + 9, 0, "recv MPI_Waitall", worker " 0 8", "m.c:2")
		}
		line(0, 10 * task, task < 40 ? 9 : 2000, "call MPI_Waitall", "", "m.c:2", task < 40 ? "" : "unfinished=1")
	}'
	aims-diagnose run | tee said | grep -F "The master's waiting for its workers is not counted"
	refute grep 'uneven\|saturated' said
}
check 'a master that is killed in a long wait is still meant to wait' killed_master

finish
