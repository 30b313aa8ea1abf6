#!/bin/bash
# From one run with no option, the diagnosis names the uneven routine and the line at which the others wait.
# Rank 1 is late even if rank 0's core is half as fast, as on a shared host it may be.
. "$(dirname "$0")/mpi/lib.sh"

# blames SOURCE ROUTINE COMMAND...
blames() {
	aims-diagnose </dev/null >/dev/null 2>&1 || skip 'built without CLIPS'
	record 2 "${@:3}"
	aimsfs cat trace.aims tune/diagnosis | tee said
	grep -A 1 -F "uneven work on rank 1, in $2() at $1:" said |
		grep -E "waits in MPI_[A-Za-z]* at $1:$(grep -n 'the wait' "$ROOT/t/mpi/$1" | cut -d : -f 1)[.,]"
}

in_cxx() {
	need mpicxx.openmpi
	mpicxx.openmpi -g -O2 -DOMPI_SKIP_MPICXX -o uneven "$ROOT/t/mpi/uneven.cc"
	blames uneven.cc 'flow::Grid<double>::relax' ./uneven
}
check 'in C++, where it is inlined and the call is wrapped' alone under openmpi in_cxx

in_fortran() {
	need mpif90.openmpi gfortran
	mpif90.openmpi -g -O2 -o uneven "$ROOT/t/mpi/uneven.f90"
	blames uneven.f90 flow::relax ./uneven
}
check 'in Fortran' alone under openmpi in_fortran

in_python() {
	/usr/bin/python3 -c 'import mpi4py' || skip 'mpi4py is not installed'
	blames uneven.py relax /usr/bin/python3 "$ROOT/t/mpi/uneven.py"
}
check 'in Python' alone under openmpi in_python

finish
