#!/bin/bash
# The steps of real programs, found with no marks, and what they keep.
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
	mpicc.openmpi -g -O2 -o heat "$ROOT/t/mpi/heat.c"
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

leaks() {
	local leak
	leak=leaks.c:$(grep -n 'the leak' "$ROOT/t/mpi/leaks.c" | cut -d : -f 1)
	compile leaks
	record 2 ./leaks
	same "$(rows tally/handles | awk '$3 != $4 { print $1, $2, $3, $4, $5 }' | sort)" \
		"$(printf "%s $leak 48 0 2\n" communicator file request request type window)"
	rows tally/memory | awk '$1 == 1 { print; exit !($5 > 3.5e6 && $5 < 5e6 && $3 > 24 * 4e6) }'
	rows tune/findings | grep "^handle-leak .* 0-1 $leak"
	rows tune/findings | grep '^memory-growth [^ ]* [^ ]* 1 '
	record 2 ./leaks mended
	rows tune/findings | refute grep -E 'handle-leak|memory-growth'
}
# MPICH aborts if a window is left at the end.
check 'handles and memory that are kept are found, and those that are freed are not' under openmpi leaks

unread() {
	compile solver
	limited aimsfs record --without memory -- "mpirun.$MPI" -n 1 ./solver
	all_events | refute grep -E 'resident|faults='
	limited aimsfs record --without paths,samples -- "mpirun.$MPI" -n 1 ./solver
	same "$(rows tally/memory | wc -l)" 1
}
check 'memory is read without samples too, and not at all --without memory' under openmpi unread

finish
