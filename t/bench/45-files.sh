#!/bin/bash
# The time that recording adds to a call on a file, the best of seven, and the size of the trace.
. "$(dirname "$0")/../lib/harness.sh"
set -e
if ! (need mpicc.mpich); then exit 0; fi
mpicc.mpich -O2 -g -o self "$ROOT/t/bench/files-mpi.c"

# added WHAT FUNCTION ROUNDS
added() {
	for _ in 1 2 3 4 5 6 7; do
		limited ./self "$2" "$3" >>"$2.plain"
		rm -f trace.aims
		limited aimsfs record --no-source -- ./self "$2" "$3" | cat >>"$2.ours"
	done
	awk -v what="$1" -v plain="$(sort -n "$2.plain" | head -n 1)" -v ours="$(sort -n "$2.ours" | head -n 1)" \
		-v size="$(stat -c %s trace.aims)" -v rounds="$3" \
		'BEGIN { printf "%-58s %.0f ns, to the %.0f ns that it takes; %d calls make %d kB\n", what, ours - plain, plain, rounds, size / 1000 }'
}

added "added to a buffered fwrite (target: at most 20 ns)" fwrite 5000000
added "added to fprintf" fprintf 2000000
added "added to write" write 1000000
