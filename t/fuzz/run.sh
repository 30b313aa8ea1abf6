#!/bin/bash
# Runs the named fuzz targets. What they learn and what they find stays in build/fuzz/, for the next run.
. "$(dirname "$0")/../lib/harness.sh"

# seed_NAME FOLDER: writes the first inputs of a target.
seed_lines() {
	cp "$ROOT"/t/fuzz/seeds/* "$1"
}

seed_trace() {
	local seed
	for seed in "$ROOT"/t/fuzz/seeds/*; do
		aimsfs pack -o - "$seed" >"$1/${seed##*/}"
	done
	awk 'BEGIN { while (n++ < 70000) print "0 0 0 0 call f" }' | aimsfs pack -o - >"$1/totals"
}

seed_path() {
	local path n=0
	for path in {,raw/,corrected/only/0-1,3/}{events,profile.csv,nodes/1/info.json,tune/waits,view} \
		time/{2-3.5,150ms-,-2e3us}/profile whatif/latency=2us,bandwidth=10GB/info; do
		n=$((n + 1))
		printf %s "$path" >"$1/$n"
	done
}

seed_fortran() {
	local source name
	for source in "$ROOT"/t/fixtures/xinstrument/*.[fF]{,90}; do
		name=$1/${source##*/}
		cp "$source" "$name"
		# In both forms.
		cat "$source" - <<<$'\n' >"$name.2"
	done
}

fuzzes() {
	local corpus=$BUILD/fuzz/corpus/$1
	mkdir -p "$corpus" "$1" "$BUILD/fuzz/found"
	"seed_$1" "$1"
	"$BUILD/fuzz/t/fuzz/$1" -runs=0 "$1"
	# Words last as long as their process, so the work is done in forks that end.
	"$BUILD/fuzz/t/fuzz/$1" -fork=1 -ignore_timeouts=0 -ignore_ooms=0 -timeout=20 -malloc_limit_mb=512 -max_len=8192 \
		-max_total_time="${FUZZ_SECONDS:-600}" -artifact_prefix="$BUILD/fuzz/found/$1-" "$corpus" "$1"
}

export FUZZ_TRACE=$ROOT/t/fuzz/seeds/messages
for target; do
	check "no input breaks the target $target" fuzzes "$target"
done
finish
