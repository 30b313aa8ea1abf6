#!/bin/bash
# Counters, samples, and the tables that look inside the computation.
. "$(dirname "$0")/mpi/lib.sh"

on_paper() {
	aimsfs pack -o trace.aims <<-'END'
		0 0 0 0 count counters - - - - - ins=100
		0 0 0 0 enter main - - - - - -
		1 0 0 0 count counters - - - - - ins=110
		1 0 0 0 enter f - - - - - -
		2 0 0 0 count counters - - - - - ins=130
		2 0 0 0 enter f - - - - - -
		2.5 0 0 0 sample f - - - - - stack=main;f;f,period=3000
		3 0 0 0 count counters - - - - - ins=170
		3 1 0 0 leave f - - - - - -
		3.5 0 0 0 sample g - - - - - stack=main;f;g,period=1000
		4 0 0 0 count counters - - - - - ins=250
		4 3 0 0 leave f - - - - - -
		4 0.5 0 0 call MPI_Isend - - - world - -
		4 0 0 0 send MPI_Isend 0 1 8 world - req=1,buf=left
		5 0 0 0 call MPI_Irecv - - - world - -
		5 0 0 0 post MPI_Irecv 0 1 - world - req=2,buf=right
		6 2 0 0 call MPI_Waitall - - - - - -
		8 0 0 0 done MPI_Waitall - - - - - req=1
		8 0 0 0 recv MPI_Waitall 0 1 8 world - req=2,buf=right
		10 10 0 0 leave main - - - - - -
	END
	plain() { rows "$1" | sed 's/\.0*\( \|$\)/\1/g; s/\(\.[0-9]*[1-9]\)0*/\1/g' | paste -sd '|'; }
	same "$(plain tally/calltree)" "main 1 1 10 4.5 100 main|MPI_Irecv 2 1 0 0 0 main;MPI_Irecv|MPI_Isend 2 1 0.5 0.5 5 main;MPI_Isend|\
MPI_Waitall 2 1 2 2 20 main;MPI_Waitall|f 2 1 3 2 30 main;f|f 3 1 1 1 10 main;f;f"
	same "$(plain tally/counters)" "f ins 140 140|main ins 10 150"
	same "$(plain tally/samples)" "f 1 0.000003 75 0.000004|g 1 0.000001 25 0.000001|main 0 0 0 0.000004"
	same "$(plain tally/buffers)" "left 1 0 0 8 1.5|right 0 1 0 8 1"
	same "$(aimsfs cat trace.aims tally/stacks | paste -sd '|')" "main;f;f 3000|main;f;g 1000"
	same "$(events | grep -v sample | aimsfs cat - tally/stacks | awk '{ sum += $2 } END { printf "%.0f", sum }')" 10000000000
}
check 'calltree, stacks, samples, counters and buffers equal the values on paper' on_paper

busy_with() {
	mpicc.openmpi -g -O0 -I"$BUILD/include" -o busy "$ROOT/t/fixtures/busy.c" "$BUILD/lib/libaims-probes.a"
	limited aimsfs record "$@" -- mpirun.openmpi -n 1 ./busy >said
	same "$(fact warnings)" ""
}

# near VALUE REFERENCE PERCENT
near() {
	awk -v got="$1" -v wanted="$2" -v percent="$3" 'BEGIN { print got, "for", wanted
		exit !(got >= wanted * (1 - percent / 100) && got <= wanted * (1 + percent / 100)) }'
}

gained() {
	rows tally/counters | awk -v name="$1" -v counter="$2" -v column="${3:-3}" '$1 == name && $2 == counter { print $column }'
}

counts() {
	busy_with --counters cpu,system,faults,switches,memory
	near "$(gained spinning cpu)" "$(value spinning <said)e9" 2
	near "$(gained touching faults)" 2000 2
	near "$(gained outer faults 4)" 2000 5
	[ "$(gained poll switches)" -ge 200 ]
	[ "$(gained MPI_Init faults)" -gt 0 ]
}
check "the kernel's counters agree with the program's own figures" under openmpi counts

counts_by_papi() {
	aimsfs record --counters perf::TASK-CLOCK -- true 2>/dev/null || skip "PAPI cannot count here"
	busy_with --counters perf::TASK-CLOCK,cpu
	near "$(gained spinning perf::TASK-CLOCK)" "$(value spinning <said)e9" 20
}
check "so does PAPI's task clock" under openmpi counts_by_papi

refuses() {
	must_fail 2 'cannot count NO_SUCH: .*papi_avail' aimsfs record --counters cpu,NO_SUCH -- touch ran
	must_fail 2 'sample often' aimsfs record --sample often -- touch ran
	must_fail 2 'without io,: it takes some of' aimsfs record --without io, -- touch ran
	must_fail 2 'without oi' aimsfs record --without oi -- touch ran
	must_fail 2 'keeps no counters' aimsfs record --summary --counters cpu -- touch ran
	[ ! -e ran ]
}
check 'an unknown counter is refused before the run, with the way to list them' refuses

samples() {
	busy_with --sample 1000
	same "$(value interrupted <said)" 0
	near "$(rows tally/samples | awk '$1 == "spin" { print $5 }')" "$(value spun <said)" 15
	aimsfs cat trace.aims tally/stacks | grep -q '^main;nap_between_spins;spin '
	aimsfs cat trace.aims tally/source/busy.c >annotated
	sort -k 3,3g annotated | tail -n 1 | grep -q 'the hot line'
	same "$(awk '/MPI_Init/ { print $2, $4 }' annotated)" "1 $(grep -n MPI_Init "$ROOT/t/fixtures/busy.c" | cut -d: -f1)"
	tail -n +2 annotated | cut -c 46- | cmp - "$ROOT/t/fixtures/busy.c"
}
check 'samples find the hot routine and line, and cut no sleep short' under openmpi samples

without_source() {
	busy_with --no-source
	same "$(aimsfs ls trace.aims tally/source)" ""
	must_fail 1 'no-source' aimsfs cat trace.aims tally/source/busy.c
}
check '--no-source leaves the text out' under openmpi without_source

same_names() {
	mkdir -p a b c/d
	echo 'int MPI_Init(void *, void *); int a(void) { return !MPI_Init(0, 0); }' >a/x.c
	echo 'int MPI_Finalize(void), a(void); int main(void) { return !a() + MPI_Finalize(); }' >b/x.c
	(cd c/d && mpicc.openmpi -g -o ../../two ../../a/x.c ../../b/x.c)
	record 1 ./two
	same "$(aimsfs ls trace.aims tally/source | paste -sd ' ')" 'b%2Fx.c x.c'
	aimsfs cat trace.aims 'tally/source/b%2Fx.c' | grep -q MPI_Finalize
}
check 'two sources of one name stay apart, and inside the folder' under openmpi same_names

lammps() {
	need lmp
	limited aimsfs record --sample 200 -- mpirun.openmpi -n 1 lmp -in /usr/share/lammps/examples/melt/in.melt >/dev/null
	same "$(rows tally/samples | awk 'NR == 1 { print $1 }')" LAMMPS_NS::PairLJCut::compute
}
check "unmodified LAMMPS' hottest routine is named, demangled" alone under openmpi lammps

finish
