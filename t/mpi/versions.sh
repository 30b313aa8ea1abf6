#!/bin/bash
# What only `make compat` can test, with the MPI and the mpi4py in OTHER_PREFIX.
. "$(dirname "$0")/lib.sh"
PYTHON=$OTHER_PREFIX/bin/python

python_collectives() {
	record_alike 3 "$PYTHON" "$ROOT/t/mpi/collectives.py"
	same "$(wc -l <recorded.out)" 3
	events | awk '$5 == "coll" && $10 ~ /:buffers$/ { sub(/_c$/, "", $6); print $6 }' | sort | uniq -c >counts
	same "$(xargs <counts)" "3 MPI_Allgather 3 MPI_Allreduce 3 MPI_Bcast 3 MPI_Ibarrier"
	same "$(rows comm/unmatched)$(fact warnings) $(fact complete)" " yes"
}
for_each_mpi "mpi4py's collectives give the same, and each counts once" python_collectives

python_messages() {
	record_alike 3 "$PYTHON" "$ROOT/t/mpi/ring.py"
	is_exact
}
for_each_mpi "mpi4py's messages" python_messages

# As mpi4py's wheels do, to choose among their builds. It looks in the process before it loads any MPI.
python_probe() {
	local probe='
import ctypes, sys
print(hasattr(ctypes.CDLL(None), "MPI_Get_version"))
mpi = ctypes.CDLL(sys.argv[1])
print([hasattr(mpi, name) for name in ("MPI_Abi_get_version", "ompi_mpi_comm_self", "MPI_Session_init")])'
	"$PYTHON" -c "$probe" "$OTHER_PREFIX/lib/libmpi.so" >plain
	aimsfs record -- "$PYTHON" -c "$probe" "$OTHER_PREFIX/lib/libmpi.so" >recorded
	same "$(head -n 1 plain)" False
	diff plain recorded
}
for_each_mpi 'a probe for the kind of MPI gets the true answer' python_probe

# The monitor calls these of its own accord, but for the one that only follows MPI_Session_init.
has_what_we_call() {
	compile optional
	nm -D --defined-only "$(ldd optional | awk '$1 ~ /^libmpi(_abi)?\./ { print $3 }')" | awk '{ print $3 }' | sort >offered
	grep -oh 'REAL([A-Z][a-z_0-9]*)' "$ROOT"/monitor/guest/mpi/backend/*.[ch] "$ROOT/monitor/guest/mpi/calls.table" |
		sed 's/REAL(/PMPI_/; s/)//' | grep -v Group_from_session_pset | sort -u >called
	grep -qx PMPI_Comm_rank called
	comm -23 called offered | diff /dev/null -
}
for_each_mpi 'the MPI has every function that the monitor calls' has_what_we_call

# The monitor is built with this MPI's header, which alone declares the two functions.
handles_as_integers() {
	printf '%s\n' '#include <mpi.h>' 'int main(void) { MPI_Init(0, 0);' \
		'MPI_Barrier(MPI_Comm_fromint(MPI_Comm_toint(MPI_COMM_WORLD))); return MPI_Finalize(); }' >integers.c
	"mpicc.$MPI" -Werror -o integers integers.c 2>/dev/null || skip "this MPI is older than MPI-5"
	mkdir own
	cp -r "$BUILD/bin" own
	make -s -C "$ROOT" -j "$(nproc)" B="$OTHER_PREFIX/aimsfs" CFLAGS=-O0 MPICC="$OTHER_PREFIX/bin/mpicc" \
		"$OTHER_PREFIX/aimsfs/lib/aimsfs/libaims.so"
	ln -s "$OTHER_PREFIX/aimsfs/lib" own
	limited own/bin/aimsfs record -- "mpirun.$MPI" -n 2 ./integers
	events >lines
	same "$(awk '$5 == "call" && $3 == 0 { print $6 }' lines | xargs)" "MPI_Init MPI_Barrier MPI_Finalize"
	refute grep error= lines
}
for_each_mpi "a handle's integer is no error code" handles_as_integers

abi_constants() {
	[ -e "$OTHER_PREFIX/include/mpi_abi.h" ] || skip "this MPI lacks the standard interface"
	local ours=$ROOT/monitor/guest/mpi/abi/mpi.h
	{
		printf '%s\n' '#include <stdio.h>' 'int main(void) {' 'printf("%zu\n", sizeof(MPI_Status));'
		awk '$1 == "#define" { print "printf(\"" $2 " %ld\\n\", (long)" $2 ");" }' "$ours"
		echo '}'
	} >constants.c
	gcc -include "$ours" -o ours constants.c
	gcc -include "$OTHER_PREFIX/include/mpi_abi.h" -o theirs constants.c
	./ours >our-values
	./theirs | diff our-values -
	grep -qx 'MPI_COMM_WORLD 257' our-values
}
for_each_mpi "our copy of the standard interface's constants agrees with this MPI's" abi_constants

finish
