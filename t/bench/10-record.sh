#!/bin/bash
# Recording beside EZTrace, and reading beside otf2-print, on the same work. Each time is the best of five or three.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/lib/measuring.sh"
set -e
unset OMPI_MCA_mpi_yield_when_idle
ROUNDS=2000000
MELT=/usr/share/lammps/examples/melt/in.melt

# timed NAME COMMAND...: adds "NAME SECONDS" to the file `seconds`, and keeps the output as NAME.out.
timed() {
	local name=$1 start=$EPOCHREALTIME
	shift
	limited "$@" >>"$name.out" 2>errors || { cat errors; return 1; }
	echo "$name $start $EPOCHREALTIME" | awk '{ print $1, $3 - $2 }' >>seconds
}

figure() {
	printf '%-58s %s\n' "$1" "$(awk "BEGIN { printf $2 }")"
}

# three_ways NAME RANKS COMMAND...
three_ways() {
	local name=$1 ranks=$2
	shift 2
	rm -rf "$name.aims" "$name.otf2"
	timed "$name-plain" mpirun.openmpi -n "$ranks" "$@"
	timed "$name-ours" aimsfs record -o "$name.aims" -- mpirun.openmpi -n "$ranks" "$@"
	timed "$name-peer" mpirun.openmpi -n "$ranks" eztrace -t openmpi -o "$name.otf2" "$@"
}

cost_of_a_call() {
	mpicc.openmpi -O2 -g -o self "$ROOT/t/bench/self-mpi.c"
	mpicc.openmpi -O2 -DFLOOR -o floor "$ROOT/t/bench/self-mpi.c"
	for _ in 1 2 3 4 5; do
		three_ways idle 1 ./self 1
		three_ways loop 1 ./self $ROUNDS
		timed loop-floor mpirun.openmpi -n 1 ./floor $ROUNDS
	done
	inside() { echo "($(least call "loop-$1.out") - $(least call loop-plain.out))"; }
	whole() { echo "(($(least "loop-$1") - $(least "idle-$1") - $(least loop-plain) + $(least idle-plain)) * 5e8 / $ROUNDS)"; }
	local format='"%.0f ns, EZTrace %.0f ns: %.2f (target %.2f)"'
	figure "added to a call, inside the job" "$format, $(inside ours), $(inside peer), $(inside ours) / $(inside peer), 0.2"
	figure "the floor: reading the clock twice" "\"%.0f ns: %.2f\", $(inside floor), $(inside floor) / $(inside peer)"
	figure "added to a call, with the gathering after the job" "$format, $(whole ours), $(whole peer), $(whole ours) / $(whole peer), 0.25"
	added() { echo "($(least "loop-$1") - $(least loop-plain))"; }
	figure "added to the whole command, fixed costs and all" \
		"\"%.2f s, EZTrace %.2f s: %.2f (target 0.25)\", $(added ours), $(added peer), $(added ours) / $(added peer)"
	figure "of that, for a job that does nothing" \
		"\"%.0f ms: %.2f\", 1000 * ($(least idle-ours) - $(least idle-plain)), ($(least idle-ours) - $(least idle-plain)) / $(added peer)"
}

cost_of_a_path() {
	local without
	for _ in 1 2 3 4 5; do
		for without in samples paths,samples; do
			rm -f deep.aims
			timed "without-$without" aimsfs record -o deep.aims --without $without -- mpirun.openmpi -n 1 ./self $ROUNDS 8
		done
	done
	figure "of that, a path of 10 frames" \
		"\"%.1f ns (target 15)\", $(least call without-samples.out) - $(least call without-paths,samples.out)"
}

lammps() {
	local runs=(lmp -in "$MELT" -log none) way
	for _ in 1 2 3 4 5; do
		three_ways melt 2 "${runs[@]}"
		rm -f unsampled.aims
		timed melt-unsampled aimsfs record -o unsampled.aims --without samples -- mpirun.openmpi -n 2 "${runs[@]}"
	done
	for way in plain ours unsampled; do awk '/^Loop time/ { print "loop", $4 }' melt-$way.out >melt-$way.loops; done
	figure "LAMMPS melt on 2 ranks, its own loop time" \
		"\"%+.1f%% (target under 1%%)\", 100 * ($(least loop melt-ours.loops) / $(least loop melt-plain.loops) - 1)"
	figure "of that, sampling" \
		"\"%+.1f%% (target 1%%)\", 100 * ($(least loop melt-ours.loops) - $(least loop melt-unsampled.loops)) / $(least loop melt-plain.loops)"
	figure "the whole command" "\"%+.1f%%\", 100 * ($(least melt-ours) / $(least melt-plain) - 1)"
	OMPI_MCA_mpi_yield_when_idle=1 three_ways melt 4 "${runs[@]}"
	local ours peer calls
	ours=$(stat -c %s melt.aims)
	peer=$(find melt.otf2 -type f -printf '%s\n' | awk '{ sum += $1 } END { print sum }')
	calls=$(aimsfs cat melt.aims info | value calls)
	figure "its trace on 4 ranks, in bytes a call" \
		"\"%.2f, EZTrace %.1f: %.3f (target 0.167)\", $ours / $calls, $peer / $calls, $ours / $peer"
	OMPI_MCA_mpi_yield_when_idle=1 timed bare aimsfs record -o bare.aims --without paths,samples -- mpirun.openmpi -n 4 "${runs[@]}"
	ours=$(stat -c %s bare.aims)
	figure "likewise, without paths and samples" "\"%.2f: %.3f (target 0.125)\", $ours / $calls, $ours / $peer"
}

reading() {
	local archive events file
	archive=$(find loop.otf2 -name '*.otf2' -type f)
	events=$(aimsfs cat loop.aims info | value events)
	mkdir t
	at_exit fusermount3 -uz "$PWD/t"
	for _ in 1 2 3; do
		for file in events profile; do
			rm -rf "$XDG_CACHE_HOME"
			timed "$file" sh -c "aimsfs mount loop.aims t && cat t/$file >/dev/null"
			aimsfs umount t
		done
		timed print sh -c "otf2-print '$archive' >/dev/null"
		timed silent otf2-print --silent "$archive"
	done
	figure "mount and cat events, of the loop" \
		"\"%.1f million lines a second, %.1f times otf2-print (target 12)\", $events / $(least events) / 1e6, $(least print) / $(least events)"
	figure "mount and cat profile" \
		"\"%.3f s, %.0f times otf2-print --silent (target 10)\", $(least profile), $(least silent) / $(least profile)"
	/usr/bin/time -f %M -o peak aimsfs cat loop.aims events >/dev/null
	figure "memory for reading events" "\"%.0f MB (target under 100)\", $(cat peak) / 1000"
}

monitor_memory() {
	peak() { limited "$@" mpirun.openmpi -n 1 /usr/bin/time -f %M -o peak ./self $((5 * ROUNDS)) >/dev/null && cat peak; }
	figure "the monitor's memory, after 20 million calls" \
		"\"%.1f MiB (target under 16)\", ($(peak aimsfs record -o peak.aims --) - $(peak env)) / 1024"
}

cost_of_a_call
cost_of_a_path
lammps
monitor_memory
reading
