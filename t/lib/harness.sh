# shellcheck shell=bash
# What every shell test sources. A script works in a scratch folder of its own, and speaks TAP:
#
#	counts_calls() { ...; }
#	check 'profile counts each call once' counts_calls
#	finish
#
# ONLY=TEXT runs the checks whose titles hold TEXT, and ENDING=TEXT those whose titles end so.
# KEEP=1 keeps the scratch folder.
set -u
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
SHARED=${SHARED:-$ROOT/../shared}
SCRATCH=$(mktemp -d)
chmod 755 "$SCRATCH"
mkdir "$SCRATCH/tmp"
cd "$SCRATCH" || exit
export PATH=$BUILD/bin:$PATH LC_ALL=C TMPDIR=$SCRATCH/tmp XDG_CACHE_HOME=$SCRATCH/cache
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none
export HWLOC_COMPONENTS=-opencl # where a driver is installed, its exceptions stop AddressSanitizer
unset CFLAGS # those of the build are not for the programs that tests make
unset PYTHONPATH # Python looks at its folders, and a trace shows that
checks=0 failures=0 check_depth=0 skipping=

# at_exit COMMAND...: runs when the script ends, however it ends; the latest first.
at_exit() {
	printf '%q ' "$@" >>"$SCRATCH/.at-exit"
	echo >>"$SCRATCH/.at-exit"
}

clean_up() {
	set +e
	cd / || return
	[ ! -e "$SCRATCH/.at-exit" ] || eval "$(tac "$SCRATCH/.at-exit")" >/dev/null 2>&1
	if [ -n "${KEEP:-}" ]; then echo "# kept $SCRATCH"; else rm -rf --one-file-system "$SCRATCH"; fi
}
trap clean_up EXIT
trap 'exit 1' INT TERM HUP

# failed PLACE COMMAND STATUS...: the shell drops the status of $(...) in an argument and of <(...), so a failure is
# noted in a file. A writer whose reader has had enough, as of `| head`, has not failed.
failed() {
	[[ " ${*:3} " =~ ^\ ((0|141)\ )+$ && $BASH_SUBSHELL -gt $check_depth ]] && return
	echo "failed at $1: $2" | tee -a "$SCRATCH/.failed" >&2
}

# Scripts that run side by side share the lock $CORES during each check. `check TITLE alone COMMAND...` takes it whole,
# for a job whose diagnosis would rightly blame a neighbour.
exec {cores}>>"${CORES:-$SCRATCH/.cores}"
alone() {
	"$@"
}

# check TITLE COMMAND...: one test, in a subshell that stops at the first failing command. A command that fails inside
# $(...) or <(...) fails it too: for a grep that may find nothing there, use `matching`.
# `set -e` ignores `! cmd` and the left side of `&&`: give each claim a line, and use `refute`.
check() {
	local title=$1 sharing=--shared status
	shift
	[[ $title == *"${ONLY:-}"* && $title == *"${ENDING:-}" ]] || return 0
	checks=$((checks + 1))
	if [ -n "$skipping" ]; then
		echo "ok $checks - $title # SKIP $skipping"
		return
	fi
	rm -f "$SCRATCH/.failed"
	[ "$1" != alone ] || sharing=--exclusive
	flock "$sharing" --wait 120 "$cores"
	(
		set -eE -o pipefail
		check_depth=$BASH_SUBSHELL
		trap 'failed "${BASH_SOURCE[0]##*/}:$LINENO" "$BASH_COMMAND" "${PIPESTATUS[@]}"' ERR
		"$@"
	) >"$SCRATCH/.log" 2>&1 {cores}>&-
	status=$?
	flock --unlock "$cores"
	if [ $status = 0 ] && [ ! -e "$SCRATCH/.failed" ]; then
		echo "ok $checks - $title"
	elif [ $status = 77 ]; then
		echo "ok $checks - $title # SKIP $(tail -n 1 "$SCRATCH/.log")"
	else
		failures=$((failures + 1))
		echo "not ok $checks - $title"
		tail -n 40 "$SCRATCH/.log" | sed 's/^/#   /'
	fi
}

# skip REASON: ends the running check. skip_rest REASON: skips every later one.
skip() {
	echo "$1"
	exit 77
}
skip_rest() {
	skipping=$1
}

finish() {
	echo "1..$checks"
	exit $((failures > 0))
}

# need PROGRAM...: skips the running check if one is missing.
need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

# limited COMMAND...: with a time limit, for all that starts MPI, PVM or a mount.
limited() {
	timeout -k 5 "${LIMIT:-180}" "$@"
}

# terminate_recorder PID: SIGTERM for `aimsfs record`. On about one in 40, Open MPI's mpirun ends its ranks and then hangs,
# also without us. It is then killed.
terminate_recorder() {
	local launcher
	launcher=$(pgrep -o -P "$1")
	kill -TERM "$1"
	timeout 15 tail -s 0.1 --pid="$launcher" -f /dev/null ||
		pgrep -r R,S,D -P "$launcher" || kill -KILL "$launcher"
}

same() {
	[ "$1" = "$2" ] || {
		printf 'got:      %s\nexpected: %s\n' "$1" "$2" >&2
		return 1
	}
}

# refute COMMAND...: it answers "no", with status 1; a crash is not that.
refute() {
	local status=0
	"$@" || status=$?
	same "status $status" "status 1"
}

# matching GREP-ARGUMENT...: the lines that match, which may be none.
matching() {
	grep "$@" || [ $? = 1 ]
}

# must_fail STATUS PATTERN COMMAND...: exits so, with one line on standard error, which matches.
must_fail() {
	local wanted=$1 pattern=$2 status=0
	shift 2
	"$@" 2>"$SCRATCH/.stderr" || status=$?
	cat "$SCRATCH/.stderr" >&2
	same "status $status, $(wc -l <"$SCRATCH/.stderr") line" "status $wanted, 1 line"
	grep -qE -e "$pattern" "$SCRATCH/.stderr"
}

# value KEY: its value in the key-and-value text on standard input.
value() {
	awk -v key="$1" '$1 == key { sub(/^[^ \t]+[ \t]+/, ""); print }'
}

# mounted TRACE... DIR: mounts until the script ends, or skips the running check where there is no FUSE.
mounted() {
	local folder=${*: -1}
	[ -w /dev/fuse ] || skip "FUSE is not available"
	mkdir -p "$folder"
	at_exit fusermount3 -uz "$(realpath "$folder")"
	limited aimsfs mount "$@"
}
