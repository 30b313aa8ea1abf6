#!/bin/bash
# What the diagnosis says of steps that change, of memory and of handles, in invented runs.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/paper.sh"
. "$ROOT/t/lib/stepper.sh"

says() {
	aims-diagnose run >said
	cat said
	for phrase; do
		grep -qF "$phrase" said
	done
}

# finds 'CAUSE NODES ROUTINE PHASE; ...' PROGRAM
finds() {
	stepper "$2"
	shows tune/findings '1 4 9 10' "$1"
}

# Step i takes 2 + i ms, so 4,950 of 5,150 ms are growth.
drift() {
	finds 'drift - search 1' 'for (i = 0; i < 100; i++) {
		work(0.002, 0.002, "main:2/solve"); work(i / 1000, i / 1000, "main:3/search"); sum("main:5") }'
	says '96% of the run' 'steps that grow, in search(), called from main() at a.c:3' 'to 102 ms over 100 steps'
	aimsfs cat run tune/findings | awk 'NR == 2 { exit !($6 > 4.8 && $6 < 5.05) }'
	aimsfs cat run tune/phases | awk '$1 == 1 { exit !($6 > 0.00098 && $6 < 0.00102) }'
}
check 'steps that grow are found with their routine, and with the gain' drift

growing_imbalance() {
	stepper 'for (i = 0; i < 60; i++) { work(0.01, 0.01 + i / 1000, "main:3/push"); sum("main:5") }'
	says 'imbalance that grows, on node 1, in push()'
}
check 'so is imbalance that grows' growing_imbalance

check 'one jump is no drift' finds '' \
	'for (i = 0; i < 100; i++) { t = (i < 50 ? 10 : 18) + noise(); work(t / 1000, t / 1000, "main:2/solve"); sum("main:5") }'

off_the_processor() {
	stepper 'for (i = 0; i < 100; i++) {
		work(0.01, 0.01, "main:2/solve"); t = i / 2000 + 0.2 * (i % 20 == 7); work(t, t, "(off-cpu)"); sum("main:5") }'
	aims-diagnose run | refute grep -E 'grow|slow steps|step in every'
}
check 'nor is a growing or a regular want of a core' off_the_processor

by_chance() {
	local seed
	for seed in 11 222 3333 44444; do
		SEED=$seed finds '' 'for (i = 0; i < 100; i++) {
			t = pick(1, 12) == 1 ? 0.05 : pick(8, 12) / 1000; work(t, t); sum(5) }'
	done
}
check 'steps that are slow by chance give no finding' by_chance

moving() {
	stepper 'for (i = 0; i < 80; i++) { work(i < 40 ? 0.01 : 0.002, i < 40 ? 0.002 : 0.01, "main:3/burn"); sum("main:5") }'
	shows tune/findings '1 10' 'moving-imbalance 1-2'
	says 'The slowest is node 0 from step 1, then node 1 from step 41.'
}
check 'imbalance that moves is told with its way' moving

two_phases() {
	finds 'imbalance 0 fluid 1; imbalance 1 solid 2' \
		'for (i = 0; i < 50; i++) { work(0.010, 0.002, "main:2/fluid"); sum("main:3") }
		for (i = 0; i < 40; i++) { work(0.002, 0.010, "main:4/solid"); sum("main:5") }'
	same "$(aims-diagnose run | grep -c 'It takes 10 ms a step there and 2 ms')" 2
}
check 'each finding has its phase, and "a step" is a step of that phase' two_phases

# The uneven routine runs three times a step.
a_step() {
	stepper 'for (i = 0; i < 30; i++) { for (k = 0; k < 3; k++) { work(0.010, 0.002); halo(4) } sum(5) }'
	says 'It computes 30 ms a step where the others take 6'
}
check '"a step" is no turn of an inner loop' a_step

checkpoint() {
	local program='for (i = 1; i <= 100; i++) {
		work(0.005, 0.005, "main:2/solve"); if (i % 20 == 0) work(LONG, LONG, "main:3/save"); sum("main:5") }'
	finds 'slow-steps - save 1' "${program//LONG/0.1}"
	says '50% of the run' 'One step in every 20 takes 105 ms, where the others take 5'
	finds '' "${program//LONG/0.012}"
	says 'The run is healthy' 'One step in every 20 takes 17 ms' 'in save()'
}
check 'rare slow steps are found with their beat and their routine; a small share is a note' checkpoint

check 'so are those that follow no beat' finds 'slow-steps - remesh 1' \
	'for (i = 1; i <= 100; i++) { work(0.005, 0.005, "main:2/solve")
		if (i == 13 || i == 31 || i == 88) work(0.1, 0.1, "main:3/remesh"); sum("main:5") }'

only_larger() {
	finds '' 'for (i = 1; i <= 100; i++) {
		size = i == 13 || i == 31 || i == 88 ? 0.105 : 0.005; work(size, size, "main:2/solve"); sum("main:5") }'
	says '3 steps each take 105 ms, where the others take 5' 'in solve()'
}
check 'steps that only do more of the same work are a note, and no loss' only_larger

check 'a slow start is found' finds 'warm-up - compile 1' \
	'for (i = 1; i <= 60; i++) { halo("main:1"); work(0.005, 0.005, "main:2/solve")
		if (i <= 4) work(0.05, 0.05, "main:3/compile"); sum("main:5") }'

# In the second, the calls grow by 2 ms, and the work jumps by 6 ms near the end.
growing_calls() {
	stepper 'for (i = 0; i < 100; i++) { work(0.01, 0.01); slower = i * 0.0001; sum(5) }'
	says 'steps that grow, in their calls'
	stepper 'for (i = 0; i < 100; i++) { w = i < 85 ? 0.01 : 0.016; work(w, w); slower = i * 0.00002; sum(5) }'
	aims-diagnose run | refute grep 'in their calls'
}
check 'steps are said to grow in their calls only if the work does not explain it' growing_calls

# The steps lose 80 ms, which is 2% of the run and 40% of themselves.
trial() {
	finds 'imbalance 1 solve 1; imbalance 0 read_mesh 0' 'work(2, 0.1, "main:1/read_mesh"); meet("MPI_Bcast", "main:2")
		for (i = 0; i < 10; i++) { work(0.002, 0.01, "main:3/solve"); sum("main:5") }'
	says 'The 10 steps take only 100 ms. Start-up takes 2 s, mostly in read_mesh' "40% of the steps' time"
}
check 'a long start-up does not crowd out the steps of a trial' trial

# The kernel has 60 ms of each node's 2.1 s. That is much beside the steps, but they are not where most is computed.
small_system_time() {
	local node
	stepper 'work(2, 2, "main:1/read_mesh"); meet("MPI_Bcast", "main:2")
		for (i = 0; i < 10; i++) { work(0.01, 0.01, "main:3/solve"); sum("main:5") }'
	aimsfs cat run events >used
	for node in 0 1; do
		echo "2.11 0 $node 0 def end - - - - - user=2040000000,system=60000000"
	done >>used
	aimsfs cat used tune/diagnosis | tee said
	grep -F 'The 10 steps take only' said
	refute grep 'system time' said
}
check 'a trial with a little system time in its start-up has a diagnosis' small_system_time

# In the first, start-up loses 200 ms beside 1 s of even steps. In the second, the same node is late in start-up by
# 60 ms, and in the 10 steps of 10 ms by 40 ms: a node loses half of that.
outside_the_steps() {
	finds 'imbalance 0 read_mesh 0' 'work(0.3, 0.1, "main:1/read_mesh"); meet("MPI_Bcast", "main:2")
		for (i = 0; i < 100; i++) { work(0.01, 0.01, "main:3/solve"); sum("main:5") }'
	says 'Nearly all of that lies outside the steps.'
	stepper 'work(2, 2, "main:7/read_mesh"); meet("MPI_Bcast", "main:8"); work(0.09, 0.03, "main:1/solve"); sum("main:2")
		for (i = 0; i < 10; i++) { work(0.01, 0.006, "main:3/solve"); sum("main:5") }'
	says 'In the steps it takes 20% of the time.'
}
check 'what is lost outside the steps is told as such, and is no share of their time' outside_the_steps

# Five loops, of which the last is the longest. The second has two routines of 40% and 30%, and the third has ten.
tells_phases() {
	stepper 'for (i = 0; i < 16; i++) { work(0.01, 0.01, "main:1/brief"); sum("main:2") }
		for (i = 0; i < 20; i++) {
			work(0.004, 0.004, "main:3/push"); work(0.003, 0.003, "main:4/pull"); work(0.003, 0.003, "main:5/turn"); sum("main:6") }
		for (i = 0; i < 21; i++) { for (k = 0; k < 10; k++) work(0.001, 0.001, "main:7/part" k); sum("main:8") }
		for (i = 0; i < 22; i++) { work(0.01, 0.01, "main:9/cool"); sum("main:10") }
		for (i = 0; i < 23; i++) { work(0.01, 0.01, "main:11/rest"); sum("main:12") }'
	aimsfs cat run tune/diagnosis | grep phases | sed 's/ of 10[.0-9]* ms//g' >told
	same "$(cat told)" "The run has 102 steps, in 5 phases (see tune/phases). Phase 2 has 20, 40% in push. Phase 3 has 21.$(
		printf ' Phase %s has %s, mostly in %s.' 4 22 cool 5 23 rest)"
}
check 'the longest phases are told, and none is "mostly" in a routine that has less than half' tells_phases

brief_phase() {
	stepper 'for (i = 0; i < 9; i++) { work(0.001, 0.001, "main:1/brief"); sum("main:2") }
		for (i = 0; i < 20; i++) { work(0.002, 0.002, "main:3/push"); sum("main:4") }'
	says 'Phase 1 has 9 of 1' 'mostly in push'
	refute grep 'in brief' said
}
check 'a phase with a handful of samples is given no routine' brief_phase

fails_above() {
	stepper 'for (i = 0; i < 10; i++) { work(0.002, 0.01); sum(5) }'
	aims-diagnose --fail-above 41 run
	local status=0
	aims-diagnose --fail-above 39% -f findings run || status=$?
	same "$status" 3
	for limit in '' x 101 -1 5x nan; do
		must_fail 2 'takes a percentage' aims-diagnose --fail-above "$limit" run
	done
}
check '--fail-above sets the exit status' fails_above

# nightly NAME STEPS MILLISECONDS: steps grow by 0.1 ms each, and vary by a fifth of 10 ms either way.
nightly() {
	SEED=$(($2 * 7919 + ${#1})) stepper "for (i = 0; i < $2; i++) {
		t = ($3 + i / 10 + 2 * noise()) / 1000; work(t, t, \"main:2/solve\"); sum(\"main:5\") }"
	mv run "$1.aims"
}

compares_by_step() {
	nightly old 64 10
	nightly longer 200 10
	nightly slow 100 13
	aimsfs cat old.aims longer.aims diff/old/longer/summary | tee said
	grep -q 'no real change' said
	grep -q 'longer has 200 steps and old has 64' said
	refute grep -E 'rises|falls|slower' said
	aimsfs cat old.aims slow.aims diff/old/slow/summary | tee said
	grep -q "more, which is beyond the steps' spread" said
	grep -q 'solve().* rises' said
	aimsfs cat old.aims slow.aims diff/old/slow/steps | tee table
	same "$(columns 2 3 4 10 <table)" 'all 64 100 yes; computing 64 100 yes; io 64 100 no; calls 64 100 no'
	awk '$2 == "all" { exit !($7 > 0.0025 && $7 < 0.0035) }' table
}
check 'diff/ compares runs of different length by step, and only a change beyond their spread is real' compares_by_step

# growing BYTES [ATTRS]: 40 steps of 0.1 s. Node 1 has 100 MB and these bytes, of step i, and touches them in remesh().
growing() {
	stepper 'for (n = 0; n < 2; n++) define(now, n, "node", "host=h")
		for (i = 1; i <= 40; i++) {
			line(now + 0.01, 0, 1, "sample", "remesh", "-", "-", "-", "-", "-", "period=1,faults=9,path=" path("main:2/remesh"))
			for (n = 0; n < 2; n++)
				line(now + 0.05, 0, n, "count", "(resident)", "-", "-", "-", "-", "-",
					"value=" (100000000 + n * ('"$1"')) ",available=2000000000'"${2:-}"'")
			work(0.099989, 0.099989); sum("main:5") }'"${3:-}"
}

# The two nodes end with 600 MB, so 1,400 are left: 14 s at 100 MB a second.
memory_growth() {
	growing 'i * 10000000'
	shows tally/memory '1 2 3 4 5 6' '0 100000000 100000000 100000000 0 -; 1 110000000 500000000 500000000 10000000 remesh'
	shows tune/findings '1 4 9' 'memory-growth 1 remesh'
	says 'by 10 MB a step, in remesh()' 'the 2 GB that the host had free after another 14 s, or 140 steps'
	growing 'i * 10000000' ,allowed=800000000
	says "the job's limit of 800 MB after another 2 s, or 20 steps"
	growing 'i * 10000000' '' '; work(0.1, 0.1); line(now + 0.05, 0, 1, "count", "(resident)", "-", "-", "-", "-", "-", "value=5000000")'
	says 'comes to 500 MB' # though it frees them at the end
}
check 'memory that grows is told with its routine, and with when it would run out' memory_growth

no_growth() {
	for size in '(i > 20) * 300000000' '(i < 8 ? i : 8) * 10000000' 'i % 7 * 10000000' 'i * 10000'; do
		growing "$size"
		shows tune/findings 1 ''
	done
}
check 'memory that is taken once, given back, or little, is no finding' no_growth

killed() {
	local dies='; for (n = 0; n < 2; n++) define(now, n, "end", "complete=no,cause=" (n ? "death" : "job")); exit'
	growing 'i * 10000000' ,allowed=620000000 "$dies"
	aims-diagnose run | head -n 1 | grep 'killed for want of memory.* 600 MB.* 620 MB.* Node 1 .* in remesh()'
	growing 'i * 10000000' '' "$dies"
	aims-diagnose run | refute grep 'want of memory'
}
check 'after a kill near the limit, the diagnosis opens with that' killed

# requests_left WHICH: of 40 steps with 12 requests each, the causes if those for which WHICH holds are never completed.
requests_left() {
	stepper 'for (i = 0; i < 40; i++) {
		work(0.01, 0.01, "main:1/solve")
		for (k = 0; k < 12; k++) {
			line(now, 0, 0, "send", "MPI_Isend", "-", 0, 8, "world", "a.c:2", "req=" ++request)
			if (!('"$1"'))
				line(now, 0, 0, "done", "MPI_Waitall", "-", "-", "-", "world", "a.c:3", "req=" request)
		}
		sum("main:5") }'
	aimsfs cat run tune/findings | columns 1
}

open_at_the_end() {
	same "$(requests_left 'i % 3 == 0 && k == 0')" handle-leak
	same "$(requests_left 'i == 39')" ''
}
check 'requests that are left in many steps are a leak, and those that are under way at the end are not' open_at_the_end

finish
