#!/bin/bash
# Sampling: what it finds, and that it keeps out of the program's way.
. "$(dirname "$0")/mpi/lib.sh"
. "$ROOT/t/mpi/stacks.sh"

with_trouble() {
	compile sampled
	OPTIONS='--sample 250' alone ./sampled "$1" >said
}

says() {
	same "$(paste -sd ' ' said)" "$1"
}

on_threads() {
	with_trouble threads
	near "$(sampled '^wait_and_spin;spin_early' '^[1-9]')" 0.2
	near "$(sampled '^spin_late' '^[1-9]')" 0.2
	same "$(all_events | awk '$6 ~ /^spin_/ { print $4 }' | sort -u | wc -l)" 2
}
check 'threads that make no call are sampled, from before MPI_Init and after' under openmpi on_threads

sleeping() {
	with_trouble sleep
	away=$(all_events | awk '$6 == "MPI_Barrier" && $5 == "call" { sum += $2 } END { print sum }')
	awk -v got="$(sampled off-cpu)" -v wanted="$(value away <said)" -v calls="$away" \
		'BEGIN { print got, "for", wanted; exit !(got > 0.9 * (wanted - calls) && got < 1.1 * wanted + 0.1) }'
	near "$(sampled ';spin(;|$)')" 0.2
}
check 'time asleep is off the processor, and no computing' under openmpi sleeping

in_bursts() {
	with_trouble bursts
	near "$(sampled ';burst_early')" 0.2
	near "$(sampled ';burst_late')" 0.4
}
check 'a thread that sleeps in each step has its samples where it works' under openmpi in_bursts

blocking() {
	with_trouble block
	says 'pending 0 poll 0'
	same "$(fact samples)" 'not all the time: the program blocks SIGURG'
	near "$(sampled ';spin_late')" 0.2
}
check 'a program that blocks signals never finds ours waiting' under openmpi blocking

resetting() {
	with_trouble reset
	says 'default 1 ignored 1'
	near "$(sampled ';spin(;|$)')" 0.2
}
check 'one that resets its handlers sees its own settings, and is still sampled' under openmpi resetting

sharing() {
	with_trouble crashes
	says 'signals 0 signals 1'
	near "$(sampled ';spin(;|$)')" 0.2
	same "$(sampled ';spin_late') $(fact samples)" '0 stopped: the program handles SIGURG'
	rm trace.aims
	with_trouble suspend
	says 'signals 1 blocked 1'
	near "$(sampled ';spin_early')" 0.2
}
check 'one that takes our signal for a crash is sampled until its own comes, and gets just that one' under openmpi sharing

stepping_aside() {
	with_trouble handler
	says 'default 1 signals 1'
	near "$(sampled ';spin_early')" 0.2
	same "$(sampled ';spin_late') $(fact samples)" '0 stopped: the program handles SIGURG'
	aimsfs cat trace.aims tune/diagnosis | tee told | grep -F 'for want of samples: the program handles SIGURG.'
	refute grep hottest told
	rm trace.aims
	with_trouble profiler
	says 'profiled 1'
	same "$(sampled .) $(fact samples)" '0 none: the program handles SIGPROF'
}
check 'sampling steps aside for a handler of its signal, and for a profiler' under openmpi stepping_aside

small_stacks() {
	with_trouble stacks
	near "$(sampled '^\\.\\.\\.;.*run_coroutine;spin_early')" 0.2
	near "$(sampled '^main;.*spin_late')" 0.2
}
check "a coroutine's stack, or a signal stack, needs no room for it" under openmpi small_stacks

killed() {
	with_trouble die || true
	same "$(fact complete)" no
	near "$(sampled '^main;spin_and_die;spin')" 0.2
}
check 'kill -9 loses no samples' under openmpi killed

hostile() {
	need mpicxx.openmpi
	make_plugins
	mpicxx.openmpi -DOMPI_SKIP_MPICXX -g -O1 -pthread -o hostile "$ROOT/t/mpi/hostile.cc" -ldl
	for _ in $(seq "${RUNS:-3}"); do
		rm -f trace.aims
		OPTIONS='--sample 10000' alone ./hostile 300 >said
		says 'interrupted 0'
		same "$(fact complete)" yes
		sampled 'work;.*throw_and_catch' >>seconds
	done
	grep -qv '^0$' seconds
}
check 'threads that throw, allocate, fork and unload libraries neither hang nor wake early' under openmpi hostile

finish
