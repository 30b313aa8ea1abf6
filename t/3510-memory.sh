#!/bin/bash
# Recording takes no more memory for a long run than for a short one, whatever the program makes and frees.
. "$(dirname "$0")/lib/tables.sh"
. "$(dirname "$0")/mpi/lib.sh" # last, for its own `rows`

compile_loops() {
	"mpicc.$MPI" -w -g -O1 -o loops "$ROOT/t/mpi/loops.c" -I"$ROOT" -L"$BUILD/lib" -laims-probes -ldl
}

# One rank needs no launcher and no core of its own. The peak is that of `record` or of the program, whichever is more.
stays_flat() {
	compile_loops
	local short long guest
	short=$(peak aimsfs record -- ./loops 3000)
	guest=$(cat ledger.* | value peak)
	rm ledger.* trace.aims
	long=$(peak aimsfs record -- ./loops 30000)
	grows_less 3000 "$short" "$long" record
	grows_less 600 "$guest" "$(cat ledger.* | value peak)" 'the program'
	same "$(rows comm/comms | awk '$1 ~ /:step/ && $1 == "c" 3 * n + 1 ":step" n + 0 { n++ } END { print n, NR }')" '30000 90001'
	events >lines
	same "$(awk -F 'value=' '$2 == 1 / (n + 1) { n++ } END { print n }' lines)" 120000
	same "$(awk '$5 == "send" && $12 ~ "type=pair" n + 0 "(,|$)" { n++ } END { print n }' lines)" 30000
}
check 'communicators, types, persistent requests and real values in a loop cost no memory' under mpich stays_flat

stays_right() {
	compile_loops
	record 2 ./loops 1200
	same "$(rows comm/comms | awk '{ n[$3]++ } END { print n["0-1"], n["0"], n["1"], NR }')" '2401 1200 1200 4801'
	record 2 ./loops 130 with-files
	same "$(rows comm/windows | awk '$1 == "w" NR && $3 == 2' | wc -l)" 130
	same "$(rows tally/io | grep ^out | awk '$1 == sprintf("out.%06d", NR - 1) && $3 == 2' | wc -l)" 130
}
check 'the members of thousands of communicators find one another' under openmpi stays_right

finish
