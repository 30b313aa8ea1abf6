#!/bin/bash
# The diagnosis of invented runs, whose figures are worked out on paper.
. "$(dirname "$0")/lib/harness.sh"

invent() {
	awk "$(cat "$ROOT/t/fixtures/invent.awk") BEGIN { $1 }"
}

finding() {
	aims-diagnose -f findings "${@:2}" | awk "NR == 2 { print $1 }"
}

# Each of ten steps takes 100 ms, of which three nodes wait 80. Spread evenly, a step takes 40 ms.
invent 'grid(4, 2, 2, 0.1, 0.02)' >uneven
invent 'grid(4, 2, 2, 0.1, 0.099)' >even

# shellcheck disable=SC2016
CULPRIT='$1, $4, $5' FIGURES='$2, $3, $6' VIEW='$8' WHATIF='$7'

has_paper_figures() {
	same "$(finding "$CULPRIT" uneven)" 'imbalance 2 grid.c:88'
	same "$(finding "$FIGURES" uneven)" '60.00 2.400000000 0.600000000'
	aims-diagnose uneven | tee said
	grep -qF '1. 60% of the run (600 ms a node) is lost to uneven work on node 2, in smooth() at grid.c:88.' said
	grep -qF 'It computes 100 ms a step where the others take 20 ms. Nodes 0, 1 and 3 wait in MPI_Allreduce at grid.c:120.' said
	grep -qF 'the run would take 400 ms, not 1 s: 600 ms less.' said
	refute grep -qi 'healthy' said
}

points_to_files() {
	aimsfs cat uneven "$(finding "$VIEW" uneven)/profile" | grep smooth
	same "$(aimsfs cat uneven "whatif/$(finding "$WHATIF" uneven)/info" | value span)" 0.400000000
}

equals_files() {
	local file
	aimsfs pack -o uneven.aims uneven
	for file in diagnosis findings facts; do
		aimsfs cat uneven.aims events | aims-diagnose -f "$file" | cmp - <(aimsfs cat uneven.aims "tune/$file")
	done
	same "$(aimsfs cat uneven.aims tune/findings.json | jq -r '.[0].site')" grid.c:88
}

is_healthy() {
	aims-diagnose even | sed -n 1p | grep '^The run is healthy: 99% of the time goes to computing'
	same "$(finding "$CULPRIT" even)" ''
	echo '(defrule fails (declare (salience 9999)) ?run <- (run (exit-status "0")) => (modify ?run (exit-status "3")))' >fails.clp
	aims-diagnose -r fails.clp even | xargs -d '\n' | grep "^The job's exit status is 3, .* Up to that end, 99% of the time goes to"
	aims-diagnose -r fails.clp uneven.aims | xargs -d '\n' | grep "^The job's exit status is 3, .* 1\. .* lost to uneven work"
}

ranks_by_loss() {
	invent 'w[0] = w[1] = w[2] = 1; w[3] = 2; t = step(0, 4, w, "small"); w[3] = 1; w[1] = 4; step(t, 4, w, "large")' >two
	same "$(aims-diagnose -f findings two | awk 'NR > 1 { printf "%s %g, ", $4, $3 }')" '1 9, 3 3, '
}

tells_of_few_cores() {
	invent 'for (n = 0; n < 4; n++) define(0, n, "node", "host=a,cores=" 2)' | cat - uneven >crowded
	aims-diagnose crowded | sed -n 1p | grep 'Host a is oversubscribed: 4 nodes share 2 cores'
	same "$(finding "$CULPRIT" crowded)" 'imbalance 2 grid.c:88'
	sed s/cores=2/cores=4/ crowded | aims-diagnose >said
	refute grep -q oversubscribed said
}

blames_host() {
	invent 'for (n = 0; n < 8; n++) define(0, n, "node", "host=h" int(n / 2)); grid(8, 4, 5, 0.1, 0.06)' >hosts
	same "$(finding "$CULPRIT" hosts)" 'slow-host 4-5 grid.c:88'
	aims-diagnose hosts | grep 'slow host, h2,'
}

stuck() {
	printf '1 %s %s 0 call %s %s - - world %s unfinished=1\n' "${5:-4}" "$1" "$2" "$3" "$4"
}

finds_cycle_through_collective() {
	{
		stuck 0 MPI_Barrier - a.c:1
		stuck 1 MPI_Barrier - a.c:1
		echo '0.5 0 2 0 call MPI_Irecv - - - world a.c:2 -'
		echo '0.5 0 2 0 post MPI_Irecv 1 7 8 world a.c:2 req=1'
		stuck 2 MPI_Wait - a.c:3
	} >hung
	aims-diagnose hung | sed -n 1p | tee said
	grep -qF 'Node 1 waits for node 2 in MPI_Barrier at a.c:1; node 2 waits for node 1 (tag 7) in MPI_Wait at a.c:3.' said
	same "$(finding "$CULPRIT" hung)" 'deadlock 1-2 a.c:1'
	aims-diagnose hung | grep 'Try: check that all nodes reach the same collectives'
}

follows_chain_to_dead_node() {
	{
		stuck 0 MPI_Recv 1 a.c:1
		stuck 1 MPI_Recv 2 a.c:1
		echo '0.5 0.1 2 0 call MPI_Comm_rank - - - world a.c:9 -'
		echo '0.6 0 2 0 def end - - - - - complete=no'
		echo '0.7 0 3 0 def end - - - - - complete=no'
	} >dead
	aims-diagnose dead | sed -n 1p | grep '^Node 2 died.*leaving MPI_Comm_rank at a.c:9, at 600 ms'
	same "$(finding "$CULPRIT" dead)" 'died 2 a.c:9'
}

explains_other_hangs() {
	{
		stuck 0 MPI_Recv 1 a.c:1
		echo '0.5 0.1 1 0 call MPI_Finalize - - - - a.c:9 -'
	} >left
	same "$(finding "$CULPRIT" left)" 'left-early 1 a.c:9'
	{ stuck 0 MPI_Recv - a.c:1 && stuck 1 MPI_Recv - a.c:1; } >starved
	same "$(finding "$CULPRIT" starved)" 'hang 0-1 a.c:1'
}

# ends NODE TIME ATTRS
ends() {
	echo "$2 0 $1 0 def end - - - - - $3"
}

tells_exits() {
	{
		stuck 0 MPI_Finalize - a.c:9
		echo '1 0.1 1 0 call MPI_Finalize - - - - a.c:9 -'
	} >finalizing
	aims-diagnose finalizing | tee said | sed -n 1p | grep '^Node 0 was killed after 4 s in MPI_Finalize, when all others had finished'
	refute grep -E 'hung|^1\.' said
	{
		stuck 0 MPI_Recv 1 a.c:1
		echo '0.5 0.1 1 0 call MPI_Comm_rank - - - - a.c:2 -'
		ends 1 0.7 complete=no,user=1000,system=0
	} >exited
	aims-diagnose exited | sed -n 1p | grep '^Node 1 exited at 700 ms, without finalizing'
	same "$(finding "$CULPRIT" exited)" 'died 1 a.c:2'
}

blames_abort() {
	{ stuck 0 MPI_Recv 1 a.c:1 && echo '4.5 0.5 1 0 call MPI_Abort - - - - a.c:9 unfinished=1'; } >aborted
	aims-diagnose aborted | sed -n 1p | grep '^Node 1 aborted the run, with MPI_Abort at a.c:9, at 4.5 s. Node 0 was left'
	same "$(finding "$CULPRIT, \$3" aborted)" 'aborted 1 a.c:9 4.000000000'
}

# The run's own waits last 80 ms. It is killed while node 0 has waited for so long.
killed_after() {
	cat uneven
	stuck 0 "$2" 2 a.c:1 "$1"
	[ "$2" = MPI_Recv ] || stuck 2 "$2" 0 a.c:1 "$1"
	ends 2 "$(awk "BEGIN { print 1 + $1 }")" complete=no
}

tells_time_limit_from_hang() {
	killed_after 0.15 MPI_Recv >ended
	aims-diagnose ended | sed -n 1p | grep '^Node 2 died, or was still at work.*No wait was unusually long'
	same "$(finding "$CULPRIT" ended)" 'imbalance 2 grid.c:88'
	same "$(killed_after 0.2 MPI_Recv | finding "$CULPRIT")" 'died 2 grid.c:120'
	killed_after 0.05 MPI_Sendrecv >ended
	aims-diagnose ended | sed -n 1p | grep 'only 50 ms of this.*no deadlock'
	same "$(finding "$CULPRIT" ended)" 'imbalance 2 grid.c:88'
	same "$(killed_after 0.2 MPI_Sendrecv | finding "$CULPRIT")" 'deadlock 0,2 a.c:1'
}

# Node 0 has posted the receive for the send that node 1 is in, or one with the tag TAG.
crossing() {
	echo "0.5 0 0 0 post MPI_Irecv 1 $1 - world a.c:1 req=1"
	echo '1 4 0 0 call MPI_Wait 1 '"$1"' - - a.c:2 awaits=1,first=1,last=1,unfinished=1'
	echo '1 4 1 0 call MPI_Send 0 7 - world a.c:3 unfinished=1'
	echo '1 0 1 0 send MPI_Send 0 7 1000000 world a.c:3 -'
}

tells_exchange_from_deadlock() {
	crossing 7 >crossed
	aims-diagnose crossed | sed -n 1p | grep '^The run was killed while messages were under way.* in MPI_Wait at a.c:2 for 4 s'
	refute grep -E '^deadlock|^hang' <(aimsfs cat crossed tune/findings)
	same "$(crossing 8 | finding "$CULPRIT")" 'deadlock 0-1 a.c:2'
	{ stuck 3 MPI_Recv 0 a.c:5 && printf '4.95 0.05 %s 0 call MPI_Recv %s 7 - world a.c:1 unfinished=1\n' 0 1 1 0; } >brief
	aims-diagnose brief | sed -n 1p | grep 'only 50 ms of this.*no deadlock'
}

# Each node tests from 1 to 5 s for a message from the other.
counts_polling_in_deadlock() {
	local node
	for node in 0 1; do
		echo "0 0 $node 0 post MPI_Irecv $((1 - node)) 7 8 world a.c:2 req=1"
		printf "%s 0 $node 0 call MPI_Test - - - - a.c:3 -\n" 1 3 5
		ends "$node" 5 complete=no
	done >polled
	same "$(finding "$CULPRIT, \$3" polled)" 'deadlock 0-1 a.c:3 8.000000000'
	refute grep 'under way' <(aims-diagnose polled)
}

# ending CALL PEER: of a master, at 5 s. Its worker has waited since 1 s.
ending() {
	echo '0 0 0 0 call pvm_mytid - - - - m.c:1 -'
	echo "5 0 0 0 call $1 $2 - - - m.c:9 -"
	stuck 1 pvm_recv - w.c:1
}

accepts_dismissal() {
	ending pvm_kill 1 | aims-diagnose | tee said
	grep -qx 'The program itself ended node 1: node 0 called pvm_kill at m.c:9.' said
	refute grep -E 'killed|^1\.' said
	ending pvm_halt - | aims-diagnose | grep 'itself ended node 1: node 0 called pvm_halt'
	{ ending pvm_kill 1 && stuck 2 pvm_recv 0 w.c:1; } >forgotten
	same "$(finding "$CULPRIT" forgotten)" 'left-early 0 m.c:9'
	{ ending pvm_sendsig 1 && ends 1 9 complete=no; } >survived
	same "$(finding "$CULPRIT" survived)" 'hang 1 w.c:1'
}

# Each node lived 10 s, and queued for 2 s of them. The trace has the first second.
knows_that_recording_stopped() {
	local node
	for node in 0 1 2 3; do
		ends "$node" 1 complete=no,user=1000000000,system=7000000000,runqueue=2000000000
	done | cat uneven - >short
	aims-diagnose short | tee said
	sed -n 1p said | grep '^The nodes ended without finalizing, or after their recording'
	grep -q 'spend 20% of their time queueing' said
	same "$(aims-diagnose -f findings short | awk 'NR > 1 { print $1 }')" imbalance
}

leaves_pause_out() {
	printf '%s 0 %s 0 call MPI_Pcontrol - - - - a.c:1 level=%s\n' 1 0 0 1 1 0 1 2 0 1 3 0 10 0 1 10 1 1 10 2 1 10 3 1 |
		cat uneven - >paused
	aims-diagnose paused | sed -n 1p | grep -x 'MPI_Pcontrol paused the recording for 90% of the run. What follows covers the rest.'
	same "$(finding "$FIGURES" paused)" '60.00 2.400000000 0.600000000'
	invent 'collective(0, "MPI_Allreduce", "grid.c:120", 11, 12)' | cat paused - | aims-diagnose | grep 'was not recorded, a wait for it counts as a transfer'
}

judges_only_totals() {
	printf '%s %s %s 0 call %s - - - - a.c:1 %s\n' 0 0 1 MPI_Init - 0 1 0 MPI_Allreduce repeat=9 \
		2 1 1 MPI_Allreduce repeat=9 4 0 0 MPI_Finalize - 4 0 1 MPI_Finalize - | aims-diagnose | tee said
	grep -q '^This trace has only totals.* Calls take 25% of the time' said
	same "$(grep -c . said)" 1
}

passes_over_short_runs() {
	invent 'grid(4, 2, 2, 0.0001, 0.00002)' >brief
	same "$(aims-diagnose brief | sed -n 1p)" 'The run is too short to judge: it takes 1 ms a node, beside starting and ending.'
	same "$(finding "$CULPRIT" brief)" ''
	aimsfs cat uneven time/0.05-0.051/tune/diagnosis | refute grep 'too short'
}

# Node 0 waits 9 s for node 1 to start. Then both work 1 s.
excuses_late_start() {
	{
		echo '0 0 0 0 mark m - - - - - -'
		invent 'collective(0, "MPI_Barrier", "a.c:1", 0, 9); collective(1, "MPI_Barrier", "a.c:1", 9, 9)
			region(0, "f", "a.c:2", 9, 10); region(1, "f", "a.c:2", 9, 10)'
	} | aims-diagnose | tee said
	grep -q '^The run is healthy: 100% of the time goes to computing' said
	grep -q '^Waiting for nodes that are starting or ending takes 4.5 s a node' said
}

names_unexplained_call() {
	printf '%s %s 0 0 call %s - - - - a.c:1 -\n' 0 0 pvm_mytid 1 3 pvm_freezegroup | aims-diagnose |
		grep 'no cause for the 75% that is lost in pvm_freezegroup at a.c:1'
}

# exchanges ROUNDS NODES: each sends to the next.
exchanges() {
	invent "for (i = 0; i < $1; i++) for (n = 0; n < $2; n++) {
		line(i, 0, n, \"send\", \"MPI_Send\", (n + 1) % $2, 0, 8, \"world\", \"a.c:1\", \"-\")
		line(i + 0.5, 0, n, \"recv\", \"MPI_Recv\", (n + $2 - 1) % $2, 0, 8, \"world\", \"a.c:2\", \"-\") }" | aims-diagnose
}

halo_repeats() {
	exchanges 3 3 | grep 'halo exchange'
	exchanges 1 3 | refute grep 'halo exchange'
	exchanges 3 2 | refute grep 'halo exchange'
}

asks_for_lines() {
	sed 's/grid.c:88/smooth+0x1f/' uneven | aims-diagnose | grep 'Build with -g'
	aims-diagnose uneven | refute grep 'Build with -g'
}

takes_cuts() {
	aimsfs cat uneven time/0.25-0.75/tune/findings | awk "NR == 2 { print $CULPRIT }" | grep -x 'imbalance 2 grid.c:88'
	aimsfs cat uneven only/2-3/tune/findings | awk "NR == 2 { print $CULPRIT }" | grep -x 'imbalance 2 grid.c:88'
	aimsfs cat uneven only/0-1/tune/diagnosis | tee said
	grep -q 'part of a run' said
	refute grep -qE '^1\.|killed|partner' said
}

says_what_it_left_out() {
	printf '2 0 0 0 call MPI_Send - - - world a.c:1 -\n2 0 0 0 send MPI_Send 1 0 8 world a.c:1 -\n' | cat even - |
		aims-diagnose | grep 'Left out for want of a partner: 1 message'
}

takes_tiny_traces() {
	aims-diagnose </dev/null | grep 'nothing to judge'
	echo '0 0 0 0 mark m - - - - - -' | aims-diagnose | grep 'nothing to judge'
	echo '0 1 5 0 call MPI_Init - - - - - -' | aims-diagnose | grep 'nothing to judge'
}

keeps_names_as_text() {
	local name='a\040")(exit\0403)\134\033[2J%s,/'
	NAME=$name invent 'grid(4, 2, 2, 0.1, 0.02, ENVIRON["NAME"])' | sed 's/grid.c:88/"x\\012y.c:1/' >odd
	same "$(finding "$CULPRIT, $FIGURES" odd)" 'imbalance 2 "x\012y.c:1 60.00 2.400000000 0.600000000'
	aims-diagnose odd | grep -F 'in a ")(exit 3)\\033[2J%s,/ at "x\012y.c:1.'
}

takes_own_rules() {
	sed -n '/^(defrule/,/^\.Ed/{/^\.Ed/d;p;}' "$ROOT/man/aims-diagnose.1" >my.clp
	sed s/smooth/checkpoint/ even >saving
	same "$(finding "$CULPRIT" -r my.clp saving)" 'checkpoints 0-3 grid.c:88'
	mkdir rules
	echo '(defglobal ?*least* = 0.005)' >rules/a.clp
	echo '(defrule hello (run (nodes ?n)) => (printout t ?n " nodes" crlf))' >rules/b.clp
	same "$(finding "$CULPRIT" -r rules even)" 'imbalance 2 grid.c:88'
	aims-diagnose -r rules even | grep -x '4 nodes'
}

# The run takes 10.14 s, and then 10.08 s.
words_a_small_gain() {
	invent 'region(0, "f", "a.c:2", 0, 10.14)' >long
	echo '(defrule mine (run) => (assert (finding (cause mine) (time 1) (whatif "cpu=1.006"))))' >my.clp
	aims-diagnose -r my.clp long | grep -F 'the run of 10.1 s would take 60.5 ms less.'
}

# Node 1 tests 100,000 times, for 1 s in all, and the last test brings the only message.
tells_of_fruitless_tests() {
	printf '%s\n' '0 0 0 0 call MPI_Send - - - world a.c:1' '0 0 0 0 send MPI_Send 1 0 8000 world a.c:1' \
		'0 1 1 0 call MPI_Test - - - - a.c:2 repeat=100000' '1 0 1 0 recv MPI_Test 0 0 8000 world a.c:2' | aims-diagnose | tee said
	grep -F 'is lost to calls that move nothing, in MPI_Test at a.c:2' said
	grep 'Gain: .* at most, and nothing if their loop only lets time pass' said
	grep 'Expect between 0 s and' said # its loop may go by the clock
	grep -F 'calls it 100,000 times, and a call takes 10 us' said
}

refuses_bad_rules() {
	printf '\n\n(defrule a (run (colour ?c)) => )\n' >slot.clp
	must_fail 1 'slot.clp:3: .*colour' aims-diagnose -r slot.clp even
	echo '(defrule a (run) =>' >open.clp
	must_fail 1 'open.clp' aims-diagnose -r open.clp even
	echo '(defrule a (run (cut ?word)) => (+ 1 ?word))' >type.clp
	must_fail 1 'a rule failed' aims-diagnose -r type.clp even
	echo '(defrule a => (assert (n 0))) (defrule b ?f <- (n ?n) => (retract ?f) (assert (n (+ ?n 1))))' >endless.clp
	must_fail 1 'without coming to an end' aims-diagnose -r endless.clp even
	must_fail 1 'absent.clp: No such file' aims-diagnose -r absent.clp even
	must_fail 2 'given once' aims-diagnose -r slot.clp -r open.clp even
}

# Node 1 does 60 tasks, and the others one each.
knows_starved_workers() {
	awk 'function message(from, to) {
			print ++t, 0, from, 0, "call MPI_Send - - - world f.c:1\n" t, 0, from, 0, "send MPI_Send", to, "0 4 world f.c:1"
			print t, 0.5, to, 0, "call MPI_Recv - - - world f.c:2\n" t + 0.5, 0, to, 0, "recv MPI_Recv", from, "0 4 world f.c:2"
		}
		BEGIN { for (i = 1; i <= 62; i++) { worker = i > 60 ? i - 59 : 1; message(worker, 0); message(0, worker) } }' |
		aims-diagnose | grep 'a master (node 0) with 3 workers'
}

finds_rules_beside_program() {
	mkdir -p 'a tree/bin' 'a tree/share/aimsfs'
	cp "$BUILD/bin/aims-diagnose" 'a tree/bin'
	must_fail 1 'installed rules.*a tree/share/aimsfs/rules' 'a tree/bin/aims-diagnose' even
	cp -r "$BUILD/share/aimsfs/rules" 'a tree/share/aimsfs'
	'a tree/bin/aims-diagnose' uneven | cmp - <(aims-diagnose uneven)
}

# The mean node computes 40 ms of a step, and the busiest all 100, with no pause.
gives_efficiency_to_any_rule() {
	local slot
	mkdir -p tree/bin tree/share/aimsfs
	cp "$BUILD/bin/aims-diagnose" tree/bin
	cp -r "$BUILD/share/aimsfs/rules" tree/share/aimsfs
	for slot in load-balance=0.4 serialization=1.0; do
		echo "(defrule show (run (${slot%=*} ?x)) => (printout t \"is \" ?x crlf))" >tree/share/aimsfs/rules/99-own.clp
		tree/bin/aims-diagnose uneven | grep -x "is ${slot#*=}"
		aims-diagnose -r tree/share/aimsfs/rules/99-own.clp uneven | grep -x "is ${slot#*=}"
	done
}

aims-diagnose </dev/null 2>&1 | grep -q 'no rule engine' && skip_rest 'built without CLIPS'
check 'uneven work has the loss and the gain worked out on paper' has_paper_figures
check "a finding's window and prediction open as files" points_to_files
check 'a rule that is added, or given, gets the figures that no installed rule reads' gives_efficiency_to_any_rule
check 'the filter and the files agree' equals_files
check 'a healthy run is told so; a failed job is told that it failed, with or without findings' is_healthy
check 'a gain that rounding hides is told without two equal lengths' words_a_small_gain
check 'tests that mostly find nothing are not given the size of the rare message' tells_of_fruitless_tests
check 'two faults are ranked by time lost' ranks_by_loss
check 'too few cores are told first, and are no finding' tells_of_few_cores
check 'a host whose nodes are all slow is blamed' blames_host
check 'a cycle through a collective and a request is found' finds_cycle_through_collective
check 'a chain of waits leads to the node that died' follows_chain_to_dead_node
check 'a wait for a finished node, and for nobody, is explained' explains_other_hangs
check 'an exit with an error is no hang, with or without finalizing' tells_exits
check 'MPI_Abort is no deadlock' blames_abort
check 'a run that is killed while it makes progress did not hang' tells_time_limit_from_hang
check 'a send that has its receive is no deadlock, nor a brief cycle beside a long wait' tells_exchange_from_deadlock
check 'a deadlock of nodes that poll has lasted since they began to' counts_polling_in_deadlock
check 'a task that the program itself ends is no fault, but one that it forgets is' accepts_dismissal
check 'a run that outlives its recording was not killed, and its use of the cores is shared out' knows_that_recording_stopped
check 'a pause does not dilute a finding' leaves_pause_out
check 'of a summary it says only what totals can show' judges_only_totals
check 'a whole run of a millisecond gets no findings' passes_over_short_runs
check 'waiting for a node to start is no loss' excuses_late_start
check 'a costly call without a known cause is named' names_unexplained_call
check 'a master is known though one worker does nearly all tasks' knows_starved_workers
check 'neither one round of messages, nor one pair of nodes, shows a halo exchange' halo_repeats
check 'a site without a line brings a word about -g' asks_for_lines
check 'a cut keeps a fault that it holds, and invents none' takes_cuts
check 'unmatched messages are mentioned' says_what_it_left_out
check 'a trace with next to nothing in it gets a sentence' takes_tiny_traces
check 'names stay text' keeps_names_as_text
check "the manual's rule, new limits and printing work with -r" takes_own_rules
check 'a faulty rule gets one line' refuses_bad_rules
check 'a moved program finds its rules' finds_rules_beside_program
finish
