#!/bin/bash
# The programs say what they sent, and the trace must agree exactly.
. "$(dirname "$0")/mpi/lib.sh"

messages() {
	exact 3 messages
	same "$(events | awk '$5 == "send" && $3 == 0 && $8 == 6 { sub(/req=[0-9]+/, ""); print $9, $12 }' | xargs -d '\n')" \
		'64 ,type=two\040blocks 96 '
	same "$(events | awk '$5 == "send" && $3 == 0 && /sync=1/ { print $6 }' | uniq | xargs)" \
		"MPI_Ssend MPI_Issend MPI_Start MPI_Startall"
	# The message that was probed first was posted first, though it is received last.
	same "$(events | awk '$5 == "recv" && $3 == 0 && $8 == 21 { print substr($12, 5), $9 }' | sort -n | cut -d ' ' -f 2 | xargs)" "4 8"
	same "$(events | matching -c unfinished)" 0
}
for_each_mpi 'every form of send, receive and wait' messages

# With --fold every call takes the long way, and this program has no polls to fold.
plain() {
	untimed() { events | awk '$6 ~ /^MPI_/ { $1 = $2 = ""; gsub(/(error|handle)=[0-9-]+/, "N"); print }' | sort -s -k 1,1; }
	mpi_paths() { rows tally/calltree | awk '/MPI_(Is|S)end|[Rr]ecv|MPI_Wait/ && $1 != "-" { print $1, $NF }' | sort; }
	exact 2 plain
	untimed >short
	mpi_paths >short-paths
	grep -q MPI_Waitall short-paths
	rm trace.aims
	limited aimsfs record --fold -- "mpirun.$MPI" -n 2 ./plain
	untimed | diff short -
	mpi_paths | diff short-paths -
}
for_each_mpi 'a message that is repeated gets the lines of the first, whatever happens in its call' plain

hangs_plainly() {
	compile plain
	record 2 ./plain "$1" || true
	same "$(events | awk '$3 == 0 && /unfinished/ { print $6, $7, $8, $12 }')" "$*"
}
for_each_mpi 'a repeated receive shows what it waits for' hangs_plainly MPI_Recv 1 61 unfinished=1
for_each_mpi 'so does a repeated wait' hangs_plainly MPI_Wait 1 63 awaits=1,first=18,last=18,unfinished=1
for_each_mpi 'so does a repeated wait for all' hangs_plainly MPI_Waitall - - awaits=2,first=17,last=18,unfinished=1

comms() {
	exact 4 comms
	events | awk '$5 == "send" || $5 == "recv" { print $8, $10 }' | sort -u >pairs
	same "$(cut -d ' ' -f 1 pairs | uniq -d)$(cut -d ' ' -f 2 pairs | sort | uniq -d)" ""
	grep -qE '^1 c[0-9]+:back\\040wards$' pairs
}
for_each_mpi 'each communicator has one token, the same on all members' comms

for_each_mpi 'every collective, in place and with rubbish where it is ignored' exact 3 collectives

errors() {
	exact 2 errors
	same "$(events | awk '$5 == "call" && $3 == 0 && /error=/' | wc -l)" 12
}
for_each_mpi 'calls that fail send nothing, and a message cut short still arrives' errors

needs_sessions() {
	echo '#include <mpi.h>' | "mpicc.$MPI" -dM -E -x c - | grep 'define MPI_SESSION_NULL' >/dev/null || skip "this MPI is older than MPI-4"
}

mpi4() {
	needs_sessions
	exact 2 mpi4 "$@"
}
for_each_mpi 'large counts, exchanges, persistent collectives and partitions' mpi4
for_each_mpi 'a session without MPI_Init' mpi4 session

sessions() {
	needs_sessions
	exact 2 sessions
}
for_each_mpi 'the monitor leaves nothing in a session that ends, and goes on in another' sessions

threads() {
	exact 2 threads
	same "$(events | awk '$3 == 0 { print $4 }' | sort -u | xargs) $(fact nodes)" "0 1 2 3 2"
}
for_each_mpi 'threads, fork, system, callbacks and MPI_Finalize from atexit' threads

onesided() {
	exact 3 onesided
	same "$(events | awk '$5 ~ /^(put|get|acc)$/ && $12 !~ /win=w1:halo/')" ""
	same "$(events | awk '$3 == 0 && $6 ~ /^(access|exposure|MPI_Win_(un)?lock)$/ { print $6, $7 }' | xargs)" \
		"exposure 2 access 1 MPI_Win_lock 1 MPI_Win_unlock 1"
	rows comm/windows | grep -q w1:halo
}
for_each_mpi 'one-sided transfers under fence, post and lock' onesided

files() {
	exact 2 files
	same "$(stat -c %s 'some data')" 200
	same "$(events | awk '$5 == "io" && $11 !~ /^ledger/ && $12 !~ /file=some\\040data/')" ""
	same "$(events | awk '$5 == "call" && !/file=.*ledger/ && $6 !~ /^MPI_File_/ { print $6 }' | sort -u | xargs)" \
		"MPI_Barrier MPI_Finalize MPI_Init MPI_Wait"
	rows tally/io | grep -q data
}
for_each_mpi 'file transfers, without the calls that MPI-IO makes inside' files
romio() { OMPI_MCA_io=^ompio files; }
check 'likewise with ROMIO (Open MPI)' under openmpi romio

spawned() {
	compile spawn
	export OMPI_MCA_btl_tcp_if_include=lo
	limited "mpirun.$MPI" -n 2 ./spawn >/dev/null 2>&1 || skip "this MPI cannot spawn"
	rm ledger.*
	exact 2 spawn
	same "$(events | awk '$5 == "spawn" { print $3, $7 }' | xargs)" "1 2 1 3 0 4 0 5"
	same "$(events | awk '$6 == "node" && sub(/.*parent=/, "", $12) { print $3, $12 }' | sort | xargs)" "2 1 3 1 4 0 5 0"
}
for_each_mpi 'spawned and connected processes are nodes of the same trace' spawned

finish
