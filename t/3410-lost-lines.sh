#!/bin/bash
# What a process could not get onto the disk is said to be lost, with the true cause.
. "$(dirname "$0")/mpi/lib.sh"

# The job keeps a copy of its parts, as ./parts, which the checks then spoil.
# shellcheck disable=SC2016
record_parts() {
	compile long
	limited aimsfs record -- sh -c "mpirun.$MPI"' -n 1 ./long 100 && cp -r "$AIMSFS_FOLDER" parts'
	same "$(fact complete)" yes
}

# spoiled COMMAND...: runs it on a copy of the mapped file, and packs that.
spoiled() {
	rm -rf copy trace.aims
	cp -r parts copy
	"$@" copy/*.0.live
	aimsfs pack -o trace.aims copy 2>said
	same "$(fact complete)" no
	grep -q 'never reached the disk' said
	events >lines
	same "$(awk '$5 == "def" && $6 == "end" { print $12 }' lines)" complete=no,cause=unknown
	refute grep -q MPI_Finalize lines
	[ "$(grep -c MPI_Test lines)" -ge 20000 ]
}

zero_pages() {
	dd if=/dev/zero of="$3" bs=4096 seek="$1" count="$2" conv=notrunc status=none
}

# The header says that no lines have come since the last batch.
stale_count() {
	dd if=/dev/zero of="$1" bs=8 seek=1 count=1 conv=notrunc status=none
}

lost_tail() {
	record_parts
	spoiled zero_pages 0 200
	spoiled zero_pages 3 1
	spoiled stale_count
	spoiled truncate -s 5000
	spoiled rm
}
check 'a mapped file that is zeroed, stale, cut or gone makes the trace incomplete' under openmpi lost_tail

no_room() {
	local status=0
	echo '#include <aims.h>
int main(void) { aims_mark("here"); return 0; }' >marker.c
	cc -I"$BUILD/include" -o marker marker.c "$BUILD/lib/libaims-probes.a" -ldl
	aimsfs record -- sh -c 'ulimit -f 0; ./marker' 2>&1 | cat >said || status=$?
	same "$status $(tail -n 1 said | cut -d';' -f1)" "1 aimsfs: no trace was written: 1 process could write nothing under TMPDIR"
	(ulimit -f 0 && exec aimsfs record -- touch ran) 2>&1 | cat >said || status=$?
	same "$status $(cat said)" "1 aimsfs: cannot write trace.aims: File too large"
	same "$(echo *)" "marker marker.c said"
	aimsfs record -- sh -c './marker; ulimit -f 0; ./marker' 2>&1 | cat
	same "$(fact nodes) $(fact complete)" "1 no"
	leaves_no_parts
}
check 'under ulimit -f 0, the limit is blamed and not the program' under openmpi no_room

finish
