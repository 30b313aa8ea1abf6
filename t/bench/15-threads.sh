#!/bin/bash
# What recording adds to threads' operations. Each figure is the best of many short runs, which take turns:
# a region takes twice as long while the host keeps the two threads' cores far apart.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/lib/measuring.sh"
set -e

for clocks in 0 1; do
	gcc -O2 -shared -fPIC -DCLOCKS=$clocks -o floor$clocks.so "$ROOT/t/bench/region-floor.c" -ldl
done
RUN=(mpirun.openmpi -n 1 --bind-to none)

for compiler in gcc clang; do
	OMPI_CC=$compiler mpicc.openmpi -O2 -g -fopenmp -o threads "$ROOT/t/bench/threads-mpi.c"
	rm -f plain recorded empty clocks
	for _ in $(seq "${ROUNDS:-15}"); do
		limited "${RUN[@]}" ./threads >>plain
		limited aimsfs record -o threads.aims -- "${RUN[@]}" ./threads paired >>recorded 2>errors
		limited "${RUN[@]}" -x LD_PRELOAD=./floor0.so ./threads >>empty
		limited "${RUN[@]}" -x LD_PRELOAD=./floor1.so ./threads >>clocks
		rm threads.aims
	done
	echo "$compiler $(least region plain) $(least region recorded) $(least region empty) $(least region clocks)" | awk '{
		printf "an empty parallel region under %s: %.0f ns, recorded %.0f ns: %+.0f%% (target 15%%)\n", $1, $2, $3, 100 * ($3 / $2 - 1)
		printf "its floor, a tool that does nothing: %+.0f%%; that only reads the clock: %+.0f%%\n",
			100 * ($4 / $2 - 1), 100 * ($5 / $2 - 1) }'
	value paired <recorded | sort -g | awk '{ all[NR] = 100 * ($1 - 1) } END {
		printf "over a paused recording in the same process: %+.0f%% (%+.0f%% to %+.0f%%)\n", all[int((NR + 1) / 2)], all[1], all[NR] }'
	[ $compiler != gcc ] || echo "$(least mutex plain) $(least mutex recorded)" |
		awk '{ printf "added to a free mutex, locked and unlocked: %.1f ns (target 3)\n", $2 - $1 }'
done
