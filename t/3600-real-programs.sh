#!/bin/bash
# Programs that we did not write, as Debian ships them.
. "$(dirname "$0")/mpi/lib.sh"
MELT=/usr/share/lammps/examples/melt/in.melt
COUNTING=(--mca pml_monitoring_enable 2 --mca pml_monitoring_enable_output 3 --mca pml_monitoring_filename counted)

counted_by_open_mpi() {
	awk '$1 == "E" { print $2, $3, $6, $4 }' counted.*.prof | sort
}

melts() {
	need lmp
	[ -e $MELT ] || skip "lammps-examples is not installed"
	limited mpirun.openmpi -n 4 lmp -in $MELT -log plain >/dev/null
	"$@" -in $MELT -log recorded >/dev/null
	same "$(sed -n '/^ *Step/,/^Loop/p' recorded | grep -v Loop)" "$(sed -n '/^ *Step/,/^Loop/p' plain | grep -v Loop)"
	[ "$(counted_by_open_mpi | wc -l)" -ge 8 ]
	same "$(rows comm/matrix | sort)" "$(counted_by_open_mpi)"
	same "$(rows comm/unmatched)$(fact warnings)" ""
}

lammps() {
	melts record 4 "${COUNTING[@]}" lmp
	same "$(events | awk '$5 == "send" { n[$3 " " $7]++; b[$3 " " $7] += $9 } END { for (k in n) print k, n[k], b[k] }' | sort)" \
		"$(counted_by_open_mpi)"
	same "$(counted | cut -d ' ' -f 1,2 | grep ^MPI | sort)" \
		"$(events | awk '$5 == "call" && $6 ~ /^MPI/ { n[$6]++ } END { for (k in n) print k, n[k] }' | sort)"
	all_events | aimsfs pack -o again.aims
	aimsfs cat again.aims events | cmp - <(all_events)
	aimsfs ls -lR trace.aims >/dev/null
}
check "LAMMPS: the same numbers, and Open MPI's own count of each message" under openmpi lammps
check 'likewise with one record for each rank' \
	under openmpi melts limited mpirun.openmpi -n 4 "${COUNTING[@]}" aimsfs record -- lmp

# LAMMPS' log has the least and the most seconds that a rank spent in each section.
steps_as_lammps_times_them() {
	need lmp
	limited aimsfs record --without samples -- mpirun.openmpi -n 2 lmp -in "$ROOT/t/mpi/slab.lammps" -var steps 200 \
		-log timers >/dev/null
	aimsfs cat trace.aims tune/diagnosis >said
	cat said timers
	grep -q '^1\. .* uneven work on rank 0' said
	awk 'function near(said, unit, own) { return unit ~ /^ms/ && said > 0.9 * own && said < 1.1 * own }
		/^(Pair|Neigh|Modify) *\|/ { least += $3 * 1000 / 200; most += $7 * 1000 / 200 }
		/It computes .* a step/ && !seen++ { right = near($3, $4, most) && near($11, $12, least) }
		END { exit !right }' timers said
}
check "LAMMPS with an uneven slab: a step's times are within 10% of its own timers" \
	alone under openmpi steps_as_lammps_times_them

# LAMMPS' timers count the time for which it is preempted, which we show apart.
blames_the_pair_forces() {
	need lmp
	record 2 lmp -in "$ROOT/t/mpi/slab.lammps" -var steps 300 -log timers >/dev/null
	aimsfs cat trace.aims tune/diagnosis | grep -F 'uneven work on rank 0, in LAMMPS_NS::PairLJCut::compute(), called from'
	rows profile | awk 'NR == FNR { if (/^Pair *\|/) own = 2 * $5; next }
		$10 == "sampled" { on += $4 } $1 == "(off-cpu)" { off = $4 } $1 == "LAMMPS_NS::PairLJCut::compute" { pair = $3 }
		END { ours = pair * (on + off) / on; print ours, own; exit ours < 0.9 * own || ours > 1.1 * own }' timers -
}
check "the slab is blamed on its pair forces, whose time in the profile is within 10% of LAMMPS' own" \
	alone under openmpi blames_the_pair_forces

# A send without a receive is the program's own; a receive without a send would be the monitor's fault.
nothing_received_is_unmatched() {
	same "$(rows comm/unmatched | matching -w recv)$(fact warnings) $(fact complete)" " yes"
}

# HPL takes its sizes from lines 6 and 8, and its grid from lines 11 and 12.
hpcc_run() {
	need hpcc
	local sample=/usr/share/doc/hpcc/examples/_hpccinf.txt
	[ -e $sample ] || skip "hpcc's sample input is not installed"
	sed '6s/^[0-9]*/200/; 8s/^[0-9]*/20/; 11s/^[0-9]*/1/' $sample >hpccinf.txt
	# Under OpenBLAS, HPL's residual differs in about one run of 20, also without us.
	LD_LIBRARY_PATH=/usr/lib/$(cc -print-multiarch)/blas${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
	export LD_LIBRARY_PATH
	results() { grep -E '^(Success|HPL_[RAXB]norm.*|PTRANS_residual|MPIRandomAccess.*_Errors|MPIFFT_maxErr)=' hpccoutf.txt; }
	limited mpirun.openmpi -n 2 hpcc
	results >plain
	rm hpccoutf.txt
	record 2 hpcc
	grep -q Success=1 plain
	results | diff plain -
	nothing_received_is_unmatched
}
check 'hpcc: the same results, and all that it received is matched' under openmpi hpcc_run

mumps() {
	local folder=/usr/lib/mumps
	[ -x $folder/dsimpletest ] || skip "mumps-test is not installed"
	limited mpirun.openmpi -n 3 $folder/dsimpletest <$folder/input_simpletest_real | grep Solution >plain
	record 3 $folder/dsimpletest <$folder/input_simpletest_real | grep Solution | diff plain -
	[ "$(rows comm/messages | wc -l)" -gt 10 ]
	nothing_received_is_unmatched
}
check 'MUMPS, in Fortran: likewise' under openmpi mumps

finish
