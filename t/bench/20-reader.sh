#!/bin/bash
# The reader without a mount: lines in and out, growth with the events, and many nodes. Times are the processor's.
# The traces have paths, samples and two threads a node. EVENTS=1e9 gives the growth up to a billion, in 2 GB.
. "$(dirname "$0")/../lib/harness.sh"

generate() {
	rm -f trace.aims
	"$BUILD/t/bench/generate" "$1" "$2" trace.aims 2
}

# measure RUNS COMMAND...: prints the least seconds and the most MiB.
measure() {
	for _ in $(seq "$1"); do
		/usr/bin/time -f '%U %S %M' -o used "${@:2}" >/dev/null || exit
		cat used
	done | awk -v runs="$1" '
		NR == 1 || $1 + $2 < least { least = $1 + $2 }
		$3 > most { most = $3 }
		END { if (NR == runs) printf "%.2f %.0f\n", least < 0.01 ? 0.01 : least, most / 1024; else print "failed" }'
}

# rate WHAT COMMAND...
rate() {
	measure 5 "${@:2}" | awk -v what="$1" -v lines="$(wc -l <lines)" '{
		printf "%s: %.1f million lines a second, in %d MiB (target 5)\n", what, lines / $1 / 1e6, $2 }'
}

generate 4 5e6
aimsfs cat trace.aims events >lines
rate 'events written' aimsfs cat trace.aims events
rate 'pack reading lines' aimsfs pack -o - lines
rate 'aims-tally reading lines' aims-tally lines
rm lines

declare -A fewer runs=([comm/messages]=1 [corrected/tune/waits]=1)
files=(profile events now tally/calltree comm/messages corrected/tune/waits)
more=$(printf %.0f "${EVENTS:-2e7}")
generate 1024 $((more / 10))
for file in "${files[@]}"; do
	fewer[$file]=$(measure "${runs[$file]:-3}" aimsfs cat trace.aims "$file")
done
generate 1024 "$more"
for file in "${files[@]}"; do
	echo "${fewer[$file]} $(measure "${runs[$file]:-3}" aimsfs cat trace.aims "$file")" | awk -v file="$file" -v more="$more" '{
		printf "%s on 1,024 nodes, %g and %g million events: %s s and %s s, %.1f times, in %d MiB (target 11 times, 1,024 MiB)\n",
			file, more / 1e7, more / 1e6, $1, $3, $3 / $1, $4 }'
done

generate 65536 1
ulimit -n 64
for file in profile events now tally/nodes tally/calltree comm/messages comm/comms; do
	measure 1 aimsfs cat trace.aims "$file" | awk -v file="$file" '{
		printf "%s on 65,536 nodes, under 64 descriptors: %s s, in %d MiB (target 1,024 MiB)\n", file, $1, $2 }'
done
