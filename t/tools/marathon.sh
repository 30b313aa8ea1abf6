#!/bin/bash
# Bounded recording at full size: 100 million calls under --max-size 20M. It takes a minute on two idle cores.
. "$(dirname "$0")/../mpi/marathon.sh"

full_size() {
	LIMIT=3600 marathon --max-size=20M 2 750000 fault
	echo "# $(fact calls) calls; parts of at most $(cat largest) bytes; a trace of $(stat -c %s trace.aims)" | tee "$SCRATCH/figures"
	[ "$(fact calls)" -ge 100000000 ]
	has_exact_totals
	[ "$(fact windows | wc -w)" -ge 5 ]
	[ "$(cat largest)" -le 20000000 ]
	[ "$(stat -c %s trace.aims)" -le 20000000 ]
	all_windows_pair_rightly
	same "$(sums tune/findings | awk 'NR == 1 { print $1, $4, $9 }')" "imbalance 1 refine"
}
check '100 million calls have exact totals in 20 MB, and a fault in the last tenth comes first' under openmpi full_size

cat "$SCRATCH/figures"

finish
