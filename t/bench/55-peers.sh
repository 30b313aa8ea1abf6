#!/bin/bash
# Regions beside uftrace, samples beside perf, and calls on files beside strace, on the same work. The tools take turns,
# and the best of five counts. Arguments pick among regions, samples and files.
. "$(dirname "$0")/../lib/harness.sh"
set -e -o pipefail
CALLS=3000000 WRITES=30000 SPIN=600000000 RATE=250
BUILT=(-O2 -g -fno-omit-frame-pointer -I"$ROOT" "$ROOT/t/bench/peers.c" "$BUILD/lib/libaims-probes.a")

# measure WAY COMMAND...: it writes to WAY.data. Notes what the program printed, the whole time, and the bytes.
measure() {
	local way=$1 start inside
	shift
	rm -rf "$way.data"
	start=$EPOCHREALTIME
	inside=$(limited "$@" 2>errors) || { cat errors >&2 && return 1; }
	echo "$way $inside $start $EPOCHREALTIME" | awk '{ printf "%s inside %s\n%s whole %.0f\n", $1, $2, $1, ($4 - $3) * 1e9 }' >>measured
}

# added WAY WHAT: over the plain run.
added() {
	awk -v way="$1" -v what="$2" '$2 == what && (!($1 in least) || $3 < least[$1]) { least[$1] = $3 }
		END { printf "%.0f\n", least[way] - least["plain"] }' measured
}

# figure TITLE UNIT OURS THEIRS: the last two are formulas.
figure() {
	awk -v title="$1" -v unit="$2" "BEGIN { ours = $3; theirs = $4
		printf \"%-68s %.1f %s, theirs %.1f: %.3f\\n\", title, ours, unit, theirs, ours / theirs }"
}

# compare THING PEER OUR-COUNT THEIR-COUNT [TITLE]
compare() {
	local title="$1 beside ${5:-$2}"
	figure "$title, inside the program" ns "$(added ours inside) / $3" "$(added "$2" inside) / $4"
	figure "$title, added to the whole command" ms "$(added ours whole) / 1e6" "$(added "$2" whole) / 1e6"
	figure "$title, in the trace" bytes "$(stat -c %s ours.data) / $3" "$(du -sb "$2.data" | cut -f 1) / $4"
}

our_calls() {
	aimsfs cat ours.data profile | awk -v name="$1" '$1 == name { print $2 }'
}

regions() {
	gcc -pg -DAIMS_DISABLE -o for-uftrace "${BUILT[@]}"
	xinstrument -k routine -n empty gcc -o probed "${BUILT[@]}"
	for _ in 1 2 3 4 5; do
		measure plain ./plain calls $CALLS
		measure ours aimsfs record --no-source --no-throttle -o ours.data ./probed calls $CALLS
		measure uftrace uftrace record --no-libcall --no-event -d uftrace.data ./for-uftrace calls $CALLS
	done
	same "$(our_calls empty) $(uftrace report -d uftrace.data -f call | awk '$2 == "empty" { print $1 }')" "$CALLS $CALLS"
	compare 'a region' uftrace $CALLS $CALLS
}

# With -g, perf follows frame pointers. Like us, its other way needs none.
samples() {
	local ours way perf=(perf record -q -N -F "$RATE")
	for _ in 1 2 3 4 5; do
		measure plain ./plain spin $SPIN
		measure ours aimsfs record --no-source --sample $RATE -o ours.data ./plain spin $SPIN
		measure pointers "${perf[@]}" -g -o pointers.data ./plain spin $SPIN
		measure dwarf "${perf[@]}" --call-graph dwarf -o dwarf.data ./plain spin $SPIN
	done
	ours=$(aimsfs cat ours.data events | awk '$5 == "sample"' | wc -l)
	for way in 'pointers perf record -g' 'dwarf perf --call-graph dwarf'; do
		compare 'a sample' "${way%% *}" "$ours" "$(perf script -G -F comm -i "${way%% *}.data" | wc -l)" "${way#* }"
	done
}

# Its filter lets strace stop the program only at the calls that it is asked for.
files() {
	for _ in 1 2 3 4 5; do
		measure plain ./plain writes $WRITES
		measure ours aimsfs record --no-source -o ours.data ./plain writes $WRITES
		measure strace strace -f --seccomp-bpf -e trace=%file,%desc -ttt -T -y -s 0 -o strace.data ./plain writes $WRITES
	done
	same "$(our_calls write) $(grep -c 'write(.*/written>' strace.data)" "$WRITES $WRITES"
	compare 'a write' strace $WRITES $WRITES
}

gcc -o plain "${BUILT[@]}"
declare -A PEER=([regions]='uftrace --version' [samples]='perf record -q -N -o /dev/null true' [files]='strace -o /dev/null true')
[ $# != 0 ] || set -- regions samples files
for part; do
	rm -f measured
	if ${PEER[$part]} >/dev/null 2>&1; then "$part"; else echo "$part: skipped, since ${PEER[$part]%% *} does not run here"; fi
done
