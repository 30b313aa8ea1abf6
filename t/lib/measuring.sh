# shellcheck shell=bash
# For the benchmark: what commands cost, each under a name. A name's figure is the least of its runs.

# measured NAME COMMAND...: it starts from an empty cache. A failure ends the script.
measured() {
	rm -rf "$XDG_CACHE_HOME"
	local start=$EPOCHREALTIME
	LIMIT=${LIMIT:-3600} limited /usr/bin/time -o used -f '%U %S %M' "${@:2}" >/dev/null 2>errors || { cat errors && exit 1; }
	echo "$1 $start $EPOCHREALTIME $(cat used)" | awk '{ print $1, $3 - $2, $4 + $5, $6 / 1024 }' >>measures
}

# least KEY [FILE]: of the lines "KEY NUMBER" in the file, which by default is `seconds`.
least() {
	awk -v key="$1" '$1 == key && (!seen++ || $2 < least) { least = $2 } END { print least }' "${2:-seconds}"
}

# least_in COLUMN NAME
least_in() {
	awk -v column="$1" -v name="$2" '$1 == name && (!seen++ || $column < least) { least = $column }
		END { print least < 0.01 ? 0.01 : least }' measures
}

seconds_of() { least_in 2 "$1"; }
cpu_of() { least_in 3 "$1"; }
mebibytes_of() { least_in 4 "$1"; }

# ratio TITLE SECONDS OTHER-SECONDS [REMARK]
ratio() {
	awk -v title="$1" -v a="$2" -v b="$3" -v remark="${4:+ ($4)}" \
		'BEGIN { printf "%-62s %.2f s over %.2f s: %.2f%s\n", title, a, b, a / b, remark }'
}

# growth RUNS PATH...: of short.aims, and of long.aims, which has ten times the events.
growth() {
	local path
	for path in "${@:2}"; do
		for _ in $(seq "$1"); do
			measured "short/$path" aimsfs cat short.aims "$path"
			measured "long/$path" aimsfs cat long.aims "$path"
		done
		ratio "  $path" "$(cpu_of "long/$path")" "$(cpu_of "short/$path")" \
			"$(printf '%.0f MiB, and %.0f for a tenth' "$(mebibytes_of "long/$path")" "$(mebibytes_of "short/$path")")"
	done
}

# short_and_long NODES EVENTS: makes those two, with paths, samples and two threads a node.
short_and_long() {
	"$BUILD/t/bench/generate" "$1" $(($(printf %.0f "$2") / 10)) short.aims 2
	"$BUILD/t/bench/generate" "$1" "$2" long.aims 2
	echo "CPU time of $2 events on $1 nodes, over a tenth of them (targets 11, and 1,024 MiB)"
}

# wide PATH...: once each, of such a trace with 65,536 nodes.
wide() {
	local path
	"$BUILD/t/bench/generate" 65536 1 wide.aims 2
	for path; do
		measured "wide/$path" aimsfs cat wide.aims "$path"
		printf '%s on 65,536 nodes: %.1f s, in %.0f MiB (target 1,024 MiB)\n' \
			"$path" "$(seconds_of "wide/$path")" "$(mebibytes_of "wide/$path")"
	done
}

# small_melt STEPS: an input for LAMMPS, with so few atoms that the run has many calls.
small_melt() {
	sed "s/0 10 0 10 0 10/0 4 0 4 0 4/; s/^run.*/run $1/" /usr/share/lammps/examples/melt/in.melt
}
