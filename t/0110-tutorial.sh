#!/bin/bash
# The demo, and the tutorial's commands as they stand in its page.
. "$(dirname "$0")/mpi/lib.sh"

demo() {
	limited "$ROOT/t/tools/demo.sh" "$PWD" >said
	grep -qE '^MPI_Allreduce +(300|600) ' said
	grep -q 'tune/diagnosis' said
	refute grep -q " $PWD/t " /proc/mounts
}
check 'the demo shows a profile and a diagnosis' under openmpi demo

demo_without_fuse() {
	unshare -m true || skip "mount namespaces are not available"
	# shellcheck disable=SC2016
	limited unshare -m sh -c '[ ! -e /dev/fuse ] || mount --bind /dev/null /dev/fuse; exec "$@"' - "$ROOT/t/tools/demo.sh" "$PWD" >said
	grep -q 'There is no FUSE here' said
	grep -qE '^MPI_Allreduce +(300|600) ' said
}
check 'without FUSE it says so, and uses aimsfs cat' under openmpi demo_without_fuse

tutorial() {
	[ -w /dev/fuse ] || skip "FUSE is not available"
	at_exit fusermount3 -uz "$PWD/t"
	cp "$BUILD/share/aimsfs/heat.c" .
	sed -n 's/^\$ //p' "$ROOT/man/aimsfs-tutorial.7" >typed
	limited bash -e typed >said
	same "$(grep -c '^mean temperature' said) $(grep '^mean temperature' said | uniq | wc -l)" "3 1"
	grep -q 'return ROWS / size;' heat.c
	[ -s index.html ]
	# Node 1 had three times the rows.
	aimsfs cat before.aims nodes/0/profile nodes/1/profile | awk '$1 == "smooth" { time[n++] = $3 } END { exit !(time[1] > time[0]) }'
}
check "the tutorial's commands run, and its fix changes no result" under openmpi tutorial

finish
