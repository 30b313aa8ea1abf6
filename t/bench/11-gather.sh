#!/bin/bash
# From the job's end to a finished trace: beside a copy of the parts, beside the job, and as the nodes grow. Each time
# is the best of RUNS, or of fewer where it is long. Arguments pick among events, fixed and nodes.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/lib/measuring.sh"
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

shortest() {
	awk '{ print $1, $3 - $2 }' spans | least "$1" -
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

# floors NAME: only unpacking its parts, and gathering them on one core, as the job itself would have to.
floors() {
	"$BUILD/t/bench/unpack" "$1"/*.chunks | awk -v key="$1-unpack" '{ print key, 0, $1 / 1e9 }' >>spans
	rm -f alone.aims
	timed "$1-alone" taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" \
		aimsfs pack -o alone.aims "$1"
}

# beside_cp TITLE NAME
beside_cp() {
	local after copy events calls
	after=$(shortest "$2-after") copy=$(shortest "$2-cp")
	events=$(aimsfs cat "$2.aims" info | value events) calls=$(aimsfs cat "$2.aims" info | value calls)
	figure "$1" "\"%.0f ms, cp %.0f ms: %.1f (target 2); %.1f ns an event, %.0f%% of the job\",\
		1000 * $after, 1000 * $copy, $after / $copy, $after * 1e9 / $events, 100 * $after / $(shortest "$2-job")"
	figure "  floor: only unpacking, on all cores" \
		"\"%.0f ms: %.1f times cp\", 1000 * $(shortest "$2-unpack"), $(shortest "$2-unpack") / $copy"
	figure "  were the job to finish its own chunks" "\"%.0f ns more for each call\", $(shortest "$2-alone") * 1e9 / $calls"
	figure "  were the parts kept as the trace" \
		"\"%.1f times its size\", $(cat "$2"/*.chunks | wc -c) / $(stat -c %s "$2.aims")"
}

events() {
	mpicc.openmpi -O2 -g -o self-mpi "$ROOT/t/bench/self-mpi.c"
	mpicc.openmpi -O2 -g -o halo-mpi "$ROOT/t/bench/halo-mpi.c"
	for _ in $(seq "$RUNS"); do
		recorded idle 1 ./self-mpi 1
		recorded loop 1 ./self-mpi 4000000
		floors loop
		recorded halo 2 ./halo-mpi 200000
		floors halo
	done
	figure "after a job that does nothing" "\"%.0f ms\", 1000 * $(shortest idle-after)"
	beside_cp "after the loop, on 1 rank" loop
	beside_cp "after halo exchanges, on 2 ranks" halo
}

# The steps are as many as take 10 s here.
fixed() {
	local melt=/usr/share/lammps/examples/melt/in.melt steps
	steps=$(limited mpirun.openmpi -n 2 lmp -in $melt -log none | awk '/^Loop time/ { printf "%.0f", $9 * 10 / $4 }')
	sed "s/^run.*/run $steps/" $melt >in.melt
	for _ in 1 2; do
		recorded melt 2 lmp -in in.melt -log none
	done
	figure "after LAMMPS melt on 2 ranks" "\"%.0f ms after %.1f s: %.2f%% (of the whole command's 2%%)\",\
		1000 * $(shortest melt-after), $(shortest melt-job), 100 * $(shortest melt-after) / $(shortest melt-job)"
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
			timed "now-$count" /usr/bin/time -f %M -o "peak-now-$count" aimsfs cat $count.aims now
		done
	done
	figure "gathering 4,000 nodes of 2,700 events" "\"%.2f ms and %.1f kB a node, %.1f times 400 (target 11)\",\
		$(shortest pack-4000) / 4, ($(cat peak-4000) - $(cat peak-400)) / 3600, $(shortest pack-4000) / $(shortest pack-400)"
	figure "now, of their trace" "\"%.2f ms and %.1f kB a node, %.1f times 400 (target 11)\",\
		$(shortest now-4000) / 4, ($(cat peak-now-4000) - $(cat peak-now-400)) / 3600, $(shortest now-4000) / $(shortest now-400)"
}

[ $# -gt 0 ] || set -- events fixed nodes
for part; do
	"$part"
done
