#!/bin/bash
# Samples and call paths in the tables, the replay and the diagnosis, on invented runs whose figures are known.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/sampled.sh"

UNEVEN='extra:1:6 common/exp:10:10 sum'

fills_the_profile() {
	TICK=1 invent "$UNEVEN"
	shows profile '1 2 3 4 10 11' \
		'exp - 2 2 sampled 0; extra - 0.7 0.7 sampled 1; MPI_Allreduce 200 0.5 0.5 mpi 0; main - 2.7 0 sampled 1; common - 2 0 sampled 0'
	shows nodes/0/profile '1 4' 'exp 1; MPI_Allreduce 0.5; extra 0.1; main 0; common 0'
	grep -v ' def ' run | aims-tally | columns 1 3 4 | cmp - <(aimsfs cat run profile | columns 1 3 4)
	shows tally/samples '1 2' 'exp 2000; extra 700; MPI_Allreduce 500; main 0; common 0; global_sum 0'
}
check 'sampled routines stand beside calls in the profile, also without their definitions' fills_the_profile

hides_inside_regions() {
	TICK=1 invent "$UNEVEN"
	{ region 1 0 1.6 solve && cat run; } | sort -s -k1,1n >lines
	aimsfs pack -o - lines >run
	shows nodes/1/profile '1 4 10' 'solve 1.6 region; MPI_Allreduce 0 mpi'
}
check 'samples inside a region add no row' hides_inside_regions

fills_the_tree() {
	TICK=1 invent "$UNEVEN"
	shows tally/calltree '7 3 4 5' "main - 3.2 0; main;common - 2 0; main;common;exp - 2 2; main;extra - 0.7 0.7; \
main;global_sum - 0.5 0; main;global_sum;MPI_Allreduce 200 0.5 0.5"
	shows tally/paths '2 3 4' "0 700 main@a.c:101;extra; 0 2000 main@a.c:102;common@common.c:5;exp; \
200 500 main@a.c:103;global_sum@sum.c:3"
	same "$(aimsfs cat run tally/stacks | xargs)" \
		'main;common;exp 2000000000 main;extra 700000000 main;global_sum;MPI_Allreduce 500000000'
	aimsfs cat run view/flame.svg | grep -F 'MPI_Allreduce: 500 ms'
	shows only/1/time/0.8-1.6/tally/calltree '1 4' 'main 0.8; common 0.5; exp 0.5; extra 0.3; global_sum 0; MPI_Allreduce 0'
}
check 'calls stand under their paths, with samples between them, on views too' fills_the_tree

# A step takes 6 + 10 + 4 ms. Even, its first routine takes 3.5 ms and its last 3.
balances_two_routines() {
	TICK=1 invent 'extra:1:6 common/exp:10:10 sum last:4:2 sum'
	near "$(span whatif/balance=extra,balance=last)" 1.65 0.02
	near "$(span whatif/balance=extra,balance=all)" 1.65 0.02
	must_fail 1 'one of common and exp runs inside the other' aims-predict balance=common,balance=exp run
}
check 'routines are balanced together, unless one holds the other' balances_two_routines

appends_attributes() {
	printf '%s\n' '0 0 0 0 def path - - - - a.c:1 path=1,routine=f' '1 1 0 0 call MPI_Send - - - - a.c:1 a=1,path=1,b=2' >run
	shows tally/calltree '7 4' 'f 1; f;MPI_Send 1'
	shows events 12 'routine=f,path=1; a=1,b=2,path=1'
}
check 'a path is kept if a script appends attributes' appends_attributes

keeps_runs_apart() {
	printf '%s\n' '0 0 0 0 def path - - - - a.c:1 routine=f,path=1' '0 0 1 0 def path - - - - b.c:1 parent=9,routine=g,path=1' \
		'1 1 0 0 call MPI_Send - - - - a.c:1 path=1' '1 2 1 0 call MPI_Send - - - - b.c:1 path=1' \
		'4 1 1 0 call MPI_Recv - - - - b.c:1 path=2' >run
	shows tally/calltree '7 4' '... 2; ...;g 2; ...;g;MPI_Send 2; MPI_Recv 1; f 1; f;MPI_Send 1'
}
check 'one number for two paths, and a definition that is missing, give no wrong path' keeps_runs_apart

names_the_difference() {
	TICK=1 invent "$UNEVEN"
	says '^1\. 16% of the run \(250 ms a node\) is lost to uneven work on node 1, in extra\(\) at extra.c:7, called from main\(\) at a.c:101\.$'
	grep -E 'It takes (5.9|6|6.[01]).? ms a step there and (9.. us|(1|1.[01].?) ms) on node 0, which waits in MPI_Allreduce at a.c:103' said
	grep -F 'Gain: 250 ms of 1.6 s, if extra() were even.' said
	grep -F 'The hottest function is common() at common.c:5' said
	same "$(first tune/findings 1 4 7 9)" 'imbalance 1 balance=extra extra'
	near "$(first tune/findings 6)" 0.25 0.001
	same "$(first tune/causes 1 9) $(first tune/critpath 1 8)" '1 extra 1 extra'
	shows tune/tree/summary '1 2 5' 'computing 2.7 -; wait-nxn 0.5 extra'
	near "$(aimsfs cat run tune/tree/computing/summary | awk '$1 == "extra" { print $2 }')" 0.7 0.03
}
check 'the routine that is named is the one that differs, not the hottest' names_the_difference

# One step takes a second longer on node 1. A usual one takes 16 ms.
shows_usual_step() {
	TICK=1 invent "$UNEVEN"
	awk '$1 >= 0.805 { $1 += 1 } $1 < 0.805 && $1 + $2 > 0.805 && $5 == "call" { $2 += 1 } 1' CONVFMT=%.9f run >stretched
	aimsfs cat stretched tune/findings | awk '$1 == "imbalance" { split($8, at, "[/-]"); print at[3] - at[2] }' >window
	near "$(cat window)" 0.02 0.004
}
check 'work that is uneven in every step is shown in a usual step, and not in the longest' shows_usual_step

offers_both_ways() {
	TICK=1 invent 'extra:0:6 common:10:10 sum'
	says 'Try: share out the work of extra\(\), or make it faster\.$'
	TICK=1 invent "$UNEVEN"
	says 'Try: give node 1 less of the work\.$'
}
check 'a routine that one node runs alone may be shared out or made faster' offers_both_ways

# A step is four ticks, so plain counts give extra() 4 or 8 ms on node 1, and 0 or 4 on node 0.
is_not_fooled_by_the_tick() {
	for PHASE in 0.2 0.9 1.5 2.5 3.1 3.9; do
		invent "$UNEVEN"
		same "$PHASE $(first tune/findings 9)" "$PHASE extra"
		near "$(first tune/findings 6)" 0.25 0.07
	done
}
check 'steps that keep time with the tick get the same answer' is_not_fooled_by_the_tick

# A step computes for 60 us on node 0 and 80 us on node 1. So first() has 4 of 140, and work() 96.
is_not_fooled_by_a_samples_own_time() {
	STEPS=40000 TICK=3.7137 DELAY=0.08 invent 'first:0.002:0.002 work:0.038:0.058 last:0.02:0.02 sum'
	same "$(first tune/findings 1 9)" 'imbalance work'
	aimsfs cat run tune/facts >facts
	near "$(sed -n 's/^(hotspot (name "work") (share \([0-9.]*\).*/\1/p' facts)" 0.686 0.03
	STEPS=20000 TICK=1 DELAY=0.08 SCATTER=0.2 invent 'work:0.03:0.03 last:0.007:0.007 sum'
	says 'The run has 20,000 steps'
	refute grep -E 'steps each take|One step in' said
}
check 'brief steps get the same answer, though each sample makes its step longer' is_not_fooled_by_a_samples_own_time

# Of node 1's samples in the first half of a step, a single one is left, and it is of another routine.
doubts_a_lone_sample() {
	TICK=0.37 invent 'common:10:12 sum'
	awk '$3 != 1 || $5 != "sample" || ($1 * 1000 + 1e-6) % 12 >= 6 { print; next }
		($1 * 1000 + 1e-6) % 12 > 5.7 && !kept++ {
			print 0, 0, 1, 0, "def path - - - - - parent=1,routine=stray,path=99"
			print $1, 0, 1, 0, "sample stray - - - - stray.c:7 stack=main;stray,period=370000,path=99"
		}' run | sort -s -k1,1n -k3,3n >lines
	mv lines run
	says 'uneven work on node 1'
	refute grep stray said
}
check 'a single sample names no routine, however much time it stands for' doubts_a_lone_sample

tells_callers_apart() {
	TICK=3.7 invent 'advect:4:4 sum diffuse:4:4 sum chemistry:1:7 sum output:1:1 sum'
	shows tune/waits '2 3 5' '0 a.c:106 0.6'
	says 'uneven work on node 1, in chemistry\(\).*a.c:105'
	grep -F 'waits in MPI_Allreduce at a.c:106, through global_sum().' said
	same "$(span whatif/skip=a.c:106) $(span whatif/cpu@sum.c:3=2)" '1.600000000 0.800000000'
	same "$(aimsfs cat run whatif/skip=sum.c:3/tune/waits | wc -l)" 1
}
check "each caller of a wrapper has its own site, and the wrapper's still stands for all" tells_callers_apart

# The wrapper has two calls, and node 0 makes one and node 1 the other. Node 0 waits 3 s.
takes_any_wrapped_site() {
	for node in 0 1; do
		echo "0 0 $node 0 def path - - - - a.c:1 routine=main,path=1"
		echo "0 0 $node 0 def path - - - - sum.c:$node parent=1,routine=sum,wrapper=1,path=$((node + 2))"
		echo "$((1 + 3 * node)) $((4 - 3 * node)) $node 0 call MPI_Barrier - - - world sum.c:$node path=$((node + 2))"
	done | sort -s -k1,1n >run
	shows tune/waits '2 3 5' '0 a.c:1 3'
	same "$(span whatif/skip=sum.c:0) $(span whatif/skip=sum.c:1)" '4.000000000 4.000000000'
}
check "each of a wrapper's sites is known, whichever is read last" takes_any_wrapped_site

names_the_parent() {
	TICK=0.37 invent 'step/a:1:3 step/b:1:3 step/c:1:3 common:10:10 sum'
	same "$(first tune/findings 9)" step
	TICK=0.37 invent 'a:2:4 b:2:4 c:2:4 d:2:4 e:2:4 sum'
	says 'No one routine makes that difference'
	same "$(first tune/findings 9) $(first tune/causes 9)" '- -'
}
check 'a difference that is spread goes to the routine above, but never to main' names_the_parent

# Of the 10 ms by which node 1 is late, 5.5 are in a(), and the rest in three routines.
tells_of_the_rest() {
	TICK=0.37 invent 'a:1:6.5 b:1:2.5 c:1:2.5 d:1:2.5 common:10:10 sum'
	says 'uneven work on node 1, in a\(\)'
	grep -E 'Other routines make 4[3-7]% of the difference\.' said
	says 'With the work spread evenly, the run would take 1.9 s, not 2.4 s' # not just the 5.5 ms
	TICK=1 invent "$UNEVEN"
	aimsfs cat run tune/diagnosis | refute grep 'Other routines'
}
check 'a routine that has only a part of the difference is not given all of it' tells_of_the_rest

admits_too_few() {
	STEPS=2 TICK=7 invent "$UNEVEN"
	says 'The samples are too few to tell in which routine'
	same "$(first tune/findings 1 9) $(first tune/causes 9)" 'imbalance - -'
	refute grep -E '(extra|common)\(' said
}
check 'too few samples name no routine, and say so' admits_too_few

follows_what_wanders() {
	SWAP=1 TICK=0.37 invent "$UNEVEN"
	same "$(first tune/findings 1 9) $(first tune/causes 9)" 'wandering-imbalance extra extra'
}
check 'work that moves from node to node is traced to the routine that varies' follows_what_wanders

shows_time_off() {
	TICK=1 invent 'common:10:10 (off-cpu):0:6 sum'
	same "$(first tune/causes 1 5 9) $(first tune/findings 9)" '1 off-cpu (off-cpu) -'
	says 'That difference is time off the processor'
	near "$(aimsfs cat run tune/tree/summary | awk '$1 == "off-cpu" { print $2 }')" 0.6 0.03
	same "$(aimsfs cat run profile | awk '$1 == "(off-cpu)" { print $4, $10 }')" '0.600000000 sleep'
	TICK=1 invent 'common:4:4 (off-cpu):6:6 sum'
	says '4.% of the time goes to computing, [56].% to threads that are off the processor'
	refute grep healthy said
}
check 'time off the processor is not computing' shows_time_off

sees_through_preemption() {
	TICK=0.37 invent 'extra:1:6 (off-cpu):2:12 sum'
	same "$(first tune/causes 9)" extra
}
check 'time off the processor that comes with more work does not hide the routine' sees_through_preemption

predicts_routines() {
	TICK=0.37 invent "$UNEVEN"
	near "$(span whatif/cpu@extra=2)" 1.3 0.02
	near "$(span whatif/cpu@common=2)" 1.1 0.02
	near "$(span whatif/cpu@common=2,cpu@exp=2,cpu@1@extra=3)" 0.45 0.02
	near "$(span whatif/cpu@0@common=2)" 1.6 0
	near "$(span whatif/balance=extra)" 1.35 0.001
	near "$(span whatif/balance=common)" 1.6 0.02
	for view in cpu@extra=2:0.3 balance=extra:0.35; do
		aimsfs cat run "whatif/${view%:*}/nodes/1/profile" >table
		near "$(awk '$1 == "extra" { print $4 }' table)" "${view#*:}" 0.02
		near "$(awk '$1 == "exp" { print $4 }' table)" 1 0.02
	done
	aimsfs cat run whatif/cpu=1/events | cmp - <(aimsfs cat run events)
	must_fail 1 'nor any sampled routine' aimsfs cat run whatif/cpu@nothing=2/info
}
check 'whatif/ takes a sampled routine, and its profile shows the change' predicts_routines

is_stored() {
	invent "$UNEVEN"
	aimsfs pack -o run.aims run
	aimsfs cat run.aims tune/tree/computing/summary >before
	aimsfs analyze run.aims
	[ -s "$(find "$XDG_CACHE_HOME" -name '*.sampled' | head -n 1)" ]
	aimsfs cat run.aims tune/tree/computing/summary | cmp - before
}
check 'analyze keeps the routines with its results' is_stored

# In each step of 4 s the nodes trade at sites of their own, and then node 0 alone burns. Shared out, a step takes 2 s.
# If node 1 did its half before the trade, it would still take 4.
shares_a_routine_of_one_node() {
	local start
	line 0 0 0 def path - - - routine=burn,path=1 >run
	for start in 0 4 8 12 16; do
		SITE=a.c:1 send 0 "$start" "$start" 1
		SITE=a.c:2 recv 0 "$start" "$start" 1
		line $((start + 2)) 0 0 sample burn - - - stack=burn,period=4000000000,path=1
		SITE=a.c:9 coll 0 $((start + 4)) $((start + 4)) MPI_Allreduce
		SITE=a.c:3 send 1 "$start" "$start" 0
		SITE=a.c:4 recv 1 "$start" "$start" 0
		SITE=a.c:9 coll 1 "$start" $((start + 4)) MPI_Allreduce
	done >>run
	near "$(span whatif/balance=burn)" 10 0.01
}
check 'a node that never runs a routine takes its share where the others do' shares_a_routine_of_one_node

# 100 steps of 10 ms, and on node 1 50 ms more in every tenth.
keeps_a_rare_routine_in_its_steps() {
	TICK=1 EVERY=10 invent 'force:10:10 dump:0:50 sum'
	near "$(span whatif/cpu@dump=1000)" 1.0005 0.005
	near "$(span whatif/balance=dump)" 1.25 0.005
}
check 'a routine that runs in a few steps is sped up and spread in those' keeps_a_rare_routine_in_its_steps

# A step of 15 us has a reduction of 3 us, after work of 4 us on node 0 and 12 us on node 1.
uneven_in_tiny_steps() {
	awk 'function line(us, rest) { printf "%.6f %s\n", us / 1e6, rest }
	BEGIN {
		for (node = 0; node < 2; node++) {
			line(0, "0 " node " 0 def path - - - - - routine=force,path=1")
			work = node ? 12 : 4
			for (step = 0; step < 30000; step++) {
				if (step % (1200 / work) == 0)
					line(15 * step + 1, "0 " node " 0 sample force - - - - - stack=force,period=1200000,path=1")
				line(15 * step + work, sprintf("%.6f ", (15 - work) / 1e6) node " 0 call MPI_Allreduce - - - world a.c:9 -")
			}
		}
	}' | sort -s -k1,1n >run
	shows tune/findings '1 9' 'imbalance force; collectives -'
}
check 'uneven work is found in steps of microseconds, where samples show it' uneven_in_tiny_steps

finish
