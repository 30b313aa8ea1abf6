#!/bin/bash
# Converting: processor time and peak memory of each format going out, and of OTF2 coming in.
. "$(dirname "$0")/../lib/harness.sh"

EVENTS=${EVENTS:-2000000}
"$BUILD/t/bench/generate" 16 "$EVENTS" trace.aims

# measure WHAT COMMAND...
measure() {
	/usr/bin/time -o used -f '%U %S %M' "${@:2}" >/dev/null || return
	awk -v what="$1" -v events="$EVENTS" '{
		printf "%s: %.1f million events a second, in %.0f MiB\n", what, events / ($1 + $2 + 0.001) / 1e6, $3 / 1024 }' used
}

for format in pablo paragraph avs-inp upshot paje chrome perfetto; do
	measure "atopg -f $format" atopg -f "$format" trace.aims
done
measure "atopg -f otf2" atopg -f otf2 -o archive trace.aims &&
	measure "OTF2 in, by aimsfs pack" aimsfs pack -o again.aims archive &&
	measure "OTF2 read by otf2-print, for comparison" otf2-print archive/traces.otf2
