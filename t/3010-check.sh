#!/bin/bash
# `aimsfs check` with no trace, on this machine as it is and with things taken away.
. "$(dirname "$0")/mpi/lib.sh"

# has TOPIC ANSWER PATTERN: a line of the file `said`.
has() {
	grep -E "^$1 +$2 +.*$3" said || { cat said && false; }
}

# A tree of our own, whose files can be taken away.
copy_tree() {
	mkdir -p tree/lib
	cp -as "$BUILD"/{bin,share,include} tree
	cp -as "$BUILD/lib/aimsfs" tree/lib
	cp --remove-destination "$BUILD/bin/aimsfs" tree/bin
}

finds_what_works() {
	need mpirun.openmpi pvmd
	PVM_ALLOW_ROOT=1 limited mpirun.mpich -n 1 aimsfs check >said
	has tmpdir yes "$TMPDIR has"
	has mpi yes "Open MPI v$(mpirun.openmpi --version | awk '{ print $NF; exit }'),"
	has mpi yes "MPICH $(mpichversion | awk '{ print $NF; exit }'),"
	for topic in record pvm counters diagnosis otf2 xinstrument analyze; do
		has $topic yes ''
	done
	has samples '(yes|no +not by default)' ''
	has mount "$([ -w /dev/fuse ] && echo yes || echo no)" ''
	has papi "$(aimsfs record --counters PAPI_TOT_INS -- true 2>/dev/null && echo yes || echo no)" ''
	leaves_no_parts
	refute grep -F "$TMPDIR" /proc/mounts
}
check 'it finds each MPI and what else works, even as a rank of a job, and leaves nothing' under mpich finds_what_works

# invent_mpi NAME BODY: an MPI of no known kind, whose MPI_Init has that body.
invent_mpi() {
	mkdir -p "$1"/{bin,lib}
	touch "$1/bin/mpiexec"
	gcc -w -shared -fPIC -x c -o "$1/lib/libmpi.so.12" - <<-END
		#include <stdio.h>
		#include <string.h>
		int MPI_Get_library_version(char *text, int *length) { *length = strlen(strcpy(text, "$1 1.0")); return 0; }
		int PMPI_Init(void) { $2 }
		int PMPI_Finalize(void) { return 0; }
		int MPI_Init(void) __attribute__((alias("PMPI_Init")));
		int MPI_Finalize(void) __attribute__((alias("PMPI_Finalize")));
	END
	PATH=$PWD/$1/bin:$PATH
}

says_what_is_missing() {
	unshare -m true 2>/dev/null || skip "there are no mount namespaces"
	copy_tree
	rm -r tree/share/aimsfs/rules tree/bin/xinstrument
	invent_mpi Unknown 'return 0;'
	invent_mpi Shy 'fputs("no launcher\n", stderr); return 1;'
	invent_mpi Broken 'return 0;'
	echo rubbish >Broken/lib/libmpi.so.12
	mkdir memory
	TMPDIR=$PWD/memory limited unshare -m sh -c 'mount -t tmpfs -o size=50000000 none memory &&
		{ [ ! -e /dev/fuse ] || mount --bind /dev/null /dev/fuse; } && tree/bin/aimsfs check' >said
	has tmpdir yes 'has 50 MB free.*tmpfs'
	has mpi no 'Unknown 1.0.*MPICC'
	has mpi '\?' 'Shy 1.0.*no launcher'
	has mpi '\?' 'Broken.*cannot be loaded'
	has mpi yes MPICH
	has mount no 'aimsfs cat.*fuse3'
	has diagnosis no rules
	has xinstrument no ''
}
check 'it names an unknown MPI, a tmpfs, and what is broken, each with a way out' under mpich says_what_is_missing

# As for a binary archive on a cluster, whose PAPI comes from a module.
takes_another_papi() {
	local library
	unshare -m true 2>/dev/null || skip "there are no mount namespaces"
	aimsfs record --counters perf::TASK-CLOCK -- true 2>/dev/null || skip "PAPI cannot count here"
	library=$(realpath "$(pkg-config --variable=libdir papi)/libpapi.so")
	mkdir module
	cp "$library" "module/$(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')"
	set -- unshare -m sh -c "mount --bind /dev/null $library && aimsfs record --counters perf::TASK-CLOCK -- $BUILD/lib/aimsfs/aims-trial work"
	must_fail 2 'no libpapi' "$@"
	LD_LIBRARY_PATH=$PWD/module "$@"
	all_events | grep 'TASK-CLOCK=[1-9]'
}
check "PAPI is also found where the build did not find it" takes_another_papi

fails_if_it_cannot_record() {
	TMPDIR=/nowhere refute aimsfs check >said
	has tmpdir no '/nowhere: No such file.*set TMPDIR'
	copy_tree
	rm tree/lib/aimsfs/libaims.so
	refute limited tree/bin/aimsfs check >said
	has record no 'libaims.so: No such file'
	has diagnosis yes ''
}
check 'its exit status is 1 without a TMPDIR or a monitor' fails_if_it_cannot_record

finish
