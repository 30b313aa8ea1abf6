#!/bin/bash
# Waits between threads, their causes and their findings, on invented runs that are worked out on paper.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/paper.sh"

on() { # THREAD NODE FROM UNTIL NAME [ATTRS]
	THREAD=$1 COMM=- call "${@:2}"
}

begin() { # NODE [CORES]
	local thread
	line 0 0 "$1" def node - - - cores=8
	for thread in 0 1; do
		THREAD=$thread line 0 0 "$1" def track - - - "kind=thread,name=t$thread,sync=1"
		THREAD=$thread line 0 0 "$1" def affinity - - - "cores=${2:-2},core=0"
	done
}

# team NODE NUMBER IDLE-SINCE START END-OF-0 END-OF-1
team() {
	local SITE=k.c:5 team=team=$2,size=2 end=$(($5 > $6 ? $5 : $6))
	on 0 "$1" "$4" "$4" omp_parallel "$team"
	on 1 "$1" "$3" "$4" omp_idle "$team"
	on 0 "$1" "$5" "$end" omp_join "$team,round=0"
	on 1 "$1" "$6" "$end" omp_join "$team,round=0"
}

finds() {
	shows tune/findings '1 2 5 6' "$1"
}

# Twice, thread 0 works 2 s and thread 1 10 s.
imbalance() {
	{ begin 0; team 0 1 0 0 2 10; team 0 2 10 10 12 20; } >run
	shows tune/waits '1 3 4 5' 'thread-barrier k.c:5 2 16'
	shows tune/causes '2 3 6' 'omp_parallel k.c:5 16'
	shows tune/critpath '2 6' 'omp_parallel 20'
	shows tally/threads '2 3 4 5 6 7 8' '0 t0 20 4 0 16 0; 1 t1 20 20 0 0 0'
	holds whatif/balance=k.c:5/info span 12
	holds whatif/balance=threads/info span 12
	finds 'thread-imbalance 40 k.c:5 8'
	aimsfs cat run tune/diagnosis | grep -F '40% of the run (8 s a thread) is lost to uneven work among threads'
}
check 'uneven shares: the wait, its cause, the path, the gain and the finding' imbalance

# Five steps of 10 s, between 1 s of initializing and 1 s of finalizing.
is_no_trial() {
	local at
	{
		begin 0
		call 0 0 1 MPI_Init
		for at in 1 11 21 31 41; do team 0 "$at" "$at" "$at" $((at + 2)) $((at + 10)); done
		call 0 51 52 MPI_Finalize
		on 1 0 51 52 omp_idle
	} >run
	aimsfs cat run tune/diagnosis | tee said
	grep -F 'The run has 5 steps of 10 s' said
	refute grep "steps' time" said
}
check 'steps that fill the run do so for all its threads' is_no_trial

healthy() {
	{ begin 0; team 0 1 0 0 50 49; team 0 2 50 51 100 100; } >run
	finds ''
	aimsfs cat run tune/diagnosis | grep -F 'The run is healthy: 99%'
}
check 'even shares with little between them are healthy' healthy

# 8 s alone before a region of 2 s, and 4 s after it. The pool's last wait outlasts finalizing.
serial() {
	{ begin 0; team 0 1 0 8 10 10; on 1 0 10 15 omp_idle; call 0 14 15 MPI_Finalize; } >run
	shows tune/waits '1 5' 'thread-idle 8; thread-idle 4'
	holds whatif/serial=2/info span 9
	finds 'serial-section 42.86 k.c:5 6'
	shows tally/nodes '2 3' '15 14'
	cmp <(aimsfs cat run events) <(aimsfs cat run whatif/serial=1/events)
}
check 'serial work idles the pool, until finalizing begins' serial

# Node 0's second thread takes 9 s, and all others 3 s.
hybrid() {
	{
		begin 0; team 0 1 0 0 3 9; coll 0 9 10 MPI_Barrier
		begin 1; team 1 1 0 0 3 3; coll 1 3 10 MPI_Barrier
	} >run
	shows tune/causes '1 2 6 8' '0 omp_parallel 12 6'
	holds whatif/balance=k.c:5/info span 7
	aimsfs cat run tune/efficiency >shown
	same "$(grep -E 'parallel|balance|threads' shown | columns 1 2)" 'parallel 0.6; load-balance 0.6667; threads 4; hybrid-parallel 0.45; hybrid-load-balance 0.5; openmp-parallel 0.75; openmp-load-balance 0.75'
}
check "a wait in MPI is traced to a slow thread of another node, and POP's figures multiply" hybrid

# Thread 0 holds the lock until HELD s. Thread 1 asks at 1 s, and works 2 s after it.
locked() {
	begin 0
	on 1 0 0 0 pthread_start
	SITE=l.c:9 on 0 0 "$1" "$1" pthread_mutex_unlock object=7
	SITE=l.c:3 on 1 0 1 "$1" pthread_mutex_lock object=7
	on 1 0 "$2" "$2" pthread_exit object=8
	on 0 0 "$1" "$2" pthread_join object=8
}

lock() {
	locked 7 9 >run
	shows tune/waits '1 3 5' 'thread-lock l.c:3 6; thread-idle a.c:1 2'
	shows tune/critpath '3 6' 'l.c:9 7; a.c:1 2'
	finds 'lock-contention 37.5 l.c:3 2'
	locked 1.2 9 >run
	finds ''
}
check "a lock's holder is the cause, and a thread that waits to join another is no loss" lock

# Each node's second thread is blocked all along, and is joined at the end. The first works 9 s or 3 s in each step.
watched() { # WHAT-SAMPLES-FIND
	local node step second
	for node in 0 1; do
		begin "$node"
		line 0 0 "$node" def path - - - "routine=$1,path=1"
		on 1 "$node" 0 0 pthread_start
		for step in 0 9; do
			call "$node" $((step + 9 - 6 * node)) $((step + 9)) MPI_Barrier
		done
		for second in $(seq 0 17); do
			THREAD=1 line "$second.5" 0 "$node" sample "$1" - - - period=1000000000,path=1
		done
		on 0 "$node" 18 19 pthread_join object=8
		on 1 "$node" 19 19 pthread_exit object=8
	done | sort -s -g -k 1,1
}

blocked_thread() {
	watched '(off-cpu)' >run
	holds whatif/balance=all/info span 13
	holds whatif/cpu=3/whatif/cpu=2/info span 3.166666667
	cmp <(aimsfs cat run events) <(aimsfs cat run whatif/cpu=1/events)
	watched compress >run
	holds whatif/balance=all/info span 19
}
check 'a thread that is blocked while its node goes on holds no prediction up, but one that works does' blocked_thread

# The second thread seems to work until it is dismissed: by a join 0.1 s before its end, or by the program's end.
dismissed() {
	watched compress | sed 's/^19 /18.1 /; /pthread_join/s/^18 1.0*/18 0.1/' >run
	holds whatif/balance=all/info span 12.1
	watched compress | sed '/pthread_join/{s/pthread_join/MPI_Finalize/; s/^18 1.0*/18 0.5/}' >run
	holds whatif/balance=all/info span 13
	shows tune/critpath '5 6' 'computing 9.5; computing 9; setup 0.5' # two steps, finalizing, and the thread's end
}
check 'nor does one that works until it is dismissed' dismissed

# Node 0's second thread stands in a barrier until the first, which waits for node 1, has made a task.
task_ends_a_piece() {
	{
		begin 0 && begin 1
		on 1 0 0 0 pthread_start
		on 1 0 0 9 omp_barrier
		call 0 2 8 MPI_Barrier && call 1 8 8 MPI_Barrier
		on 1 0 10 10 pthread_exit object=8
	} | sort -s -g -k 1,1 >run
	shows tune/waits '1 2 5' 'thread-barrier 0 8; wait-barrier 0 6'
	holds whatif/cpu@1=2/info span 6
}
check 'a piece of a barrier waits for the latest call of another thread' task_ends_a_piece

# Both nodes work 3 s. Node 0 then waits 6 s for a signal that never comes, on this thread.
timed_out() { # THREAD
	begin 0
	begin 1
	on "$1" 0 3 9 pthread_cond_timedwait object=7
	call 0 9 9 MPI_Barrier
	call 1 3 9 MPI_Barrier
}

lone_wait() {
	timed_out 0 >run
	shows tune/causes '1 5 6' '0 sleep 6'
	timed_out 1 >run
	shows tune/causes '1 5 6' '0 computing 6'
}
check 'a wait that nobody ends is sleep on the thread that communicates, and rest on another' lone_wait

# The first thread only waits for the second, which works 9 s on node 0 and 3 s on node 1. Waking takes 1 s.
delegating() {
	local node end
	for node in 0 1; do
		end=$((9 - 6 * node))
		begin "$node"
		on 1 "$node" 0 0 pthread_start
		SITE=m.c:2 on 0 "$node" 0 $((end + 1)) sem_wait object=7
		SITE=w.c:8 on 1 "$node" "$end" "$end" sem_post object=7
		SITE=m.c:3 call "$node" $((end + 1)) 10 MPI_Barrier
	done
}

delegated() {
	delegating >run
	holds whatif/balance=all/info span 7
	holds whatif/balance=w.c:8/info span 7
	aimsfs cat run tune/diagnosis | grep -F 'Node 1 waits in MPI_Barrier at m.c:3.'
	# Other work, for which nobody waits, changes nothing. Nor does a futex in place of the semaphore.
	{ delegating && SITE=w.c:9 on 1 1 4 4 pthread_mutex_unlock; } | sed 's/sem_wait/futex_wait/; s/sem_post/futex_wake/' |
		sort -s -g -k 1,1 >run
	holds whatif/balance=w.c:8/info span 7
}
check 'work that another thread does while the first waits for it is spread, and holds up the other node' delegated

# displaced SECONDS: as that, but the first thread loses its core as it wakes the second. It gets it back 1 s after that
# has done, and then computes so long.
displaced() {
	local node end
	for node in 0 1; do
		end=$((10 - 6 * node))
		begin "$node"
		SITE=w.c:7 on 1 "$node" 0 1 sem_wait object=7
		SITE=m.c:2 on 0 "$node" 1 $((end + 1)) sem_post object=7
		SITE=w.c:7 on 1 "$node" "$end" $((11 + $1)) sem_wait object=7
		SITE=m.c:3 call "$node" $((end + 1 + $1)) $((11 + $1)) MPI_Barrier
	done | sort -s -g -k 1,1 >run
}

loses_its_core() {
	displaced 0
	same "$(aimsfs cat run tune/waits | grep -v w.c:7 | columns 1 2 3 5)" \
		'thread-idle 0 m.c:2 9; wait-barrier 1 m.c:3 6; thread-idle 1 m.c:2 3'
	holds whatif/balance=all/info span 8
	holds whatif/cores=own/info span 10
	# With work of its own to do, it could have done that meanwhile.
	displaced 2
	holds whatif/cpu@w.c:7=3/info span 7
	aimsfs cat run whatif/cores=own/events | awk '$3 == 0 && $6 == "MPI_Barrier" { print; exit $1 != 3 }'
}
check 'a thread that loses its core as it wakes another waits for that one' loses_its_core

# Node 1's first thread does not wait for its second, whose 3 s so have nothing to go by. Its own share is 4.5 s.
unseen_hand_off() {
	{ delegating | awk '!($3 == 1 && $6 ~ /sem_wait|MPI_Barrier/)' && SITE=m.c:3 call 1 0.001 10 MPI_Barrier; } |
		sort -s -g -k 1,1 >run
	holds whatif/balance=all/info span 5.5005
}
check "a helper's work is not scaled by a thread that has next to none" unseen_hand_off

# uneven_pool SECONDS: in each of four steps of 20 s, thread 1 works so long and then waits for thread 0's signal.
uneven_pool() {
	local at
	begin 0
	on 1 0 0 0 pthread_start
	for at in 0 20 40 60; do
		SITE=p.c:4 on 1 0 $((at + $1)) $((at + 20)) pthread_cond_wait object=7
		SITE=p.c:6 on 0 0 $((at + 20)) $((at + 20)) pthread_cond_broadcast object=7
	done | sort -s -g -k 1,1
}

parked() {
	uneven_pool 4 >run
	aims-diagnose run | tee said | grep -F "or futexes, for 40% of all threads' time, mostly at p.c:4."
	refute grep healthy said
	must_fail 1 'the run has no barriers or parallel regions of threads' aims-predict balance=threads run
	uneven_pool 19 >run
	aims-diagnose run | grep -F 'The run is healthy'
	uneven_pool 1 >run
	aims-diagnose run | grep -F 'The run is healthy'
}
check 'a run is not called healthy if its workers mostly wait on a condition, but may have a thread for odd jobs' parked

# steps THREAD: it works 9 s or 3 s in each of four steps, from 1 s on.
steps() {
	local node step
	for node in 0 1; do
		begin "$node"
		on 1 "$node" 0 0 pthread_start
		for step in 1 10 19 28; do
			THREAD=$1 coll "$node" $((step + 9 - 6 * node)) $((step + 9)) MPI_Barrier
		done
		THREAD=$1 COMM=- call "$node" 1 1 MPI_Comm_rank
	done
}

# The second thread ends at 38 s. Even work would save 3 s a step.
joined() {
	local node
	for node in 0 1; do
		on 1 "$node" 38 38 pthread_exit object=8
		on 0 "$node" 37.5 39 pthread_join object=8
	done
}

side_threads() {
	local node second
	{
		steps 0 && joined
		for node in 0 1; do
			for second in $(seq 1 36); do
				on 1 "$node" "$second.1" "$second.9" usleep
				on 1 "$node" "$second.9" "$second.9" MPI_Iprobe
			done
		done
	} | sort -s -g -k 1,1 >run
	holds whatif/balance=all/info span 27
	shows tune/findings '1 6' 'imbalance 12'
}
check 'a thread that tests and sleeps in turn is no loss, and holds no prediction up' side_threads

second_thread_leads() {
	local node
	{
		steps 1 && joined
		for node in 0 1; do
			on 0 "$node" 0 37.5 usleep repeat=100
		done
	} | sort -s -g -k 1,1 >run
	holds whatif/balance=all/info span 27
}
check 'work is spread on the thread that does it, while the first only sleeps' second_thread_leads

# On each node one thread works 9 s or 3 s in each of four steps. Node 1 hands the first two barriers to its second.
threads_take_turns() {
	local step end
	{
		begin 0 && begin 1
		for step in 0 1 2 3; do
			end=$((10 * step + 10))
			coll 0 $((end - 1)) "$end" MPI_Barrier
			if ((step < 2)); then
				on 0 1 $((end - 7)) $((end - 7)) sem_post object=1
				on 0 1 $((end - 7)) "$end" sem_wait object=2
				on 1 1 $((step ? end - 11 : 0)).6 $((end - 7)).5 sem_wait object=1
				THREAD=1 coll 1 $((end - 7)).5 $((end - 1)).5 MPI_Barrier
				on 1 1 $((end - 1)).5 $((end - 1)).5 sem_post object=2
			else
				coll 1 $((end - 7)) "$end" MPI_Barrier
			fi
		done
	} | sort -s -g -k 1,1 >run
	holds whatif/balance=all/info span 29 # 6 s of work and 1 s of barrier a step, and 0.5 s for each handing over
}
check 'work is spread evenly though threads take turns at the collectives' threads_take_turns

burst() { # SECONDS-IN-THE-RUNTIME
	local SITE=k.c:5 thread
	begin 0
	on 0 0 0 0 omp_parallel team=1,size=2,repeat=1000000
	on 1 0 0 0 omp_idle team=1,size=2,repeat=1000000
	for thread in 0 1; do
		on "$thread" 0 "$(minus 10 "$1")" 10 omp_join team=1,repeat=1000000
	done
}

small_regions() {
	burst 6 >run
	finds 'small-regions 60 k.c:5 6'
	burst 0.1 >run
	finds ''
	{
		burst 6
		burst 4 | awk '$5 == "call" && $6 ~ /^omp_/ { $1 += 10; sub(/k.c:5/, "k.c:9"); sub(/team=1/, "team=2"); print }'
	} >run
	aimsfs cat run tune/diagnosis >told
	grep -F 'each one there costs a thread 6 us beside its work. 40% of this loss arises at other sites.' told
	grep -F 'Without that cost at this site alone, the run would take 14 s, not 20 s' told
}
check 'regions that cost more than they do' small_regions

shared_core() {
	{ begin 0 1; team 0 1 0 0 2 10; } >run
	shows tune/findings '1 2 6' 'shared-core 50 5'
	aimsfs cat run tune/diagnosis | grep -F 'mpirun --map-by slot:PE=2'
}
check 'threads that share a core are told that, and nothing else' shared_core

# crew OWN FROM-UNTIL...: the first thread works until 1 s, starts a thread for each span, works until OWN, and joins them.
# A join that waits returns 1 s after its thread has ended.
crew() {
	local at=$1 thread=0 span until
	line 0 0 0 def node - - - cores=8
	line 0 0 0 def track - - - kind=thread,sync=1
	for span in "${@:2}"; do
		SITE=c.c:2 on 0 0 1 1 pthread_create object=$((++thread))
	done
	thread=0
	for span in "${@:2}"; do
		SITE=- on $((++thread)) 0 "${span%-*}" "${span%-*}" pthread_start object="$thread"
		SITE=- on "$thread" 0 "${span#*-}" "${span#*-}" pthread_exit object=1"$thread"
	done
	thread=0
	for span in "${@:2}"; do
		until=$((at > ${span#*-} ? at : ${span#*-} + 1))
		SITE=c.c:4 on 0 0 "$at" "$until" pthread_join object=1$((++thread))
		at=$until
	done
}

in_order() {
	sort -s -g -k 1,1 >run
}

started_later() {
	crew 1 1-5 1-5 | in_order
	holds whatif/cpu@c.c:2=2/info span 5.5
}
check 'a thread starts sooner if the work before its creation is quicker' started_later

# In each, one core works 2 s and then waits 8 s.
uneven_crew() {
	local spans
	crew 1 1-3 1-11 | in_order
	shows tune/findings '1 3 5 6' 'thread-imbalance 8 c.c:4 3' # both joins keep their 1 s
	for spans in '1 1-11 1-3' '3 1-11'; do
		# shellcheck disable=SC2086
		crew $spans | in_order
		shows tune/findings '1 3 5 6' 'thread-imbalance 8 c.c:4 4'
		holds whatif/balance=threads/info span 8
		cmp <(aimsfs cat run events) <(aimsfs cat run whatif/cpu=1/events)
	done
	aimsfs cat run tune/diagnosis | grep -F 'uneven work among threads, which are joined at c.c:4'
}
check 'threads that are started and joined together meet as at a barrier' uneven_crew

no_crew() {
	local spans
	for spans in '1 1-11' '11 1-2' '21 1-2 1-5' '1 1-5 7-11'; do
		# shellcheck disable=SC2086
		crew $spans | in_order
		finds ''
	done
	{ crew 3 1-4 1-11 && coll 0 2 2 MPI_Barrier; } | in_order
	finds ''
	must_fail 1 'no barriers or parallel regions' aimsfs cat run whatif/balance=threads/info
}
check 'not so a hand-off, helpers, a late start, or threads that work beside MPI calls' no_crew

# pool WAITS-FOR SLEEPS-ON FROM-UNTIL...: thread 0 wakes the others at 1 s, and wakes 1 s after the last has done.
pool() {
	local thread=0 span last=0
	line 0 0 0 def track - - - kind=thread,sync=1
	SITE=p.c:2 on 0 0 1 1 pthread_cond_broadcast object=1
	for span in "${@:3}"; do
		SITE=p.c:8 on $((++thread)) 0 0 "${span%-*}" pthread_cond_wait object=1
		SITE=p.c:9 on "$thread" 0 "${span#*-}" "${span#*-}" pthread_cond_signal "object=$1"
		SITE=p.c:8 on "$thread" 0 "${span#*-}" 13 pthread_cond_wait "object=$2"
		last=$((last > ${span#*-} ? last : ${span#*-}))
	done
	SITE=p.c:3 on 0 0 1 $((last + 1)) pthread_cond_wait "object=$1"
	call 0 $((last + 1)) 13 MPI_Finalize
}

# One core works 2 s and then waits 8 s.
uneven_pool_round() {
	pool 2 1 1-3 1-11 | in_order
	shows tune/findings '1 3 5 6' 'thread-imbalance 8 p.c:3 4'
	holds whatif/balance=p.c:3/info span 9
	aimsfs cat run tune/diagnosis | grep -F 'uneven work among threads, which are awaited at p.c:3'
	cmp <(aimsfs cat run events) <(aimsfs cat run whatif/cpu=1/events)
}
check 'so do threads that are woken in a pool, and awaited' uneven_pool_round

no_pool_round() {
	local how
	for how in '1 1 1-3 1-11' '2 3 1-3 1-11' '2 1 9-11 1-9'; do
		# shellcheck disable=SC2086
		pool $how | in_order
		finds ''
	done
}
check 'not if they queue for a lock, stop for something else, or run one after the other' no_pool_round

# Thread 0 only waits at the barrier. Thread 1 works 4 s, and thread 2 so long.
barrier_master() {
	local thread until=(1 5 $((1 + $1)))
	line 0 0 0 def track - - - kind=thread,sync=1
	call 0 0 1 MPI_Init
	for thread in 0 1 2; do
		SITE=b.c:2 on "$thread" 0 1 1 pthread_barrier_wait object=1,size=3,round=0
		SITE=b.c:4 on "$thread" 0 "${until[thread]}" "${until[2]}" pthread_barrier_wait object=1,size=3,round=1
	done
}

hands_out_at_barrier() {
	barrier_master 4 | in_order
	finds ''
	barrier_master 10 | in_order
	shows tune/findings '1 3 5 6' 'thread-imbalance 6 b.c:4 3'
}
check 'the thread that communicates may only hand out work at a barrier' hands_out_at_barrier

# talker THREAD FIRST LAST: it makes a barrier in each of these seconds.
talker() {
	local at
	for at in $(seq "$2" "$3"); do THREAD=$1 SITE=${OWN_SITES:+t.c:$1} coll 0 "$at.5" "$at.6" MPI_Barrier; done
}

steps_of_a_thread() {
	local thread
	{ for thread in 0 1 2 3 4; do THREAD=$thread alive 0 0; done && talker 5 1 9; } | in_order
	same "$(aimsfs cat run tally/steps | grep -c '^[0-9]')" 9
	{ alive 0 0 && talker 1 1 5 && talker 2 6 8 && talker 3 10 12; } | in_order
	same "$(aimsfs cat run tally/steps | grep -c '^[0-9]') $(aimsfs cat run tune/phases | grep -c "^[0-9].* steps")" '11 1'
	same "$(aimsfs cat run step/7-9/tally/steps | columns 1)" '7; 8; 9'
	{ alive 0 0 && OWN_SITES=1 && talker 1 1 5 && talker 2 6 8 && talker 3 10 12; } | in_order
	shows tally/steps 1 ''
}
check 'any thread may take the steps, or several in turn, but not one that others relieve' steps_of_a_thread

# Node 1 computes 6 s longer. Then each node has a thread work for 6 s.
equal_hand_offs() {
	local node at
	for node in 0 1; do
		at=$((1 + 6 * node))
		line 0 0 "$node" def track - - - kind=thread,sync=1
		SITE=c.c:2 on 0 "$node" "$at" "$at" pthread_create object=1
		SITE=- on 1 "$node" "$at" "$at" pthread_start object=1
		SITE=- on 1 "$node" $((at + 6)) $((at + 6)) pthread_exit object=2
		SITE=c.c:4 on 0 "$node" "$at" $((at + 7)) pthread_join object=2
		coll "$node" $((at + 7)) 14 MPI_Barrier
	done | in_order
	shows tune/causes '1 3 6' '0 - 6; 1 - 6; 1 c.c:2 6'
}
check 'a wait in MPI is not blamed on threads that take as long on both nodes' equal_hand_offs

# sampled THREAD ON OFF: seconds of samples, from 2 s on.
sampled() {
	local i name
	line 0 0 0 def path - - - routine=work,path=1
	line 0 0 0 def path - - - 'routine=(off-cpu),path=2'
	for ((i = 0; i < $2 + $3; i++)); do
		name=work
		((i < $2)) || name='(off-cpu)'
		THREAD=$1 COMM=- SITE=- line "2.$i" 0 0 sample "$name" - - - "stack=$name,period=1000000000,path=$((i < $2 ? 1 : 2))"
	done
}

# used CORES SECONDS QUEUED: of 12 s.
used() {
	line 12 0 0 def end - - - "user=${2}000000000,elapsed=12000000000,cores=$1,threads-runqueue=${3}000000000"
}

# Two threads need 5 s each, and take 10 s. With a core for each, and no time to wake, the run takes 6 s.
bound_threads() {
	{ crew 1 1-11 1-11 && sampled 1 5 5 && sampled 2 5 5; } >threads
	{ cat threads && used 1 12 10; } | in_order
	same "$(aimsfs cat run tune/findings | awk 'NR > 1 { printf "%s %.6g %.6g %s", $1, $3, $6, $7 }')" 'shared-core 10 6 cores=own'
	aimsfs cat run tune/diagnosis | grep -F 'are bound to 1 core of the host'"'"'s 8'
	shows whatif/cores=own/tune/findings 1 ''
	shows time/0-11.5/tune/findings 1 shared-core
	aimsfs cat run whatif/cores=own/events | grep -F threads-runqueue=0
	{ cat threads && used 2 12 10; } | in_order # other jobs have half of each core
	finds ''
	aimsfs cat run tune/diagnosis | grep -F 'also queue for a core, for 10 s in all'
	{ sed s/cores=8/cores=1/ threads && used 1 12 10; } | in_order
	finds ''
	aimsfs cat run tune/diagnosis | grep -F "runs more threads than the host's 1 core"
}
check "threads that the program starts on one core are found, by the kernel's account" bound_threads

# full_host USED: two nodes with a team of two each share two cores for 20 s. Each uses them for so many seconds.
full_host() {
	local node
	for node in 0 1; do
		begin "$node" | sed 's/cores=8/host=h,cores=2/'
		team "$node" 1 0 0 2 10
		team "$node" 2 10 10 12 20
		line 20 0 "$node" def end - - - "user=${1}000000000,own-user=5000000000,own-system=0,runqueue=10000000000"
	done | in_order
}

too_many_threads() {
	full_host 20
	aimsfs cat run tune/diagnosis | tee said
	grep -F 'Host h has 2 cores for 4 working threads' said | grep -F OMP_NUM_THREADS=1
	finds ''
	full_host 10 # other jobs have the rest
	aimsfs cat run tune/diagnosis | grep -F 'Other threads or jobs compete'
	shows tune/findings 1 thread-imbalance
}
check "a host whose nodes together have more threads than cores is told so" too_many_threads

# The second thread is blocked on a futex whenever it waits, and is on the processor for 7 s of its 9 s.
unseen_pool() {
	{
		crew 10 1-10 && sampled 0 1 8 && sampled 1 7 2
		for at in 3 5 7 9; do coll 0 "$at" "$at" MPI_Barrier; done
	} | in_order
	holds whatif/cores=own/info span 8
	{ cat run && used 1 12 10; } >whole
	mv whole run
	shows time/1.5-9.5/tune/findings '1 6' 'shared-core 1'
}
check 'with a core of its own, a pool whose waits are not seen has still to do its work' unseen_pool

# relay STEPS START FIRST SECOND: in each step, two threads take START each to create, and then work so long. All steps
# use the same two numbers. A join that waits returns START after its thread has ended. Times are milliseconds.
relay() {
	line 0 0 0 def track - - - kind=thread,sync=1
	awk -v steps="$1" -v start="$2" -v first="$3" -v second="$4" '
		function call(thread, from, until, name, site, object) {
			printf "%.9f %.9f 0 %d call %s - - - - %s %s\n", from / 1e3, (until - from) / 1e3, thread, name, site,
				object ? "object=" object : "-"
		}
		BEGIN {
			for (step = 0; step < steps; step++) {
				for (i = 1; i <= 2; i++) {
					call(0, now, now + start, "pthread_create", "c.c:2", 10 * step + i)
					now += start
					if (step)
						call(i, ended[i], now, "pthread_idle", "-")
					call(i, now, now, "pthread_start", "-", 10 * step + i)
					ended[i] = now + (i == 1 ? first : second)
					call(i, ended[i], ended[i], "pthread_exit", "-", i + 4)
				}
				for (i = 1; i <= 2; i++) {
					until = ended[i] > now ? ended[i] + start : now
					call(0, now, until, "pthread_join", "c.c:4", i + 4)
					now = until
				}
			}
		}'
}

# A step is 1 s of starts, the second thread's 3 s, and 0.5 s of its join. With even shares, each works for 2 s.
passed_on() {
	relay 3 500 1000 3000 | in_order
	shows tally/threads '2 4 5 8' '0 13.5 0 10.5; 1 10 3 7; 2 12 9 3'
	same "$(aimsfs cat run tune/waits | awk '$1 == "thread-barrier" { sum += $5 } END { print sum }')" 7.5
	holds whatif/balance=threads/info span 10.5
	shows whatif/balance=threads/tally/threads '2 5' '0 0; 1 6; 2 6'
	cmp <(aimsfs cat run events) <(aimsfs cat run whatif/cpu=1/events)
}
check 'threads that have one number in turn are not at work in between' passed_on

# A step is two starts, some work and a join, of 0.125 ms each.
short_threads() {
	relay 1000 0.125 0.1 0.125 | in_order
	shows tune/findings '1 3 5 6' 'small-regions 0.25 c.c:2 0.375'
	aimsfs cat run tune/diagnosis | grep -F 'starts 2,000 threads, and each costs its starter 125 us'
	relay 1000 0.125 16 16 | in_order
	finds ''
}
check 'threads that have little to do beside their start are found' short_threads

# The team takes 4 s to start, and then works for 6 s.
slow_start() {
	local SITE=k.c:5 thread
	{
		begin 0
		on 0 0 0 4 omp_parallel team=1,size=2 && on 1 0 0 4 omp_idle team=1,size=2
		for thread in 0 1; do on "$thread" 0 10 10 omp_join team=1,size=2,round=0; done
	} >run
	shows tune/findings '1 2 5 6' 'small-regions 40 k.c:5 4'
	aimsfs cat run tune/diagnosis | grep -F 'slow to start and end'
}
check 'regions that are slow to start are found' slow_start

ended_before() {
	{ crew 1 1-3 1-11 && THREAD=1 line 1 0 0 def track - - - kind=thread,sync=1; } | in_order
	shows time/2-9/tally/threads 2 '0; 1'
	shows time/4-9/tally/threads 2 0
}
check 'a window has no row for a thread that has ended before it' ended_before

unrecorded_threads() {
	{ crew 1 1-5 1-5 && SITE=c.c:2 on 0 0 5 5 pthread_create repeat=98; } | in_order
	aimsfs cat run tune/diagnosis | tee said
	grep -F 'starts 100 threads, and 98 of them were not recorded' said
	refute grep healthy said
}
check 'a run whose threads were mostly not recorded says so' unrecorded_threads

windows() {
	{ begin 0; team 0 1 0 0 2 10; team 0 2 10 10 12 20; } >run
	shows time/5-15/tune/waits '1 5' 'thread-barrier 5'
	holds time/5-15/whatif/cpu=1/info span 10
}
check 'a window cuts regions, and keeps the waits that end in it' windows

killed_in_a_region() {
	{
		begin 0
		on 0 0 0 0 omp_parallel team=1,size=2
		on 1 0 0 0 omp_idle team=1,size=2
		on 0 0 2 9 omp_join team=1,size=2,round=0,unfinished=1
		line 9 0 0 def end - - - complete=no,cause=job
	} >run
	aimsfs cat run tune/diagnosis | tee said
	refute grep -E 'no node at work|omp_join' said
}
check 'a node that is killed while one thread waits for another was at work' killed_in_a_region

# Both threads work 70 s in the region of k.c:1, and 10 s in each of three others.
hot_region() {
	local region from until thread second
	{
		begin 0
		line 0 0 0 def path - - - routine=force,path=1
		line 0 0 0 def path - - - routine=move,path=2
		for region in 1 2 3 4; do
			until=$((60 + 10 * region)) from=$((region > 1 ? until - 10 : 0))
			team 0 "$region" "$from" "$from" "$until" "$until" | sed "s/k\.c:5/k.c:$region/"
		done
		for thread in 0 1; do
			for second in $(seq 0 99); do
				if ((second < 70)); then set -- force 1; else set -- move 2; fi
				THREAD=$thread line "$second.5" 0 0 sample "$1" - - - "stack=$1,period=1000000000,path=$2"
			done
		done
	} | sort -s -g -k 1,1 >run
	shows tune/findings '1 6 9' 'hot-routine 35 force'
	aimsfs cat run tune/diagnosis >said
	refute grep -F '0 times' said
}
check "a hot region's gain is that of its own routine, and not of all regions" hot_region

# Thread 1 waits from 1 s to 5 s in the routine lock(), which main() calls at line 7. It then computes until 9 s.
lock_in_wrapper() {
	{
		begin 0
		SITE=a.c:7 line 0 0 0 def path - - - routine=main,path=1
		SITE=lock.c:3 line 0 0 0 def path - - - parent=1,routine=lock,wrapper=1,path=2
		SITE=lock.c:3 on 1 0 1 5 pthread_mutex_lock object=1,path=2
		on 0 0 5 5 pthread_mutex_unlock object=1
		on 1 0 9 9 MPI_Comm_rank
	} | sort -s -g -k 1,1 >run
	holds whatif/skip=a.c:7/info span 5
	holds whatif/skip=lock.c:3/info span 5
}
check 'a lock in a wrapper is skipped by either of its sites' lock_in_wrapper

finish
