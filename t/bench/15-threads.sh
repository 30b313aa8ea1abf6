#!/bin/bash
# What recording adds to threads' operations. Each figure is the best of five runs.
. "$(dirname "$0")/../lib/harness.sh"
set -e

least() {
	awk -v key="$1" '$1 == key && (!seen++ || $2 < least) { least = $2 } END { print least }' "$2"
}

for compiler in gcc clang; do
	OMPI_CC=$compiler mpicc.openmpi -O2 -g -fopenmp -o threads "$ROOT/t/bench/threads-mpi.c"
	rm -f plain recorded
	for _ in 1 2 3 4 5; do
		limited mpirun.openmpi -n 1 --bind-to none ./threads >>plain
		limited aimsfs record -o threads.aims -- mpirun.openmpi -n 1 --bind-to none ./threads >>recorded 2>errors
		rm threads.aims
	done
	echo "$compiler $(least region plain) $(least region recorded) $(least mutex plain) $(least mutex recorded)" | awk '{
		printf "an empty parallel region under %s: %.0f ns, recorded %.0f ns: %+.0f%% (target 15%%)\n", $1, $2, $3, 100 * ($3 / $2 - 1)
		if ($1 == "gcc")
			printf "added to a free mutex, locked and unlocked: %.1f ns (target 3)\n", $5 - $4 }'
done
