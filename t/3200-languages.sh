#!/bin/bash
# Fortran, Python and static programs.
. "$(dirname "$0")/mpi/lib.sh"

FORTRAN=(-w -g -fallow-argument-mismatch "$ROOT/t/mpi/bindings.F90")

fortran() {
	need gfortran
	if ! "mpif90.$MPI" "${FORTRAN[@]}" "$@" -o bindings 2>said; then
		cat said
		[ -n "${OTHER_MPI:-}" ]
		grep -qE 'Cannot (read|open) module file|has no Fortran' said
		skip "this MPI has no such binding for this compiler"
	fi
	record 2 ./bindings
	each_call_once
}

each_call_once() {
	is_exact
	grep -o 'call MPI_[A-Za-z_]*' "$ROOT/t/mpi/bindings.F90" | cut -c 6- | grep -v Comm_rank >written
	events | awk '$5 == "call" && $3 == 0 && !/file=.*ledger/ { print $6 }' | diff written -
	same "$(events | awk '$5 == "call" && !/file=.*ledger/ && $11 !~ /^bindings.F90:/')" ""
	same "$(events | awk '$5 == "send" && $8 == 1 { print $10, $11 }' | uniq)" \
		"c1:back bindings.F90:$(grep -n 'the site' "$ROOT/t/mpi/bindings.F90" | cut -d: -f1)"
}
for_each_mpi 'mpif.h: each call once, at its own line' fortran
for_each_mpi 'use mpi' fortran -DMODULE
for_each_mpi 'use mpi_f08' fortran -DF08

# MPICH's mpi_f08 calls PMPI_, as all of Open MPI's bindings do. Debian has no static Open MPI.
static_fortran() {
	need gfortran
	link_statically gfortran bindings "${FORTRAN[@]}" "$@" "-Wl,@$BUILD/lib/aimsfs/libaims-mpich.wrap"
	record 2 "${UNLOADED[@]}" ./bindings
	each_call_once
}
check 'static Fortran with mpif.h' under mpich static_fortran
check 'static Fortran whose binding calls PMPI_' under mpich static_fortran -DF08

python() {
	/usr/bin/python3 -c 'import mpi4py' || skip "mpi4py is not installed"
	record 3 /usr/bin/python3 "$ROOT/t/mpi/ring.py"
	is_exact
}
check 'mpi4py' under openmpi python

linked_in() {
	link_statically gcc messages "$ROOT/t/mpi/messages.c"
	limited mpirun.mpich -n 3 ./messages
	rm ledger.*
	record 3 "${UNLOADED[@]}" ./messages
	is_exact
	events | awk '$5 == "send" && $11 !~ /^(messages.c|ledger.h):/ { exit 1 }'
}
check 'a program with MPI and the monitor linked in' under mpich linked_in

linked_and_preloaded() {
	[ "${OTHER_MPI:-}" != mpich ] || skip "the link-time library needs every function of the MPICH that it was built with"
	"mpicc.$MPI" -w -o endings "$ROOT/t/mpi/endings.c" "$BUILD/lib/aimsfs/libaims-$MPI.a"
	record 2 ./endings
	is_exact
	rm ledger.*
	record 2 "${UNLOADED[@]}" ./endings
	is_exact
}
for_each_mpi 'the link-time library in a dynamic program counts each call once' linked_and_preloaded

finish
