#!/bin/bash
# What recording adds to threads' operations. What a region takes depends on where its process's memory happens to lie,
# and on how far apart the host keeps the cores. So many short processes take turns, and each figure is their median.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/lib/measuring.sh"
set -e

for clocks in 0 1; do
	gcc -O2 -shared -fPIC -DCLOCKS=$clocks -o floor$clocks.so "$ROOT/t/bench/region-floor.c" -ldl
done

# middle KEY FILE
middle() {
	value "$1" <"$2" | sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'
}

for compiler in gcc clang; do
	MPICH_CC=$compiler mpicc.mpich -O2 -g -fopenmp -o threads "$ROOT/t/bench/threads-mpi.c"
	rm -f plain recorded empty clocks
	for _ in $(seq "${ROUNDS:-61}"); do
		limited ./threads >>plain
		limited aimsfs record -o threads.aims -- ./threads paired >>recorded 2>errors
		limited env LD_PRELOAD=./floor0.so ./threads >>empty
		limited env LD_PRELOAD=./floor1.so ./threads >>clocks
		rm threads.aims
	done
	echo "$compiler $(for way in plain recorded empty clocks; do middle region $way; done | xargs) $(middle paired recorded)" | awk '{
		printf "an empty parallel region under %s: %.0f ns, recorded %.0f ns: %+.0f%% (target 15%%)\n", $1, $2, $3, 100 * ($3 / $2 - 1)
		printf "its floor, a tool that does nothing: %+.0f%%; that only reads the clock: %+.0f%%\n",
			100 * ($4 / $2 - 1), 100 * ($5 / $2 - 1)
		printf "over a paused recording in the same process: %+.0f%%\n", 100 * ($6 - 1) }'
	[ $compiler != gcc ] || echo "$(middle mutex plain) $(middle mutex recorded)" |
		awk '{ printf "added to a free mutex, locked and unlocked: %.1f ns (target 3)\n", $2 - $1 }'
done
