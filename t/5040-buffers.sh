#!/bin/bash
# MPI programs under xinstrument: messages name their variables, and calls lie in their routines.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"

# messages NODE: the kind, tag and variable of each.
messages() {
	aimsfs cat trace.aims "nodes/$1/events" | awk '$5 ~ /^(send|post|recv|coll)$/ {
		print $5, $8, match($12, /buf=[^,]*/) ? substr($12, RSTART + 4, RLENGTH - 4) : "-" }' | paste -sd ,
}

in_c() {
	parses_c
	need "mpicc$1" "mpirun$1"
	xinstrument -k routine,comm "mpicc$1" -O2 -Wall -Werror "$FIXTURES/buffers.c" -o buffers
	record "mpirun$1" -n 2 ./buffers
	same "$(messages 1)" "coll - rank,coll - rank,send 1 out,recv 1 in,post 2 grid.rows,send 2 -,recv 2 grid.rows,\
coll - total"
	same "$(paths | grep -e 'Sendrecv' -e Irecv -e '^main ' | xargs)" "main 2 main/MPI_Irecv@28 2 \
main/MPI_Sendrecv/other_rank 2 main/MPI_Sendrecv/other_rank/MPI_Allreduce@15 2 main/MPI_Sendrecv@26 2"
	same "$(aimsfs cat trace.aims info | value complete)" yes
	xinstrument --no-buffers "$FIXTURES/buffers.c" >written.c
	refute grep -q AIMS_BUFFERS written.c
}
check 'in C, through casts, members, macros and calls among the arguments' in_c ''
check 'the same under MPICH' in_c .mpich

in_fortran() {
	need mpif77 mpirun
	xinstrument mpif77 "$FIXTURES/buffers.f" -o buffers 2>notes
	same "$(cat notes)" ''
	record mpirun -n 2 ./buffers
	same "$(messages 0); $(messages 1); $(paths)" 'send 7 u; recv 7 halo; column 2'
}
check 'in Fortran, with mpif.h' in_fortran

finish
