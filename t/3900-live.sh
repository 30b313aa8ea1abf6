#!/bin/bash
# Reading a job while it runs, on one host.
. "$(dirname "$0")/mpi/lib.sh"
. "$ROOT/t/mpi/live.sh"
STEPS=2000

# Keeps a copy of each snapshot until the run is over.
keep_snapshots() {
	local number=0
	while [ "$(value state <t/info)" = running ]; do
		cp t/convert/trace.aims "snapshot.$((++number)).aims"
		cat t/profile t/comm/matrix t/time/last-100ms/profile >/dev/null
		sleep 0.5
	done
}

while_standing() {
	eventually has '^1 +MPI_Recv +0 +9 .* inside' cat t/comm/pending
	eventually has '^MPI_Barrier +10 ' cat t/profile
	same "$(value state <t/info) $(calls MPI_Sendrecv <t/profile)" "running $((2 * STEPS))"
	same "$(aimsfs cat trace.aims profile | calls MPI_Sendrecv)" $((2 * STEPS))
	has '^follow$' aimsfs ls trace.aims
	eventually has MPI_Barrier cat tailed
	refute grep -q MPI_Recv tailed
	aimsfs top trace.aims | tee screen
	has "^running for .*: 2 ranks" cat screen
	has "^ +[0-9.]+ .* $((2 * STEPS)) +MPI_Allreduce" cat screen
	has 'steps a second.* over the last 100; none has begun since' cat screen
	same "$(stat -c %a t/profile)" 600
	same "$(calls MPI_Sendrecv <t/time/last-1s/profile) $(calls MPI_Recv <t/time/last-1s/profile)" "0 1"
}

read_throughout() {
	compile watched
	launch trace.aims aimsfs record -- "mpirun.$MPI" -n 2 ./watched $STEPS 700
	mounted trace.aims t
	tail -n +1 -s 0.1 -f t/follow >tailed &
	local tail=$!
	at_exit kill "$tail"
	limited aimsfs cat -f trace.aims follow >printed.follow &
	local printer=$!
	keep_snapshots &
	local keeper=$!
	while_standing
	exec 3<t/events
	cat t/events >/dev/null
	touch go
	wait "$job"
	wait "$keeper"
	wait "$printer"
	same "$(cat printed said)" $((2 * STEPS * STEPS))
	same "$(value state <t/info) $(fact complete)" "ended yes"
	cmp t/profile <(aimsfs cat trace.aims profile)
	cat <&3 >held
	same "$(stat -L -c %s /dev/fd/3) $(grep -c 'call.MPI_Sendrecv' held)" "$(wc -c <held) $((2 * STEPS))"
	eventually cmp -s tailed t/follow
	has_each_event_once tailed
	has_each_event_once printed.follow
	local snapshot
	for snapshot in snapshot.*.aims; do
		is_prefix "$snapshot"
		no_receive_is_alone "$snapshot"
	done
	same "$(cat t/log)" ""
	leaves_no_parts
	all_events | steady >when-read
	record 2 ./watched $STEPS 0 2>/dev/null | cmp - printed
	all_events | steady | cmp - when-read
}
check 'a job that is read throughout goes as an unread one, and each snapshot is a prefix of it' under openmpi read_throughout

# Leaves the job standing, and mounted.
stand() {
	compile watched
	launch trace.aims aimsfs record -- "mpirun.$MPI" -n 2 ./watched 10 0
	eventually has '^MPI_Barrier +10 ' aimsfs cat trace.aims profile
	mounted trace.aims t
}

job_killed() {
	stand
	kill -KILL "$(value pid <t/nodes/0/info)" "$(value pid <t/nodes/1/info)"
	wait "$job" || :
	eventually has '^state killed' cat t/info
	cmp t/events <(all_events)
	cmp t/follow t/events
}
check 'a mount outlives kill -9 of the job, and then serves its trace' under mpich job_killed

all_killed() {
	stand
	local ranks
	ranks=$(cat t/nodes/[01]/info | value pid)
	kill -KILL "$(ps -o pid= --ppid "$job")"
	eventually has '^warnings .*record. is gone' cat t/info
	same "$(value state <t/info)" running
	end_session "$job"
	xargs kill -KILL <<<"$ranks" || :
	eventually has '^state killed' cat t/info
	has '^1 +MPI_Recv +0 +9 ' cat t/comm/pending
	same "$(calls MPI_Barrier <t/profile) $(fact state)" "10 killed"
	cmp t/follow t/events
}
check 'and kill -9 of record, and says killed once nothing runs' under openmpi all_killed

bytes_read() {
	awk '$1 == "rchar:" { print $2 }' "/proc/$server/io"
}

# Two refreshes later, it has read what there was, and has had time to settle it.
refreshed_twice() {
	for _ in 1 2; do
		sleep 1.1
		cat t/info >/dev/null
	done
}

reads_only_what_is_new() {
	compile watched
	launch trace.aims aimsfs record -- "mpirun.$MPI" -n 1 ./watched 600000 0
	served trace.aims t
	eventually has '^MPI_Barrier +10 ' cat t/profile
	refreshed_twice
	local before
	before=$(bytes_read)
	sleep 1.1
	same "$(calls MPI_Allreduce <t/profile)" 600000
	[ $(($(bytes_read) - before)) -lt $(($(cat trace.aims.parts/local/*.chunks | wc -c) / 2)) ]
	same "$(aimsfs cat trace.aims comm/matrix)" "$(cat t/comm/matrix)"
	end_session "$job"
}
check 'a refresh does not read the earlier lines again' under mpich reads_only_what_is_new

past_its_limit() {
	compile watched
	launch trace.aims aimsfs record --max-size 1M -- "mpirun.$MPI" -n 1 ./watched 200000 2
	mounted trace.aims t
	exec 3<t/follow
	eventually has '^MPI_Barrier +10 ' cat t/profile
	same "$(calls MPI_Allreduce <t/profile) $(column messages 0 <t/comm/matrix)" "200000 200000"
	eventually has MPI_Barrier cat t/follow
	touch go
	wait "$job"
	eventually has '^state ended' cat t/info
	same "$(calls MPI_Allreduce <t/profile)" 400000
	same "$(grep -c 'call.MPI_Finalize' t/follow) $(grep -c 'call.MPI_Init' t/follow)" "1 1"
}
check 'past its limit a running job has exact totals, and follow goes on' under mpich past_its_limit

name_taken() {
	compile watched
	echo 0 1 0 0 call MPI_Abort | aimsfs pack -o trace.aims
	mkdir trace.aims.parts
	ln -s /nowhere trace.aims.parts/local
	same "$(rows profile 2>&1 | calls MPI_Abort)" 1
	launch trace.aims.1 aimsfs record -- "mpirun.$MPI" -n 1 ./watched 10 0
	eventually has '^MPI_Barrier +10 ' rows profile
	has 'trace.aims is being recorded anew' sh -c 'aimsfs cat trace.aims info 2>&1'
	touch go
	wait "$job"
}
check "a running job hides an earlier trace of its name, and a dead run's parts do not" under mpich name_taken

finish
