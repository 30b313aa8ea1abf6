#!/bin/bash
# From the job's end to a finished trace: beside a copy of the parts, beside the job, and as the nodes grow. Each time
# is the best of RUNS. Arguments pick among events, fixed and nodes.
. "$(dirname "$0")/../lib/harness.sh"
set -e -o pipefail
unset OMPI_MCA_mpi_yield_when_idle
RUNS=${RUNS:-5}

# timed KEY COMMAND...
timed() {
	local key=$1 start=$EPOCHREALTIME
	shift
	limited "$@" >/dev/null 2>errors || { cat errors >&2 && return 1; }
	echo "$key $start $EPOCHREALTIME" >>spans
}

least() {
	awk -v key="$1" '$1 == key && (!seen++ || $3 - $2 < least) { least = $3 - $2 } END { print least }' spans
}

figure() {
	printf '%-44s %s\n' "$1" "$(awk "BEGIN { printf $2 }")"
}

# recorded NAME RANKS COMMAND...: times the job, a copy of its parts into ./NAME, and what follows.
recorded() {
	rm -rf "$1" "$1.aims"
	# shellcheck disable=SC2016
	limited aimsfs record -o "$1.aims" -- bash -c '
		start=$EPOCHREALTIME
		mpirun.openmpi -n "$@" >/dev/null || exit
		end=$EPOCHREALTIME
		LD_PRELOAD= AIMSFS_KEEP_ENV=1 cp -r "$AIMSFS_FOLDER" "$0"
		printf "%s\n%s\n%s " "$0-job $start $end" "$0-cp $end $EPOCHREALTIME" "$0-after $EPOCHREALTIME" >>spans' "$@"
	echo "$EPOCHREALTIME" >>spans
}

# beside_cp TITLE NAME: without what both cost for a job that does nothing.
beside_cp() {
	local after copy events
	after="($(least "$2-after") - $(least idle-after))" copy="($(least "$2-cp") - $(least idle-cp))"
	events=$(aimsfs cat "$2.aims" info | value events)
	figure "$1" "\"%.1f ns an event, %.0f%% of the job, cp %.2f ns: %.1f (target 2)\",\
		$after * 1e9 / $events, 100 * $after / $(least "$2-job"), $copy * 1e9 / $events, $after / $copy"
}

events() {
	mpicc.openmpi -O2 -g -o self-mpi "$ROOT/t/bench/self-mpi.c"
	mpicc.openmpi -O2 -g -o halo-mpi "$ROOT/t/bench/halo-mpi.c"
	for _ in $(seq "$RUNS"); do
		recorded idle 1 ./self-mpi 1
		recorded loop 1 ./self-mpi 4000000
		recorded halo 2 ./halo-mpi 200000
	done
	figure "after a job that does nothing" "\"%.0f ms\", 1000 * $(least idle-after)"
	beside_cp "after the loop, on 1 rank" loop
	beside_cp "after halo exchanges, on 2 ranks" halo
}

# The steps are as many as take 10 s here.
fixed() {
	local melt=/usr/share/lammps/examples/melt/in.melt steps
	steps=$(limited mpirun.openmpi -n 2 lmp -in $melt -log none | awk '/^Loop time/ { printf "%.0f", $9 * 10 / $4 }')
	sed "s/^run.*/run $steps/" $melt >in.melt
	for _ in $(seq $(((RUNS + 1) / 2))); do
		recorded melt 2 lmp -in in.melt -log none
	done
	figure "after LAMMPS melt on 2 ranks" "\"%.0f ms after %.1f s: %.2f%% (of the whole command's 2%%)\",\
		1000 * $(least melt-after), $(least melt-job), 100 * $(least melt-after) / $(least melt-job)"
}

# multiply FROM COUNT: the folder ./COUNT, in which each of so many ranks has the one part of FROM.
multiply() {
	mkdir "$2"
	python3 - "$1" "$2" <<-'EOF'
		import os, re, sys
		source, count = sys.argv[1], int(sys.argv[2])
		for name in [name for name in os.listdir(source) if name[16:17] == "."]:
		    notes = name.endswith(".notes") and open(f"{source}/{name}").read()
		    for rank in range(count):
		        copy = f"{count}/{rank + 1:016x}{name[16:]}"
		        if notes:
		            seated = re.sub(r"(?m)^(rank \d+|comm \d+ 0 0 0) 0 1\b", rf"\1 {rank} {count}", notes)
		            open(copy, "w").write(seated)
		        else:
		            os.link(f"{source}/{name}", copy)
	EOF
}

nodes() {
	local count
	mpicc.openmpi -O2 -g -o halo-mpi "$ROOT/t/bench/halo-mpi.c"
	recorded one 1 ./halo-mpi 100
	for count in 400 4000; do
		multiply one $count
		for _ in $(seq $(((RUNS + 1) / 2))); do
			rm -f $count.aims
			timed "pack-$count" /usr/bin/time -f %M -o "peak-$count" aimsfs pack -o $count.aims $count
			timed "now-$count" aimsfs cat $count.aims now
		done
	done
	figure "gathering 4,000 nodes of 2,700 events" "\"%.2f ms and %.1f kB a node, %.1f times 400 (target 11)\",\
		$(least pack-4000) / 4, ($(cat peak-4000) - $(cat peak-400)) / 3600, $(least pack-4000) / $(least pack-400)"
	figure "now, of their trace" "\"%.2f ms a node, %.1f times 400 (target 11)\",\
		$(least now-4000) / 4, $(least now-4000) / $(least now-400)"
}

[ $# -gt 0 ] || set -- events fixed nodes
for part; do
	"$part"
done
