#!/bin/bash
# Recording threads, against what the programs measure themselves. t/6040 has the analysis of invented runs.
. "$(dirname "$0")/mpi/lib.sh"

export OMP_WAIT_POLICY=passive # the cores may be busy

# with COMPILER PROGRAM COMMAND...: makes ./PROGRAM first.
with() {
	need "$1"
	local built=$SCRATCH/$2.$1
	[ -e "$built" ] || MPICH_CC=$1 mpicc.mpich -g -O1 -fopenmp -pthread -o "$built" "$ROOT/t/threads/$2.c"
	cp "$built" "$2"
	"${@:3}"
}

for_each_runtime() {
	check "$1 (libgomp)" under mpich with gcc openmp "${@:2}"
	check "$1 (libomp)" under mpich with clang openmp "${@:2}"
}

posix() {
	check "$1" under mpich with gcc posix "${@:2}"
}

# Sums a column of the rows that start with a word.
sum() {
	rows "$1" | awk -v key="$2" -v column="$3" '$1 == key { sum += $column } END { print sum + 0 }'
}

calls() {
	events | awk -v name="$1" '$5 == "call" && $6 == name { count += match($12, /repeat=[0-9]+/) ? substr($12, RSTART + 7) : 1 }
		END { print count + 0 }'
}

# Within a twentieth, and what one turn without a core may take.
near() {
	echo "recorded $1, own $2"
	awk -v got="$1" -v own="$2" 'BEGIN { exit !(own > 0.02 && (got - own) ^ 2 <= (own / 20 + 0.01) ^ 2) }'
}

# waits_as_measured PATTERN PROGRAM MODE
waits_as_measured() {
	record 1 "./$2" "$3" >own
	near "$(sum tune/waits "$1" 5)" "$(value "$1" <own)"
	same "$(fact complete) $(fact warnings)" 'yes '
}

closing_barrier() {
	waits_as_measured thread-barrier openmp uneven
	same "$(calls omp_parallel) $(calls omp_join)" '20 40'
	same "$(rows tune/waits | awk '$1 == "thread-barrier" { print $3, $6 }' | sort -u)" \
		"openmp.c:$(grep -n '/\* steps' "$ROOT/t/threads/openmp.c" | cut -d: -f1) omp_join"
	same "$(rows profile | awk '$NF != "" && /kernel|omp_join/ { print $1, $(NF - 1) }' | sort | xargs)" 'kernel sampled omp_join thread'
}
for_each_runtime "a closing barrier's waits are the program's own, at its line, and the body is sampled" closing_barrier
for_each_runtime 'a pool idles for as long as the serial work takes' waits_as_measured thread-idle openmp serial
for_each_runtime "a critical section's waits are the program's own" waits_as_measured thread-lock openmp critical

tasks_are_work() {
	record 1 ./openmp tasks >own
	rows tally/threads
	awk -v busy="$(sum tally/threads 0 5)" -v own="$(value worked <own)" 'BEGIN { exit !(own > 0.09 && busy >= own) }'
}
for_each_runtime 'tasks that run in a barrier are computing' tasks_are_work

constructs() {
	record_alike 1 ./openmp constructs
	grep -qx 'sum 101004 order 12345 locked 14 nested 2 fibonacci 144' recorded.out
	same "$(fact complete) $(fact warnings) $(calls MPI_Barrier) $(calls omp_parallel)" 'yes  1 5'
	[ "$(calls omp_taskwait)" -gt 0 ] && [ "$(calls omp_barrier)" -ge 6 ]
	cmp <(all_events) <(aimsfs cat trace.aims whatif/cpu=1/events)
}
for_each_runtime 'every construct gives its result, and an MPI call in a region is recorded' constructs

folds() {
	record 1 ./openmp tiny barriers >own
	same "$(value sum <own) $(calls omp_parallel) $(calls omp_barrier)" '40000 20001 40000'
	aimsfs cat trace.aims tune/diagnosis
}
for_each_runtime 'tiny regions and barriers keep exact counts' folds

mixed() {
	record 1 ./openmp mixed
	same "$(events | awk '$6 == "omp_parallel"' | grep -vc repeat=)" $((200 * 13))
}
for_each_runtime 'tiny regions between long ones each keep their line' mixed

# Depth d adds d (d + 1), and each of the 40 is reached ten times.
varied() {
	record 1 ./openmp varied uneven >own
	same "$(value sum <own) $(calls omp_parallel)" "$((10 * 40 * 41 * 42 / 3)) $((10 * 40 * 41 / 2 + 20))"
	local site
	site=openmp.c:$(grep -n '/\* steps' "$ROOT/t/threads/openmp.c" | cut -d: -f1)
	near "$(rows tune/waits | awk -v site="$site" '$1 == "thread-barrier" && $3 == site { sum += $5 } END { print sum }')" \
		"$(value thread-barrier <own)"
}
for_each_runtime 'tiny regions from many depths each get their own data, and long ones after them their waits' varied

sizes() {
	local limit
	for limit in OMP_DYNAMIC=false OMP_THREAD_LIMIT=3; do
		rm -f trace.aims
		record 1 env KMP_WARNINGS=0 $limit ./openmp sizes >own
		same "$(events | awk '$6 == "omp_join"' | grep -o 'size=[0-9]*' | sort | xargs)" "$(sort own | xargs)"
	done
}
for_each_runtime "each thread's line has its team's true size, also where the runtime gives fewer than asked for" sizes

steps_in_turn() {
	record 1 ./openmp turns
	same "$(events | awk '$5 == "call" && $6 == "MPI_Barrier" { print $4 }' | sort -u | xargs)" '0 1'
	same "$(rows tally/steps | wc -l)" 20
}
for_each_runtime 'threads that take turns at a collective have the steps together' steps_in_turn

left_out() {
	limited aimsfs record --without threads -- mpirun.mpich -n 1 ./openmp constructs
	same "$(events | awk '$6 ~ /^(omp_|pthread_|track)/')" ''
}
for_each_runtime '--without threads leaves them out' left_out

record_on_one_core() {
	need taskset
	[ "$(getconf _NPROCESSORS_ONLN)" -ge 2 ] || skip 'there is only one core'
	record 1 taskset -c "$(taskset -cp $$ | sed 's/.*[ ,-]//')" "$@"
}

bound_to_a_core() {
	record_on_one_core ./openmp even
	same "$(rows tune/findings | awk '{ print $1, $2 }')" 'shared-core 50.00'
	aimsfs cat trace.aims tune/diagnosis | grep -F -- '--bind-to none'
}
for_each_runtime 'two threads that are bound to one core are found' bound_to_a_core

contended_mutex() {
	waits_as_measured thread-lock posix contended
	same "$(rows tally/threads | awk '{ print $2, $3 }' | xargs)" '0 posix 1 partner'
	rows tune/causes | awk '$5 ~ /computing|off-cpu/ { held += $7 } END { exit held < 50 }'
}
posix "a mutex's waits are the program's own, its holder is their cause, and threads have their names" contended_mutex
posix "a barrier's waits are the program's own" waits_as_measured thread-barrier posix uneven
posix "a semaphore's waits are the program's own" waits_as_measured thread-idle posix posted

futures() {
	need mpicxx.mpich
	mpicxx.mpich -g -O1 -pthread -o futures "$ROOT/t/threads/futures.cc"
	record 1 ./futures >own
	rows tune/waits | awk '$1 == "thread-idle" && $6 != "futex_wake"' >waits # the threads may lose their cores there
	near "$(awk '{ sum += $5 } END { print sum }' waits)" "$(value thread-idle <own)"
	same "$(value sum <own) $(value timeouts <own) $(calls futex_timedwait)" '45 2 2'
	same "$(awk '{ print $3, $6 }' waits)" \
		"futures.cc:$(grep -n 'result.get' "$ROOT/t/threads/futures.cc" | cut -d : -f 1) futex_wait"
}
check "a future's waits are the program's own" under mpich futures

# The run's path goes through all of the second thread's work, while the first is idle.
handed_over() {
	record_on_one_core ./handing "$1" >own
	rows tally/threads
	near "$(rows tune/critpath | awk '$5 == "computing" || $5 == "off-cpu" { sum += $6 } END { print sum }')" \
		"$(value worked <own)"
	near "$(aimsfs cat trace.aims whatif/cpu=1e6/info | awk '/span/ { span = $2 - span } END { print span }')" \
		"$(value worked <own)"
	near "$(rows tally/threads | awk '$2 == 0 { print $8 }')" "$(value waited <own)"
}

handed_over_in_each_way() {
	local how
	for how in posted signalled yielded; do
		rm -rf trace.aims
		handed_over "$how"
	done
}
check 'a thread that loses its core to its worker waits for it' alone under mpich with gcc handing handed_over_in_each_way

system_calls() {
	record_alike 1 ./handing system
	grep -x 'nowhere -1, errno 14' recorded.out
	same "$(calls futex_wait) $(calls futex_timedwait) $(calls futex_wake)" '2 3 0'
}
check "syscall's results and errno are unchanged, and its waits on futexes are recorded" \
	under mpich with gcc handing system_calls

blocked_thread() {
	record 1 ./posix blocked >own
	near "$(all_events | awk '$4 == 1 && $6 == "(off-cpu)" { sub(/.*period=/, ""); sum += $0 / 1e9 } END { print sum }')" \
		"$(value blocked <own)"
}
posix "a thread that only reads a pipe is off the processor for that long, though it blocks all signals" blocked_thread

# Without the part of a period that each thread has left at its end, a quarter would be missing.
short_threads() {
	[ "$(cut -d ' ' -f 3 /proc/self/schedstat)" -gt 0 ] || skip 'the kernel does not count the waits for a core'
	record_on_one_core ./posix anew >own
	same "$(calls pthread_create) $(calls pthread_start)" '150 150'
	all_events | awk -v own="$(value off <own)" '$4 && $6 == "(off-cpu)" { sub(/.*period=/, ""); sum += $0 / 1e9 }
		END { print sum, own; exit (sum / own - 1) ^ 2 > 0.15 ^ 2 }'
	same "$(rows tune/findings | awk '{ print $1, $7 }')" 'shared-core cores=own'
}
check 'short threads that are bound to one core are found, with their time off it' alone under mpich with gcc posix short_threads

brief() {
	check "$1" under mpich with gcc brief "${@:2}"
}

# The first eight that end keep their numbers, and then each of the two places has one.
passed_on() {
	record 1 ./brief shares >own
	same "$(calls pthread_start) $(calls pthread_exit) $(calls pthread_idle)" '1400 1400 1390'
	same "$(fact threads) $(fact complete) $(fact warnings)" '11 yes '
	# The samples come to the CPU time by which the program goes, and the monitor's. Else they would be a tenth of it.
	all_events | awk -v own="$(awk '{ sum += $2 } END { print sum }' own)" '
		$4 && $5 == "sample" && $6 != "(off-cpu)" { sub(/.*period=/, ""); sum += $0 / 1e9 }
		END { print sum, own; exit sum < 0.9 * own || sum > 1.5 * own }'
	same "$(rows profile | awk '$1 ~ /^(open|timer_create|timer_settime|sched_getaffinity)$/')" '' # the monitor's calls
	events | awk '$6 == "pthread_exit" { ended[$4] = $1 } $6 == "pthread_idle" { free[$4] = $1 + $2; bad += $1 < ended[$4] }
		$6 == "pthread_start" { bad += $1 < free[$4] - 2e-9 } END { exit bad }'
}
brief 'a thread that ends leaves its number to the next, and brief ones get their samples' passed_on

counted_on() {
	limited aimsfs record --counters cpu,memory -- mpirun.mpich -n 1 ./brief shares >own
	events | awk -F '[\t=,]' -v own="$(awk '{ sum += $2 } END { print sum }' own)" '$4 && $6 == "counters" {
			bad += $13 < cpu[$4] || $15 > 2 ^ 30; cpu[$4] = $13 }
		END { for (thread in cpu) sum += cpu[thread] / 1e9; print sum, own; exit bad || sum < own || sum > 2 * own }'
}
brief "a number's counters go on from thread to thread, but the memory is not added up" counted_on

brief_talkers() {
	record 1 ./brief talkers
	same "$(calls MPI_Sendrecv_replace) $(rows comm/messages | wc -l) $(fact threads)" '2800 2800 10'
	same "$(fact complete) $(fact warnings)" 'yes '
}
brief 'such threads may call MPI, also in a destructor or while the recording is paused' brief_talkers

brief_leaders() {
	record 1 ./brief leaders
	same "$(calls omp_parallel) $(calls omp_join) $(calls pthread_exit) $(fact warnings)" '700 1400 700 '
	same "$(events | awk '$6 == "omp_parallel" { print $12 }' | sort -u | wc -l)" 700
	[ "$(events | grep -cw affinity)" -le "$(fact threads)" ]
	[ "$(fact threads)" -lt 100 ] # libgomp's may still be ending when the next begins
}
check 'or lead teams, which all get their own numbers (libgomp)' under mpich with gcc brief brief_leaders
check 'or lead teams, which all get their own numbers (libomp)' under mpich with clang brief brief_leaders

brief_killer() {
	record 1 ./brief killed || same $? 9
	same "$(calls pthread_start) $(calls pthread_exit)" '700 699'
	aimsfs cat trace.aims now | grep -F 'thread 9: computing'
}
brief 'kill -9 loses none of them' brief_killer

free_locks() {
	mpicc.openmpi -g -pthread -o posix "$ROOT/t/threads/posix.c"
	record 1 ./posix free
	same "$(events | awk 'NR > 1 && $4 > 0 || $6 ~ /^(pthread|sem)_/')" ''
}
check "locks that are free, semaphores between processes, and MPI's own threads write no line" under openmpi free_locks

sleepers() {
	record_alike 1 ./posix sleepers errors kinds semaphores
	grep -qx 'cancelled 1' recorded.out
	same "$(fact complete)" yes
	same "$(rows tune/findings)" ''
}
posix 'results, errno and cancelling are unchanged, and sleeping threads are no loss' sleepers

fortran() {
	need mpifort.mpich
	mpifort.mpich -g -fopenmp -o locks "$ROOT/t/threads/fortran.f90"
	same "$(record 1 ./locks)" 'count 2'
	same "$(rows tune/waits | awk '$1 == "thread-lock" { print $3, $4, $6 }')" 'fortran.f90:21 1 omp_set_lock'
}
check "Fortran's names for locks" under mpich fortran

exported() {
	need otf2-print
	record 1 ./openmp uneven critical
	atopg -f otf2 -o archive trace.aims
	otf2-print -Werror archive/traces.otf2 | awk '{ print $1 }' >printed
	same "$(grep -c THREAD_FORK printed) $(grep -c THREAD_JOIN printed)" '21 21'
	cmp <(aimsfs cat trace.aims tune/waits) <(aimsfs cat archive/traces.otf2 tune/waits)
	aimsfs cat trace.aims convert/chrome.json | grep -F '"tid":1,"name":"thread_name","args":{"name":"openmp"}'
}
check 'OTF2 has forks and joins, and gives the same waits back' under mpich with gcc openmp exported

imported() {
	need eztrace
	# Now and then it fails an assertion of its own, when two threads begin their first region at once.
	for _ in 1 2 3 4 5; do
		rm -rf archive
		! limited eztrace -t 'mpich openmp' -o archive ./openmp uneven >own || break
	done
	near "$(aimsfs cat archive/*/*.otf2 tune/waits | awk '$1 == "thread-barrier" { print $5 }')" "$(value thread-barrier <own)"
}
check "EZTrace's archive of an OpenMP run gives the waits that the program measures" under mpich with gcc openmp imported

in_a_row() {
	MPICH_CC=gcc mpicc.mpich -g -O2 -fopenmp -o twice "$ROOT/t/threads/twice.c"
	record 1 ./twice
	same "$(events | awk '$6 == "omp_parallel" { print $11 }' | sort | uniq -c | xargs)" \
		"$(grep -n 'pragma omp' "$ROOT/t/threads/twice.c" | sed 's/:.*//; s/^/20 twice.c:/' | xargs)"
}
check 'two regions in a row each have the line of their own directive' under mpich in_a_row

finish
