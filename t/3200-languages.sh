#!/bin/bash
# Fortran, Python and static programs.
. "$(dirname "$0")/mpi/lib.sh"

fortran() {
	need gfortran
	"mpif90.$MPI" -w -g -fallow-argument-mismatch "$@" -o bindings "$ROOT/t/mpi/bindings.F90"
	record 2 ./bindings
	is_exact
	grep -o 'call MPI_[A-Za-z_]*' "$ROOT/t/mpi/bindings.F90" | cut -c 6- | grep -v Comm_rank >written
	events | awk '$5 == "call" && $3 == 0 { print $6 }' | diff written -
	same "$(events | awk '$5 == "call" && $11 !~ /^bindings.F90:/')" ""
	same "$(events | awk '$5 == "send" && $8 == 1 { print $10, $11 }' | uniq)" \
		"c1:back bindings.F90:$(grep -n 'the site' "$ROOT/t/mpi/bindings.F90" | cut -d: -f1)"
}
for_each_mpi 'mpif.h: each call once, at its own line' fortran
for_each_mpi 'use mpi' fortran -DMODULE
for_each_mpi 'use mpi_f08' fortran -DF08

python() {
	/usr/bin/python3 -c 'import mpi4py' || skip "mpi4py is not installed"
	record 3 /usr/bin/python3 "$ROOT/t/mpi/ring.py"
	is_exact
}
check 'mpi4py' under openmpi python

# Debian has a static MPICH, though not of all that it needs.
linked_in() {
	local libraries
	libraries=$(objdump -p "$(gcc -print-file-name=libmpich.so)" | awk '$1 == "NEEDED" { print "-l:" $2 }')
	# shellcheck disable=SC2046,SC2086
	gcc -w -g $(mpicc.mpich -show | grep -o -- '-I[^ ]*') -o messages "$ROOT/t/mpi/messages.c" \
		"$BUILD/lib/aimsfs/libaims-mpich.a" -l:libmpich.a $libraries
	limited mpirun.mpich -n 3 ./messages
	rm ledger.*
	record 3 env -u LD_PRELOAD AIMSFS_KEEP_ENV=1 ./messages
	is_exact
	events | awk '$5 == "send" && $11 !~ /^(messages.c|ledger.h):/ { exit 1 }'
}
check 'a program with MPI and the monitor linked in (MPICH)' under mpich linked_in

linked_and_preloaded() {
	"mpicc.$MPI" -w -o endings "$ROOT/t/mpi/endings.c" "$BUILD/lib/aimsfs/libaims-$MPI.a"
	record 2 ./endings
	is_exact
	rm ledger.*
	record 2 env -u LD_PRELOAD AIMSFS_KEEP_ENV=1 ./endings
	is_exact
}
for_each_mpi 'the link-time library in a dynamic program counts each call once' linked_and_preloaded

finish
