#!/bin/bash
# The demo, and the tutorial's commands as they stand in its page. t/0120-examples.sh compares what the page shows.
. "$(dirname "$0")/mpi/lib.sh"

demo() {
	limited "$ROOT/t/tools/demo.sh" "$PWD" >said
	grep -qE '^MPI_Allreduce +(400|800) ' said
	grep -q 'tune/diagnosis' said
	refute grep -q " $PWD/t " /proc/mounts
}
check 'the demo shows a profile and a diagnosis' under openmpi demo

demo_without_fuse() {
	unshare -m true || skip "mount namespaces are not available"
	# shellcheck disable=SC2016
	limited unshare -m sh -c '[ ! -e /dev/fuse ] || mount --bind /dev/null /dev/fuse; exec "$@"' - "$ROOT/t/tools/demo.sh" "$PWD" >said
	grep -q 'There is no FUSE here' said
	grep -qE '^MPI_Allreduce +(400|800) ' said
}
check 'without FUSE it says so, and uses aimsfs cat' under openmpi demo_without_fuse

tutorial() {
	[ -w /dev/fuse ] || skip "FUSE is not available"
	at_exit fusermount3 -uz "$PWD/t"
	cp "$BUILD/share/aimsfs/flame.c" .
	limited "$ROOT/t/tools/examples.py" --loose '^(aimsfs cat|cat|head|grep) ' "$ROOT/man/aimsfs-tutorial.7"
	grep -q 'cut = VERTICAL' flame.c
	[ -s index.html ]
	same "$(burners slow.aims), $(burners fast.aims)" '0, 0 1'
	same "$(aimsfs cat big.aims tune/findings | awk 'NR == 2 { print $1, $4 }')" 'deadlock 0-1'
}

burners() {
	aimsfs cat "$1" events | awk '$5 == "sample" && $6 == "burn" { print $3 }' | sort -u | xargs
}
check "the tutorial's commands run: its first fix shares the work out, and its second ends the hang" under openmpi tutorial

finish
