# shellcheck shell=bash
# For tests that record PVM programs. Every daemon is a private one. The ledgers' checks are those of the MPI tests.
. "$(dirname "${BASH_SOURCE[0]}")/../mpi/lib.sh"
. "$ROOT/t/lib/tree.sh"
. "$ROOT/t/pvm/programs.sh"

# pvm_check TITLE COMMAND...: a check in a folder of its own.
pvm_check() {
	check "$1" in_own_folder "${@:2}"
}

in_own_folder() {
	need_pvm
	cd "$(mktemp -d -p "$SCRATCH")" || return
	TMPDIR=$(mktemp -d -p "$SCRATCH")
	PVM_TMP=$(mktemp -d -p "$SCRATCH")
	"$@"
}

# start_daemon: one that runs before `record` does, as $daemon.
start_daemon() {
	PVM_PATH=$PWD:/usr/bin PVM_WD=$PWD setsid pvmd -nlocalhost </dev/null >address 2>&1 &
	daemon=$!
	at_exit kill "$daemon"
	eventually test -s address
}

# record COMMAND...: into trace.aims, on the running daemon or else a private one.
record() {
	limited aimsfs record --pvm -- "$@"
}

# exact NAME SCENE: records the program, which must go as its ledgers say.
exact() {
	build_task "$1"
	record "./$1" "$2"
	is_exact
}

# console_spawns HOST: prints the console's commands for a task that makes no PVM call until the file `go` is there.
console_spawns() {
	build_task tasks
	printf '%s\n' '#!/bin/sh' "cd $PWD" 'until [ -e go ]; do sleep 0.05; done' 'exec ./tasks child-alone' >late
	chmod +x late
	printf '%s\n' "spawn -($1) $PWD/late" quit
}

# about NODE KEY
about() {
	aimsfs cat trace.aims "nodes/$1/info" | value "$2"
}

# The trace's transfers, in the words of a ledger.
transfers() {
	events | awk '
		function attr(key) { return match("," $12, "," key "=[^,]*") ? substr($12, RSTART + length(key) + 1, RLENGTH - length(key) - 2) : "" }
		$5 == "def" && $6 == "node" { tid[$3] = attr("tid") }
		$5 == "send" || $5 == "recv" { kind[NR] = $5; node[NR] = $3; peer[NR] = $7; rest[NR] = $8 " " $9 }
		$5 == "coll" { kind[NR] = $5; node[NR] = $3; peer[NR] = $7; name[NR] = " " $6; rest[NR] = $9 " " attr("in") " " attr("size") }
		END { tid["-"] = "-"; for (i in kind) print kind[i], tid[node[i]] name[i], tid[peer[i]], rest[i] }' | sort
}

# calls: "NAME COUNT" of each function in the profile, on one line.
calls() {
	counted | awk '/^pvm/ { print $1, $2 }' | sort | xargs
}

# messages: "COUNT TAG BYTES" of the matched ones, joined by commas.
messages() {
	same "$(rows comm/unmatched)" "" >&2
	rows comm/messages | awk '{ print $5, $6 }' | sort -n -k1,1 -k2,2 | uniq -c | awk '{ $1 = $1 } 1' | paste -sd,
}

# in_background COMMAND...: records as $recorder, which takes SIGINT as it would from a terminal. It speaks into `said`.
in_background() {
	env --default-signal=INT aimsfs record --pvm -- "$@" 2>said &
	recorder=$!
	at_exit kill "$recorder"
}

# An orphan stays a zombie for as long as the machine's init leaves it.
has_ended() {
	[[ $(ps -o stat= -p "$1" || [ $? = 1 ]) != [^Z]* ]]
}

# ends_with STATUS: of $recorder.
ends_with() {
	local status=0
	eventually has_ended "$recorder"
	wait "$recorder" || status=$?
	same "$status" "$1"
}
