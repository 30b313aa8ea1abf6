#!/bin/bash
# The steps of real programs, found with no marks.
. "$(dirname "$0")/mpi/lib.sh"

# takes STEPS COMMAND...: to within one.
takes() {
	record 2 "${@:2}"
	rows tune/phases
	local found
	found=$(rows tally/steps | wc -l)
	[ "$found" -ge $(($1 - 1)) ]
	[ "$found" -le $(($1 + 1)) ]
}

heat() {
	mpicc.openmpi -g -O2 -o heat "$BUILD/share/aimsfs/heat.c"
	takes 150 ./heat
}
check 'heat.c has 150 steps' under openmpi heat

solver() {
	compile solver
	takes 24 ./solver
	same "$(rows step/5-9/comm/unmatched)" ''
}
check 'a time loop around conjugate gradients has 24' under openmpi solver

lammps() {
	need lmp
	takes 70 lmp -in "$ROOT/t/mpi/slab.lammps" -var steps 70 -log none -screen none
}
check 'LAMMPS has as many as it is told to run' under openmpi lammps

python() {
	/usr/bin/python3 -c 'import mpi4py' || skip "mpi4py is not installed"
	takes 30 /usr/bin/python3 "$ROOT/t/mpi/steps.py"
}
check 'a Python program has 30' under openmpi python

finish
