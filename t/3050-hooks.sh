#!/bin/bash
# How calls reach the monitor: a program finds what it finds unrecorded, and every way of calling is recorded.
. "$(dirname "$0")/mpi/lib.sh"

# The file in which the MPI keeps its Fortran functions, which needs the one for C.
fortran_library() {
	ldd fortran | awk '$1 ~ /^libmpi(fort|chfort|_mpifh)/ { print $3 }'
}

# same_names LINE COMMAND...: its output has the line, and does not change under `record`.
same_names() {
	local line=$1
	shift
	"$@" >plain
	aimsfs record -- "$@" >recorded
	grep -qx "$line" plain
	diff plain recorded
}

without_mpi() {
	gcc -o names "$ROOT/t/mpi/names.c" -ldl
	same_names 'start MPI_Init error' ./names
}
check 'a program without MPI or PVM finds none of their names' without_mpi

with_mpi() {
	local library
	need gfortran
	"mpif90.$MPI" -ffree-form -x f95 - -o fortran <<<'call mpi_init(i); end' || exit
	library=$(fortran_library)
	gcc -o names "$ROOT/t/mpi/names.c" -ldl
	same_names 'loaded mpi_send_ handle error' ./names "$library"
	same_names 'loaded MPI_Init default next handle' ./names "$library" global
	"mpicc.$MPI" -o names -Wl,--no-as-needed "$ROOT/t/mpi/names.c" -ldl
	same_names 'start MPI_Init weak default next' ./names
	grep -qx 'start mpi_send_ error' plain
}
for_each_mpi "a program finds just its own MPI's names, linked or loaded later" with_mpi

with_pvm() {
	gcc -o names "$ROOT/t/mpi/names.c" -ldl
	./names libpvm3.so.3 >/dev/null || skip "PVM is not installed"
	same_names 'loaded pvm_send handle error' ./names libpvm3.so.3
	grep -qx 'loaded pvm_barrier error' plain
}
check "likewise PVM's" with_pvm

for_each_mpi 'a program that asks for an MPI-4 call uses it only where it is' exact 2 optional

# early LIBRARY-FLAGS PROGRAM-FLAGS: the loader finds the library only by its own $ORIGIN.
# shellcheck disable=SC2016,SC2086
early() {
	mkdir lib
	"mpicc.$MPI" -w -g -shared -fPIC $1 -o lib/libearly.so "$ROOT/t/mpi/early.c"
	gcc -DLOADER $2 -Wl,-rpath,'$ORIGIN/lib' -o loader "$ROOT/t/mpi/early.c" -ldl
	record 2 ./loader
	is_exact
}
for_each_mpi 'calls from the constructor of a plug-in, and through dlsym' early '' ''
check 'likewise with read-only slots and no PLT, in a program built for gprof (Open MPI)' \
	under openmpi early '-fno-plt -Wl,-z,now,-z,relro' '-pg -rdynamic'

linked_early() {
	"mpicc.$MPI" -w -g -shared -fPIC -Wl,-z,now -o libearly.so "$ROOT/t/mpi/early.c"
	printf '%s\n' '#include <mpi.h>' 'int main(void) { int (*volatile end)(void) = MPI_Finalize; return end(); }' >main.c
	"mpicc.$MPI" -fno-pie -no-pie -o fixed main.c -Wl,--no-as-needed "$PWD/libearly.so"
	record 2 ./fixed
	is_exact
}
for_each_mpi 'calls before main, in a program at a fixed address' linked_early

# shellcheck disable=SC2016
stays_read_only() {
	printf '%s\n' '#include <mpi.h>' '#include <stdlib.h>' \
		'int main(void) { return system("cat /proc/$PPID/maps") || !MPI_Init; }' >maps.c
	"mpicc.$MPI" -w -Wl,-z,now,--no-as-needed -o maps maps.c
	protections() { "$@" | awk '$6 ~ /libmpi|maps$/ { print $2, $3, $6 }' | sort -k 3; }
	protections ./maps >plain
	protections aimsfs record -- ./maps >recorded
	grep -q '^r--p .*libmpi' plain
	diff plain recorded
}
for_each_mpi 'read-only memory is read-only again' stays_read_only

finish
