#!/bin/bash
# Work or noise, and the range and the overlap of gains, on invented runs.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/sampled.sh"

TICK=0.37

causes() {
	aimsfs cat run tune/findings | columns 1 4
}

# cell COLUMN: of the first finding, by name.
cell() {
	aimsfs cat run tune/findings.csv | awk -F, -v name="$1" '{ sub(/\r/, "") } NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		NR == 2 { print $at[name] }'
}

blames_preemption() {
	QUEUED=0.6 invent 'force:10:10 (off-cpu):0:6 sum'
	same "$(causes)" 'noise 1'
	says 'lost their processor: node 1'
	grep -F 'CPU quota' said
	refute grep 'uneven work' said
	near "$(cell gain)" 0.6 0.02
}
check 'a node that is preempted has no uneven work' blames_preemption

blocked_outside_calls() {
	invent 'force:10:10 (off-cpu):0:6 sum'
	says 'Try: find what keeps node 1 off the processor'
}
check 'a node that is late without computing is not told to work less' blocked_outside_calls

tells_both() {
	QUEUED=0.8 invent 'force:14:8 sum update:4:4 (off-cpu):0:8 sum'
	same "$(causes)" 'noise 1; imbalance 0'
}
check 'uneven work is still found beside preemption' tells_both

passes_over_jitter() {
	EVERY=2 invent 'force:10:14 sum'
	refute grep -E 'imbalance' <(causes)
	SWAP=1 invent 'force:6:9 update:6:9 neighbours:6:9 halo:6:9 output:6:9 sum'
	same "$(causes)" 'noise 0-1'
	says 'delays that wander'
	refute grep 'uneven work' said
}
check 'a node that is as quick as the other at its best has no uneven work' passes_over_jitter

# Computing under 20 us is the overhead of a loop to the other facts, but it has its length all the same.
weighs_brief_steps() {
	STEPS=1000 TICK=0.37 DELAY=0.002 invent 'force:0.019:0.021 sum'
	near "$(aimsfs cat run tune/facts | sed -n 's/.*(steady-surplus \([0-9.]*\).*/\1/p')" 0.095 0.002
}
check 'at their best, 21 us are a tenth more than 19 us' weighs_brief_steps

finds_steady_and_gross() {
	invent 'force:10:12 sum'
	same "$(causes)" 'imbalance 1'
	EVERY=4 invent 'force:10:30 sum'
	same "$(causes)" 'slow-steps 1; imbalance 1'
	invent 'force:10:10.5 sum'
	same "$(causes)" ''
}
check 'a fifth more in each step, or far more in some, is work; a twentieth is no finding' finds_steady_and_gross

# paced PLAN PACE0 PACE1 BEST
paced() {
	invent "$1"
	{ line 0 0 0 def probe - - - "pace=$2,best-pace=$4"; line 0 0 1 def probe - - - "pace=$3,best-pace=$4"; cat run; } >both
	mv both run
}

tells_cores_from_work() {
	paced 'force:10:14 sum' 300 420 300
	same "$(causes)" 'slow-host 1'
	says 'A fixed loop takes 40% longer there than on the others'
	refute grep 'uneven work' said
	paced 'force:10:12 sum' 480 480 300
	same "$(causes)" 'noise 1'
	says 'takes 60% longer there than at its best'
	paced 'force:10:12 sum' 300 300 300
	same "$(causes)" 'imbalance 1'
	paced 'force:10:20 sum' 300 420 300
	same "$(causes)" 'imbalance 1'
	paced 'common:10:12 extra:1:5 sum' 300 420 300
	same "$(causes)" 'imbalance 1'
}
check 'a slower core is no uneven work, and does not hide what it cannot explain' tells_cores_from_work

adds_up_fixes() {
	invent 'fluid:10:2 sum solid:2:10 sum'
	says 'Gain: 400 ms of 2 s, if solid\(\) were even'
	same "$(tail -n 1 said)" 'All these fixes together would gain 800 ms of 2 s.'
	refute grep overlaps said
	invent 'extra:1:6 sum'
	refute grep together <(aimsfs cat run tune/diagnosis)
}
check 'the diagnosis ends with what all fixes gain together' adds_up_fixes

# Node 1 is late by 8, 6 and 4 ms before three reductions, and half of that is gained in each of 100 steps.
three_apart() {
	invent 'a:1:9 sum b:1:7 sum c:1:5 sum'
	says 'Gain: 200 ms of 2.1 s, if c\(\) were even'
	same "$(tail -n 1 said)" 'All these fixes together would gain 900 ms of 2.1 s.'
	refute grep overlaps said
}
check 'a third routine does not overlap with two others, though one balance mends all' three_apart

tells_overlap() {
	invent 'extra:2:10 sum'
	echo '(defrule again (run) => (assert (finding (cause other) (time 0.1) (whatif "cpu@1=2.5"))))' >own.clp
	aims-diagnose -r own.clp run | tee said
	grep -F 'the run would take 400 ms, not 1 s: 600 ms less. This overlaps with finding 1: it adds 200 ms to that.' said
}
check 'two fixes for one loss say that they overlap' tells_overlap

harm_is_left_out() {
	invent 'extra:2:10 sum'
	echo '(defrule worse (run) => (assert (finding (cause other) (time 10) (whatif "cpu=0.8"))))' >own.clp
	aims-diagnose -r own.clp run | tee said
	same "$(tail -n 1 said)" 'All these fixes together would gain 400 ms of 1 s.'
	refute grep overlaps said
}
check 'fixes together gain no less than the best of them' harm_is_left_out

has_a_range() {
	TICK=4.3 STEPS=400 invent 'extra:1:6 common:10:10 sum'
	local many
	many=$(awk "BEGIN { print $(cell gain-low) / $(cell gain) }")
	awk "BEGIN { exit !($(cell gain-low) <= 1 && 1 <= $(cell gain-high) * 1.01 && $(cell gain-high) < 1.2 && $many > 0.7) }"
	TICK=4.3 STEPS=30 invent 'extra:1:6 common:10:10 sum'
	awk "BEGIN { exit !($(cell gain-low) / $(cell gain) < $many - 0.1) }"
	says 'Expect between'
}
check 'a gain has a range, which holds the true one and is wider with fewer samples' has_a_range

off_the_processor() {
	invent 'force:0.2:0.2 (off-cpu):10:10 sum'
	echo '(defrule no-hotspot (declare (salience 9999)) ?hot <- (hotspot) => (retract ?hot))' >few.clp
	aims-diagnose -r few.clp run | grep 'The largest share, .* is mostly time off the processor'
}
check 'a largest share that is time off the processor is not called computing' off_the_processor

finish
