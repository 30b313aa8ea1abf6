# shellcheck shell=bash
# For tests on invented runs with samples.
. "$ROOT/t/lib/paper.sh"

# invent PLAN: into the file `run`; see fixtures/sampled.awk.
invent() {
	awk -v PLAN="$1" -v STEPS="${STEPS:-100}" -v TICK="${TICK:-4}" -v PHASE="${PHASE:-0.5}" -v SWAP="${SWAP:-0}" \
		-v EVERY="${EVERY:-0}" -v QUEUED="${QUEUED:-0}" -v DELAY="${DELAY:-0}" \
		-v SCATTER="${SCATTER:-0}" -f "$ROOT/t/fixtures/sampled.awk" | sort -s -k1,1n -k3,3n >run
}

says() {
	aimsfs cat run tune/diagnosis | tee said
	grep -qE -e "$1" said
}

# first PATH COLUMN...: of the table's first row.
first() {
	aimsfs cat run "$1" | sed -n 2p | columns "${@:2}"
}

# near GOT EXPECTED TOLERANCE
near() {
	awk -v a="$1" -v b="$2" -v by="$3" 'BEGIN { print "got " a ", expected " b; exit a == "" || a - b > by || b - a > by }'
}

span() {
	aimsfs cat run "$1/info" | value span
}
