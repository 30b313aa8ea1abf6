#!/bin/bash
# A real program on five sizes, and the prediction for a sixth against its run.
. "$(dirname "$0")/../lib/harness.sh"

LEFT_OUT=10
for size in 2 3 4 6 8 $LEFT_OUT; do
	limited aimsfs record -o "$size.aims" -- mpirun -n "$size" "$BUILD/t/programs/growth" >/dev/null 2>&1 || exit
done
{
	echo "(run) $(aimsfs cat $LEFT_OUT.aims info | value span)"
	aimsfs cat $LEFT_OUT.aims profile | awk -v size=$LEFT_OUT '$1 ~ /^(shared|tree|census)$/ { print $1, $3 / size }'
} >measured
aimsfs cat {2,3,4,6,8}.aims predict/$LEFT_OUT | awk -v size=$LEFT_OUT '
	NR == FNR { real[$1] = $2; next }
	$1 in real {
		printf "%s predicted on %d nodes from 2 to 8: off by %.1f%% (%.2f s for %.2f s); target 10%%\n",
			$1, size, 100 * ($2 / real[$1] - 1), $2, real[$1]
	}' measured -
