#!/bin/bash
# --fold, --max-size, --summary and MPI_Pcontrol. The program polls 20,000 times in each of two ways.
. "$(dirname "$0")/mpi/lib.sh"

long_with() {
	local option=$1
	shift
	compile long
	limited aimsfs record "$option" -- "mpirun.$MPI" -n 1 ./long "$@"
}

calls() {
	rows profile | awk '$1 ~ /^MPI_(Test|Iprobe|Sendrecv)$/ { print $1, $2 }' | sort | xargs
}

folds() {
	long_with --fold 5
	same "$(events | awk '$5 == "call" && $6 ~ /Test|Iprobe/ { sub(/,.*/, "", $12); print $6, $12 }' | xargs)" \
		"MPI_Test repeat=20000 MPI_Iprobe repeat=20000 MPI_Test -"
	same "$(calls)" "MPI_Iprobe 20000 MPI_Sendrecv 5 MPI_Test 20001"
	same "$(rows comm/matrix)" "0 0 6 54"
}
for_each_mpi '--fold makes one line of fruitless polls, which counts as all of them' folds

bounded() {
	long_with --max-size=200k 300000 2>said
	[ "$(stat -c %s trace.aims)" -le 200000 ]
	same "$(calls) $(fact complete)" "MPI_Iprobe 20000 MPI_Sendrecv 300000 MPI_Test 20001 yes"
	same "$(rows comm/matrix | head -n 1)" "0 0 300001 3000004"
	same "$(events | awk '$5 == "call" && !/gap=1/ { name = $6 } END { print name }')" MPI_Finalize
	grep -q 'totals for the whole run' said
}
for_each_mpi '--max-size bounds the trace, which keeps its totals and its end' bounded

summarizes() {
	long_with --summary 1000
	local lines
	lines=$(events | wc -l)
	long_with --summary 300000
	same "$(events | wc -l) $(calls)" "$lines MPI_Iprobe 20000 MPI_Sendrecv 300000 MPI_Test 20001"
	same "$(rows profile | awk '$1 == "MPI_Sendrecv" { print $8, $3 == $4 }')" "6000000 1"
	same "$(fact complete)" yes
}
for_each_mpi "--summary keeps the profile's totals at a constant size" summarizes

pauses() {
	long_with --fold 1 pause
	same "$(events | awk '$5 == "send" { print $8, $10 }' | xargs)" "1 world 2 world 4 c1"
	same "$(events | awk '$6 ~ /Pcontrol|Comm_dup/ { print $12 }' | xargs)" "level=0 call=1 level=1"
	fact paused | grep -q yes
}
for_each_mpi 'MPI_Pcontrol switches the recording off and on' pauses

# The program spends 0.4 s in the kernel.
system_time_by_thread() {
	system_time() { events | awk -F '[,=\t]' '$6 == "end" { for (i = 12; i < NF; i++) if ($i ~ /system$/) printf "%d ", ($(i + 1) > 3.5e8) }'; }
	compile kernel
	record 1 ./kernel
	same "$(system_time)" '1 0 '
	aimsfs cat trace.aims tune/findings >findings
	refute grep system-time findings
	record 1 ./kernel own
	same "$(system_time)" '1 1 '
}
check "the system time of the thread that calls MPI is told from the others'" under openmpi system_time_by_thread

finish
