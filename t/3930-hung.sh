#!/bin/bash
# Real jobs that hang, read while they run. They all start at once, since each takes some seconds to stand still.
. "$(dirname "$0")/pvm/lib.sh"
. "$ROOT/t/mpi/hosts.sh"

# ahead NAME COMMAND...: runs it now, in a folder to which `job NAME` leads a check.
ahead() {
	mkdir -p "$1/tmp"
	(
		set -e
		cd "$1"
		TMPDIR=$PWD/tmp "${@:2}"
	) >"$1/log" 2>&1
	echo $? >"$1/status"
}

job() {
	cd "$1"
	[ "$(cat status)" != 77 ] || skip "$(tail -n 1 log)"
	cat log
	same "$(cat status)" 0
}

# start COMMAND...: in a session of its own.
start() {
	setsid nice timeout -k 5 150 "$@" >printed 2>said &
	echo $! >session
	at_exit end_job "$PWD/session"
}

# `timeout` passes the signal on to all of it.
end_job() {
	local session
	session=$(cat "$1") && rm "$1" && kill -TERM "$session" && eventually has_ended "$session"
}

with_mpi() { # MPI RANKS SCENE
	MPI=$1
	need "mpicc.$MPI" "mpirun.$MPI"
	compile stuck
	start aimsfs record -- "mpirun.$MPI" -n "$2" ./stuck "$3"
}

on_two_hosts() { # SCENE HOSTS
	MPI=openmpi
	need mpicc.openmpi mpirun.openmpi
	wire_two_hosts
	compile stuck
	mkdir parts
	export HIDDEN=$PWD/parts
	start nsenter -t "$FIRST_HOST" -n -u env TMPDIR="$PWD/parts" aimsfs record -- env TMPDIR="$TMPDIR" mpirun.openmpi \
		--mca plm_rsh_agent "$ROOT/t/mpi/remote-shell.sh" -H "$2" -n 2 "$PWD/stuck" "$1"
}

with_python() {
	/usr/bin/python3 -c 'import mpi4py' || skip "mpi4py is not installed"
	mkfifo fifo
	start aimsfs record -- mpirun.openmpi -n 2 /usr/bin/python3 "$ROOT/t/mpi/stuck.py"
}

with_pvm() {
	need_pvm
	export PVM_TMP=$TMPDIR
	build_task stuck
	start aimsfs record --pvm -- "$PWD/stuck" first
}

ahead python with_python
ahead pvm with_pvm
ahead far-dead on_two_hosts dead 10.7.0.1,10.7.0.2
ahead all-far on_two_hosts dead 10.7.0.2:2
ahead far-apart on_two_hosts apart 10.7.0.1,10.7.0.2
ahead dead with_mpi mpich 2 dead
ahead apart with_mpi openmpi 4 apart

# at FILE COMMENT: the site of the line that has it.
at() {
	echo "${1##*/}:$(grep -nE "(//|#) $2\$" "$ROOT/t/$1" | cut -d : -f 1)"
}

# now_has PATTERN...: one reading has them all, with its lines joined by "|".
now_has() {
	local pattern
	aimsfs cat trace.aims now >shown 2>&1 || return
	for pattern; do
		tr -s ' ' <shown | paste -sd '|' | grep -qE -e "$pattern" || { sleep 0.2 && return 1; }
	done
}

comes_to() {
	SECONDS=0
	until now_has "$@"; do
		[ $SECONDS -lt 60 ] || { cat shown said && false; }
	done
}

# It says so once, and the job lives on.
is_told() {
	eventually grep -q Deadlock said
	cat said
	grep -qE "^aimsfs: Deadlock: $1" said
	same "$(fact state)" running
	same "$(rows tune/findings | awk 'NR == 1 { print $1, $4 }')" 'deadlock 0-1'
	same "$(complaints said | wc -l)" 1
	end_job session
}

PLACES=("rank 1: computing for [^|]*\| converge $(at mpi/stuck.c spins)\| main"
	"rank 2: blocked for [^|]*\|[^|]*read[^|]*\| await_input $(at mpi/stuck.c reads)\| main"
	"rank 3: sleeping in usleep for [^|]*\| await_file $(at mpi/stuck.c sleeps)\| main"
	"\|rank 0: in MPI_Allreduce for [^|]*, waiting for ranks 1-3\| main $(at mpi/stuck.c waits)$")

apart() {
	job apart
	comes_to '^Running[^|]*\|Ranks 1-3 have not communicated' "${PLACES[@]}"
	same "$(fact threads)" 4
	local pid
	pid=$(about 1 pid)
	kill -STOP "$pid"
	comes_to '\|Rank 1 is stopped' "rank 1: stopped, [^|]*\| converge"
	same "$(rows tune/findings | awk 'NR == 1 { print $1, $4 }')" 'stopped 1'
	kill -CONT "$pid"
	comes_to "${PLACES[@]}"
	same "$(complaints said)" ""
	kill -KILL "$pid" "$(about 0 pid)" "$(about 2 pid)" "$(about 3 pid)"
	eventually test -s trace.aims
	now_has '^Killed' "${PLACES[@]}" || { cat shown && false; }
}
check 'nodes that spin, block, sleep and are stopped show where, also once they are killed; record is silent' apart

dead() {
	job dead
	is_told "rank 0 waits for rank 1 \(tag 1\) in MPI_Waitall at $(at mpi/stuck.c exchanges); rank 1 waits for rank 0"
	grep -q 'a message with tag 5, which it has not received' said
}
check 'record tells of a deadlock once, and ends nothing' dead

far_apart() {
	job far-apart
	comes_to "Rank 1 on 10.7.0.2 has not communicated [^|]* computing in converge\(\) at $(at mpi/stuck.c spins)"
	same "$(complaints said)" ""
	end_job session
}
check 'a node that spins on another host is no deadlock' far_apart

far_dead() {
	job "$1"
	is_told 'rank 0 waits for rank 1 '
}
check 'and one across two hosts is told' far_dead far-dead
check 'also with no rank on the host of record' far_dead all-far

in_pvm() {
	job pvm
	is_told "task 0 waits for task 1 \(tag 4\) in pvm_recv at $(at pvm/stuck.c receives); task 1 waits for task 0"
}
check 'so is one of PVM tasks' in_pvm

in_python() {
	job python
	comes_to "thread 0: in MPI_[^|]*\| swap $(at mpi/stuck.py receives)\| <module>" \
		"thread 1: blocked for .*\| listen $(at mpi/stuck.py listens)\|" \
		"thread 2: in sem_wait for .*\| idle $(at mpi/stuck.py idles)\|"
	printf xx >fifo
	is_told "rank 0 waits for rank 1 \(tag 3\) in MPI_.* at $(at mpi/stuck.py receives)"
}
check "and one in Python, whose other threads are blocked and have their stacks" in_python

finish
