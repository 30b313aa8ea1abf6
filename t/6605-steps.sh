#!/bin/bash
# Steps and phases, and the views that hold them, in invented runs.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/paper.sh"
. "$ROOT/t/lib/stepper.sh"
. "$ROOT/t/lib/tables.sh"

# has_steps 'COUNT...' PROGRAM: the steps of each phase.
has_steps() {
	stepper "$2"
	same "$(aimsfs cat run tune/phases | awk '$8 == "steps" { print $4 }' | xargs)" "$1"
}

plain() {
	has_steps 6 'work(5, 5); for (i = 0; i < 6; i++) { work(0.999989, 2.999989); sum(10) } work(2, 2)'
	shows tune/phases '1 2 3 4 5 8 10' \
		'0 0 5.00001 0 - start-up -; 1 5.00001 23.00001 6 3 steps 1; 2 23.00001 25.000021 0 - shut-down -'
	shows step/3/tally/steps '1 2 4 5 6 7 8' '3 1 3 1.99999 1 1 2.99999'
}
check 'a loop gives steps, and what is computed before it is start-up' plain

check 'a loop over neighbours lies within a step' has_steps 30 \
	'for (i = 0; i < 30; i++) { for (k = 0; k < 6; k++) halo(5); work(0.01, 0.01); sum(10) }'
check 'also where it makes all the calls of the step' has_steps 30 \
	'for (i = 0; i < 30; i++) { for (k = 0; k < 4; k++) halo(5); work(0.01, 0.01) }'
check 'also where packing for them is a third of all the work' has_steps 30 \
	'for (i = 0; i < 30; i++) { for (k = 0; k < 6; k++) { work(5e-6, 5e-6); halo(5) } work(6e-5, 6e-5); sum(10) }'
check 'likewise if they make all the calls' has_steps 30 \
	'for (i = 0; i < 30; i++) { for (k = 0; k < 6; k++) { work(5e-6, 5e-6); halo(5) } work(6e-5, 6e-5) }'
check 'however many those are' has_steps 8 \
	'for (i = 0; i < 8; i++) { work(0.002, 0.002); for (k = 0; k < 500; k++) halo(5) }'
check 'so do the stages of a step' has_steps 30 \
	'for (i = 0; i < 30; i++) { for (k = 0; k < 4; k++) { halo(5); work(0.01, 0.01) } sum(10) }'
check 'also if each reduces' has_steps 30 \
	'for (i = 0; i < 30; i++) { for (k = 0; k < 3; k++) { halo(5); work(0.01, 0.01); sum(6) } meet("MPI_Gather", 9) }'
check 'and a loop within the stages that does little of the whole work' has_steps 30 \
	'for (i = 0; i < 30; i++) {
		for (k = 0; k < 4; k++) { for (n = 0; n < 6; n++) { work(0.001, 0.001); halo(5) } work(0.008, 0.008); sum(6) }
		work(0.1, 0.1); sum(10)
	}'
check 'so does a solver of varying length' has_steps 30 \
	'for (i = 1; i <= 30; i++) {
		sum(3)
		for (k = pick(5, 20); k; k--) { halo(5); work(0.01, 0.01); sum(6); sum(7) }
		if (i % 10 == 0) meet("MPI_Gather", 9)
	}'
check 'but a check that is left out for some steps after each rebuild makes no solver' has_steps 600 \
	'for (i = 0; i < 600; i++) { if (i % 15 >= 8) sum(3); halo(5); work(0.01, 0.01); sum(6) }'
check 'a solver may also have a length that seldom changes' has_steps 30 \
	'for (i = 0; i < 30; i++) { for (k = 0; k < 9 + (i < 9); k++) { halo(5); work(0.01, 0.01); sum(6) } sum(7) }'
check 'and one of fixed length in a routine of its own' has_steps 12 \
	'for (i = 0; i < 12; i++) {
		sum("main:2/cg:3")
		for (k = 0; k < 25; k++) { halo("main:2/cg:5"); work(0.01, 0.01); sum("main:2/cg:6") }
		sum("main:9")
	}'
check 'and one that starts afresh in some steps' has_steps 8 \
	'for (i = 0; i < 8; i++) {
		sum("main:2/move:3")
		for (round = 0; round < 1 + (i < 5); round++) {
			sum("main:2/move:4/scf:5")
			for (k = pick(9, 20); k; k--) { halo("main:2/move:4/scf:6"); work(0.01, 0.01); sum("main:2/move:4/scf:7") }
		}
		sum("main:2/move:8")
	}'
check 'tasks that are taken from a window lie within a step, or are set-up' has_steps 6 \
	'for (k = 0; k < 90; k++) { reach("MPI_Fetch_and_op", 2); work(0.01, 0.01); reach("MPI_Accumulate", 3) }
	for (i = 0; i < 6; i++) {
		for (k = pick(20, 60); k; k--) { reach("MPI_Fetch_and_op", 5); work(0.01, 0.01); reach("MPI_Accumulate", 6) }
		sum(7)
	}'
check 'so do many writes to a file' has_steps 8 \
	'for (i = 0; i < 8; i++) {
		work(0.05, 0.05); for (k = 0; k < 400; k++) { work(0.00006, 0.00006); reach("MPI_File_write_at", 5) } sum(7) }'
check 'work that is done every Nth step makes no step' has_steps 100 \
	'for (i = 1; i <= 100; i++) {
		halo("main:2/advance:5"); work(0.01, 0.01); sum("main:2/advance:6")
		if (i % 10 == 0) { work(0.2, 0); meet("MPI_Gather", "main:9") }
	}'
# Lists are rebuilt every 3 to 7 steps: 7 times between two outputs, but for one stretch with 8.
check 'nor where it mostly keeps time with costlier work that is done now and then' has_steps 400 \
	'for (i = 0; i < 400; i++) {
		k = i % 40
		if (k == 0) meet("MPI_Gather", "main:9")
		sum("main:2")
		if (index(" 0 6 11 18 23 29 36 ", " " k " ") || i == 203) { halo("main:3"); work(0.1, 0.1) } else halo("main:4")
		work(0.01, 0.01); halo("main:5")
	}'
check 'nor in every fourth, from the first on' has_steps 40 \
	'for (i = 0; i < 40; i++) {
		halo(5); work(0.01, 0.01)
		if (i % 4 == 0) { meet("MPI_Gather", 7); work(0.05, 0); meet("MPI_Bcast", 8) }
		sum(9)
	}'
check 'nor does work in place of other work, at uneven intervals' has_steps 200 \
	'for (i = 1; i <= 200; i++) {
		sum(2)
		if (i > 1 && pick(1, 8) == 1) { halo(3); halo(4) } else { halo(5); halo(5) }
		work(0.01, 0.01); halo(6); halo(6)
		if (i % 90 == 0) sum(8)
	}'
check 'nor a call that most steps make' has_steps 100 \
	'for (i = 1; i <= 100; i++) { work(0.01, 0.01); halo(5); if (i % 4) sum(6) }'
check 'nor one that a routine makes between two others, as a solver that has next to nothing left to do' has_steps 300 \
	'for (i = 0; i < 300; i++) {
		halo("main:2/cg:4"); sum("main:2/cg:5")
		if (i % 3 == 0 || i % 10 == 1) sum("main:2/cg:6")
		sum("main:2/cg:7"); work(0.01, 0.01); sum("main:9")
	}'
check 'loops in the set-up are no steps, even where they take longer' has_steps 10 \
	'for (i = 0; i < 50; i++) { work(0.01, 0); meet("MPI_Bcast", 2) }
	for (i = 0; i < 20; i++) sum(3)
	for (i = 0; i < 10; i++) { work(0.01, 0.01); halo(5) }'

check 'one loop after another gives two phases' has_steps '40 25' \
	'for (i = 0; i < 40; i++) { work(0.01, 0.01); sum(5) } for (i = 0; i < 25; i++) { work(0.02, 0.02); sum(6) }'
check 'also if their steps seldom make the same calls' has_steps '60 40' \
	'for (i = 0; i < 60; i++) { work(0.01, 0.01); sum(5); halo(pick(10, 15)) }
	for (i = 0; i < 40; i++) { work(0.05, 0.05); sum(6); halo(pick(20, 25)) }'
check 'a phase ends where steps start to make another call' has_steps '40 60' \
	'for (i = 0; i < 100; i++) { work(0.01, 0.01); sum(5); if (i >= 40) halo(6) }'
check 'or where the culprit changes' has_steps '70 30' \
	'for (i = 0; i < 100; i++) { work(i < 70 ? 0.03 : 0.01, 0.02); sum(5) }'
check 'but not where it changes by chance' has_steps 300 \
	'for (i = 0; i < 300; i++) { work(pick(1, 9) / 100, pick(1, 9) / 100); sum(5) }'

by_routine() {
	has_steps '30 50' 'work(0.005, 0.005, "main:1/mesh")
		for (i = 0; i < 80; i++) { work(0.003, 0.003, i < 30 ? "main:2/fluid" : "main:3/solid"); sum("main:5") }'
	shows tune/phases '1 7' '0 mesh; 1 fluid; 2 solid; 3 -'
	shows phase/2/tune/phases '4 7 9' '50 solid 31'
}
check 'or where another routine takes over; each phase has its name' by_routine

no_loop() {
	has_steps '' 'work(1, 1); sum(2); work(1, 1); sum(3)'
	shows tune/phases '1 4 8' '1 0 no-loop'
	shows tally/steps 1 ''
	aimsfs cat run profile | diff - <(aimsfs cat run phase/1/profile)
	must_fail 1 'this run has no steps' aimsfs cat run step/1/info
}
check 'a run without a loop has one phase' no_loop

named() {
	has_steps 5 'for (i = 0; i < 50; i++) {
		for (n = 0; n < 2 && i % 10 == 0; n++) line(now, 0, n, "mark", "step", "-", "-", "-", "-", "-", "-")
		work(0.099989, 0.099989); sum(5) }'
	shows tally/steps 4 '1; 1; 1; 1; 1'
	{ region 0 1 2 step && region 0 2 4 step && region 0 4 7 step && alive 9 0; } >run
	shows tally/steps '1 3 4' '1 1 1; 2 2 2; 3 4 3'
}
check 'marks or regions that are called "step" name the steps' named

# A chain whose ends make other calls than its middle, and a node that only sleeps in a call.
different_calls() {
	{
		awk "$(cat "$ROOT"/t/fixtures/{invent,chain}.awk) BEGIN { chain(4, 2, 1, 0.010, 0, 0.002) }"
		call 4 0 0.4 MPI_Probe
	} >run
	shows tune/phases '4 10' '0 -; 40 2; 0 -'
	shows step/11-20/comm/unmatched 1 ''
	holds step/11-20/tune/coverage messages $(($(aimsfs cat run tune/coverage | value messages) / 4))
}
check 'nodes that make different calls have the same steps' different_calls

# Node 1 is three steps behind, so no one moment lies between two steps.
pipeline() {
	local i
	for i in {1..20}; do
		SITE=a.c:2 send 0 "$i" "$i.5" 1 "$i"
		SITE=a.c:3 recv 1 $((i + 3)) $((i + 3)).5 0 "$i"
	done >run
	shows step/5-7/comm/messages 6 '5; 6; 7'
	shows step/5-7/comm/unmatched 1 ''
	shows step/5-9/step/7-/tally/steps 1 '7; 8; 9'
}
check 'each node is cut at its own edge, so no message is split' pipeline

# Each step receives what the one before has sent.
in_flight() {
	local i
	SITE=a.c:1 send 0 0 0.5 1 0 >run
	for i in {1..20}; do
		SITE=a.c:2 send 0 "$i" "$i.5" 1 "$i"
		SITE=a.c:3 recv 1 $((i + 3)) $((i + 3)).5 0 $((i - 1))
	done >>run
	aimsfs cat run step/5-7/comm/messages >pairs
	same "$(awk '!/^#/ && !/ - / { print $6 }' pairs | xargs)" '5 6'
}
check 'a message that crosses an edge leaves the later ones their partners' in_flight

adds_up() {
	stepper 'for (i = 0; i < 40; i++) { work(0.01, 0.02); halo(4); sum(i < 20 ? 5 : 6) }'
	same "$(aimsfs cat run phase/{0,1,2,3}/profile | awk '$1 ~ /^MPI/ { calls[$1] += $2 }
		END { print calls["MPI_Sendrecv"], calls["MPI_Allreduce"], calls["MPI_Init"] }')" '80 80 2'
	must_fail 1 'has the phases 0-3' aimsfs cat run phase/4/info
	for range in 0 41- 9-3 3x 99999999999999999999999; do
		must_fail 1 'this run has 1-40' aimsfs cat run "step/$range/info"
	done
}
check 'the phases add up to the run, and others are refused' adds_up

stays_flat() {
	local steps peaks=()
	for steps in 20000 160000; do
		awk -v steps="$steps" 'BEGIN { for (i = 1; i <= steps; i++) print i, 0.5, 0, 0, "call MPI_Barrier - - - world a.c:1 -" }' |
			aimsfs pack -o "$steps.aims"
		peaks+=("$(peak aimsfs cat "$steps.aims" tune/phases)")
		same "$(awk '$1 == 1 { print $4 }' output)" "$steps"
	done
	grows_less 2000 "${peaks[@]}" tune/phases
}
check 'more steps take no more memory' stays_flat

spins_on_a_window() {
	local second
	for second in $(seq 50); do
		call 0 "$second" "$second.5" MPI_Win_sync win=w1
	done >run
	shows tune/phases 8 no-loop
	sed -i s/MPI_Win_sync/MPI_Win_fence/ run
	shows tune/phases 8 'start-up; steps; shut-down'
}
check 'a spin on shared memory has no steps, where fences have' spins_on_a_window

finish
