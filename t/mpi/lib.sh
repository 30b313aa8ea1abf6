# shellcheck shell=bash
# For tests that record the programs of this folder. MPI is "openmpi" or "mpich". `make compat` runs the checks
# of for_each_mpi under other versions too; see t/tools/compat.sh.
. "$(dirname "${BASH_SOURCE[0]}")/../lib/harness.sh"

# for_each_mpi TITLE COMMAND...: a check under each MPI, in a folder of its own.
for_each_mpi() {
	local title=$1
	shift
	check "$title (Open MPI)" under openmpi "$@"
	check "$title (MPICH)" under mpich "$@"
}

# Under `make compat`, only the checks whose titles end in the name of the MPI that it tries.
if [ -n "${OTHER_MPI:-}" ]; then
	ENDING=$([ "$OTHER_MPI" = openmpi ] && echo '(Open MPI)' || echo '(MPICH)')
fi

under() {
	MPI=$1
	shift
	need "mpicc.$MPI" "mpirun.$MPI"
	cd "$(mktemp -d -p "$SCRATCH")" || return
	TMPDIR=$(mktemp -d -p "$SCRATCH")
	"$@"
}

# compile NAME: makes ./NAME from NAME.c.
compile() {
	local built=$SCRATCH/$1.$MPI
	[ -e "$built" ] || "mpicc.$MPI" -w -g -O1 -pthread -o "$built" "$ROOT/t/mpi/$1.c"
	cp "$built" "$1"
}

# link_statically COMPILER PROGRAM ARGUMENT...: with the monitor and MPICH. Debian has a static one, though not of all
# that it needs.
link_statically() {
	local libraries
	libraries=$(objdump -p "$(gcc -print-file-name=libmpich.so)" | awk '$1 == "NEEDED" { print "-l:" $2 }')
	# shellcheck disable=SC2046,SC2086
	"$1" -w -g $(mpicc.mpich -show | grep -o -- '-I[^ ]*') -o "${@:2}" "$BUILD/lib/aimsfs/libaims-mpich.a" \
		-l:libmpichfort.a -l:libmpich.a $libraries
}

# Before a command, runs it without the preloaded library.
# shellcheck disable=SC2034
UNLOADED=(env -u LD_PRELOAD AIMSFS_KEEP_ENV=1)

# record RANKS COMMAND...: into trace.aims.
record() {
	limited aimsfs record -- "mpirun.$MPI" -n "$@"
}

all_events() {
	aimsfs cat trace.aims events
}

# Without samples, which fall by chance and may have a call's name, and without paths and memory.
events() {
	all_events | sed -E '/\t(sample|def\tpath|count\t.resident.)\t/d; s/,path=[0-9]+$//; s/\tpath=[0-9]+$/\t-/'
}

fact() {
	aimsfs cat trace.aims info | value "$1"
}

rows() {
	aimsfs cat trace.aims "$1" | tail -n +2 | tr -s ' \t' ' ' | sed 's/^ //'
}

# The profile without the sampled routines, which come by chance and may be the library's own.
counted() {
	rows profile | awk '$2 != "-"'
}

# The trace's transfers, in the words of a ledger.
transfers() {
	events | awk '
		function attr(key) { return match("," $12, "," key "=[^,]*") ? substr($12, RSTART + length(key) + 1, RLENGTH - length(key) - 2) : "" }
		$5 == "send" || $5 == "recv" { print $5, $3, $7, $8, $9 }
		$5 == "coll" { print $5, $3, attr("op") ? attr("op") : $6, $7 == "-" ? -1 : $7, $9, attr("in") }
		$5 == "put" || $5 == "get" || $5 == "acc" { print $5, $3, $7, $9 }
		$5 == "io" && $6 ~ /^MPI_/ { print $5, $3, attr("op"), $9 }' | sort
}

agrees_with_ledgers() {
	cat ledger.* | grep -v '^ready' | sort >expected
	[ -s expected ]
	transfers | diff expected -
}

# Each request starts once and ends once, later. A send that was cancelled has only its end.
requests_pair_up() {
	events | awk '
		!match($12, /req=[0-9]+/) { next }
		{ key = $3 " " substr($12, RSTART, RLENGTH) }
		$5 == "done" && /cancelled=1/ && !(key in state) { state[key] = "(" }
		{ state[key] = state[key] ($5 == "recv" || $5 == "done" ? ")" : "(") }
		END { for (key in state) if (state[key] != "()") { print key, state[key]; wrong = 1 } exit wrong }'
}

is_exact() {
	agrees_with_ledgers
	requests_pair_up
	same "$(rows comm/unmatched)" ""
	same "$(fact complete)" yes
	same "$(fact warnings)" ""
}

# exact RANKS NAME ARGUMENT...: records the program, which must go as its ledgers say.
exact() {
	local ranks=$1 name=$2
	shift 2
	compile "$name"
	"${EXACT_RUN:-record}" "$ranks" "./$name" "$@"
	is_exact
}

# record_alike RANKS COMMAND...: like `record`, after a plain run that must print the same, in any order.
record_alike() {
	limited "mpirun.$MPI" -n "$@" >plain.out 2>&1 || skip "this MPI fails without the monitor"
	rm -f ledger.*
	record "$@" 2>&1 | tee recorded.out
	diff <(sort plain.out) <(sort recorded.out)
}

leaves_no_parts() {
	same "$(find . "$TMPDIR" -name '*.parts' -o -name 'aimsfs-*')" ""
}
