#!/bin/bash
# Files and sleeps in the replay, in runs worked out on paper.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/convert/lib.sh"
. "$ROOT/t/lib/paper.sh"

io() { # NODE FROM UNTIL NAME OP FILE [BYTES REPEAT]
	call "$1" "$2" "$3" "$4" "file=$6${8:+,repeat=$8}"
	line "$2" 0 "$1" io "$4" - - "${7:--}" "file=$6,op=$5${8:+,repeat=$8}"
}

meet() { # TIME ENTRY-OF-NODE-0 ENTRY-OF-NODE-1
	SITE=a.c:9 coll 0 "$2" "$1" MPI_Barrier
	SITE=a.c:9 coll 1 "$3" "$1" MPI_Barrier
}

spans() { # SETTINGS SPAN ...
	while [ $# -gt 0 ]; do
		holds "whatif/$1/info" span "$2"
		shift 2
	done
}

# Node 0 computes for 2 s in all, like node 1, and spends 8 s in folded calls.
writes() {
	{
		alive 0 0 1
		SITE=a.c:3 io 0 1 3 write write /f 6400 100
		SITE=a.c:4 io 0 3 9 fsync sync /f - 100
		SITE=a.c:5 io 0 9.5 9.5 fwrite write /g 8000 1000
		meet 10 10 2
	} >run
}

counts() {
	writes
	shows tally/io '1 2 3 4 5 6' '/f sync 100 0 6 -; /f write 100 6400 2 3200; /g write 1000 8000 0 -'
	shows tune/causes '2 3 5 6' 'fsync a.c:4 io 6; write a.c:3 io 2'
	shows tune/critpath '2 3 5 6' 'fsync a.c:4 io 6; - a.c:9 computing 2; write a.c:3 io 2'
}
check 'folded calls count in full, and leave the computing around them in one place' counts

faster_files() {
	writes
	spans io=1 10 io=4 4 io=0.5 18 skip=fsync 4 cpu=2 9 io=2,cpu=2 5
	shows whatif/io=4/tally/io '2 5' 'sync 1.5; write 0.5; write 0'
	must_fail 1 'it takes a factor above 0' aimsfs cat run whatif/io=0/info
}
check 'io= speeds up calls on files, and nothing else' faster_files

# The node computes for 0.5 s, and makes 200 calls on a file, in 8 s. Their probes take 2 s, and it computes for 1 s.
without_probes() {
	{
		line 0 0 0 def probe - - - call=0,file-call=10000000
		io 0 0.5 2.5 write write /f 6400 100
		io 0 2.5 8.5 fsync sync /f - 100
		alive 11.5 0
	} >run
	spans skip=write,skip=fsync 1.5
	holds corrected/info span 9.5
}
check 'the probes of calls on files go with the calls, and a correction takes all of them out' without_probes

# In each of two steps both nodes compute for 1 s. Node 0 also sleeps for 4 s, and then 2 s.
sleeps() {
	{
		alive 0 0 1
		SITE=a.c:3 call 0 0.5 4.5 usleep
		meet 5 5 1
		SITE=a.c:3 call 0 6 8 usleep
		meet 8 8 6
	} >run
}

blames_sleep() {
	sleeps
	shows tune/causes '1 3 5 6' '0 a.c:9 sleep 4; 0 a.c:9 sleep 2'
	shows tune/tree/summary '1 2' 'sleep 6; wait-barrier 6; computing 4'
	spans balance=all 5 balance=a.c:9 5 cpu=2 4 cpu@0=5 2 io=4 8
}
check 'a node that sleeps is the cause of waits, and is evened out or sped up as if it computed' blames_sleep

tells_sleep() {
	aims-diagnose </dev/null >/dev/null 2>&1 || skip 'built without CLIPS'
	sleeps
	shows tune/findings '1 3 4 6' 'imbalance 6 0 3'
	aimsfs cat run tune/diagnosis | grep 'That time is sleep, as in usleep at a.c:3'
	writes
	shows tune/findings '1 3 4 5 6' 'frequent-sync 16 0 a.c:4 8'
	aimsfs cat run tune/diagnosis | grep 'frequent syncs of /f, in fsync at a.c:4'
}
check 'findings name the sleep or the file, with the gain' tells_sleep

syncs_by_mpi() {
	aims-diagnose </dev/null >/dev/null 2>&1 || skip 'built without CLIPS'
	for second in $(seq 0 19); do
		SITE=a.c:3 io 0 "$second.1" "$second.2" MPI_File_write write /f 8000 1
		SITE=a.c:4 call 0 "$second.2" "$second.9" MPI_File_sync file=/f
	done >run
	aimsfs cat run tune/diagnosis | grep 'frequent syncs of /f, in MPI_File_sync at a.c:4'
}
check 'MPI_File_sync is a sync too' syncs_by_mpi

# Node 1 looks for a message once a second, and node 0 sends it after 2.5 s.
naps() {
	{
		alive 0 0
		send 0 2.5 2.5 1
		irecv 1 0 0 1
		for second in 0 1 2; do
			call 1 "$second" "$second" MPI_Test
			SITE=a.c:2 call 1 "$second" $((second + 1)) sleep
		done
		recv 1 3 3 0 8 0 MPI_Test req=1
	} >run
	shows tune/waits '1 2 5 6' 'late-sender 1 2.5 MPI_Test'
	shows tune/tree/summary '1 2' 'computing 2.5; late-sender 2.5; transfer 0.5'
	spans cpu=1 3 cpu=5 1
}
check 'a sleep between fruitless polls is part of their wait' naps

# The second thread looks at a flag once a second, until the first has finished its 10 s of work.
keeps_watch() {
	{
		alive 0 0
		THREAD=1 call 0 0 0 pthread_start
		for second in 0 1 2 3 4 5 6 7 8 9; do
			THREAD=1 call 0 "$second" $((second + 1)) sleep
		done
		call 0 10 10 MPI_Finalize
		SITE=b.c:1 THREAD=1 call 0 10 10 pthread_exit
	} >run
	shows tune/tree/summary '1 2' 'computing 10'
	spans cpu=1 10 cpu@a.c:1=2 5
}
check 'a thread that only sleeps in the background is no work, and holds no prediction up' keeps_watch

killed_asleep() {
	{
		call 0 0 0 MPI_Iprobe
		call 0 0 1 usleep
		call 0 1 1 MPI_Iprobe
		call 0 1 2 usleep unfinished=1
		call 1 0 2 fsync unfinished=1
	} >run
	shows comm/pending '1 2 9' '0 MPI_Iprobe polling; 1 fsync inside'
}
check 'a node that is stopped between polls is polling, and one in a call on a file is inside it' killed_asleep

exports() {
	need_otf2
	writes
	atopg -f otf2 -o out run
	otf2-print -Werror -A out/*.otf2 >printed
	grep -q '^IO_PARADIGM .*"POSIX"' printed
	same "$(grep -o 'IO_OPERATION_BEGIN .*Mode: [A-Z]*' printed | sed 's/.* //' | xargs)" 'WRITE FLUSH WRITE'
	same "$(aimsfs cat out tally/io)" "$(aimsfs cat run tally/io)"
}
check 'OTF2 has them as POSIX operations, which read back' exports

finish
