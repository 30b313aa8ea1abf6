#!/bin/bash
# What xinstrument's own choice costs, with no option and with --from: on a stencil with accessors, and on Voro++, which
# is fetched from Debian. Each program prints its processor time. The builds take turns, and the best of each counts.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/lib/debian.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"

seconds() {
	echo "$1 $("${@:2}" | grep -oE '[0-9]+\.[0-9]+' | tail -n 1)"
}

# compare WHAT TARGET ARGUMENT...: of g++. A program without MPI is recorded only if it has a region, so the build that
# is sampled has one for main.
compare() {
	local build=(g++ -g "${@:3}")
	"${build[@]}" -o plain
	xinstrument -q "${build[@]}" -o usual
	xinstrument -q -n main -k routine "${build[@]}" -o sampled
	record sh -c './sampled; ./sampled; ./sampled; ./sampled' >/dev/null
	xinstrument --from trace.aims "${build[@]}" -o guided 2>chosen
	for _ in $(seq "${ROUNDS:-7}"); do
		seconds plain ./plain
		seconds idle ./usual
		seconds usual record ./usual
		seconds sampled record ./sampled
		seconds guided record ./guided
	done | awk -v what="$1" -v target="$2" -v chosen="$(grep -c ': chose ' chosen)" '
		function over(a, b) { return 100 * (least[a] / least[b] - 1) }
		!($1 in least) || $2 < least[$1] { least[$1] = $2 }
		END {
			printf "%s, no option: %+.1f%% on its plain build, and %+.1f%% while recorded (target within %d%%)\n",
				what, over("idle", "plain"), over("usual", "plain"), target
			printf "%s, %d regions by --from: %+.1f%% on a recorded run with one (target within 1%%)\n",
				what, chosen, over("guided", "sampled")
		}'
}

compare accessors 5 -O2 "$FIXTURES/accessor.cc"
if debian_source voro++; then
	compare Voro++ 3 -O3 -w -Ivoro++/src voro++/examples/timing/timing_test.cc voro++/src/voro++.cc
else
	echo "Voro++: skipped, since Debian's source cannot be fetched"
fi
