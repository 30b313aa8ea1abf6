#!/bin/bash
# `now` and the diagnosis of a running job, on runs that are worked out on paper. Each stands at 20 s.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/paper.sh"

# nodes COUNT [ATTRS]: they run; those in STOPPED or FINISHED do not, and those in HIDDEN are not in the trace.
nodes() {
	local node
	for ((node = 0; node < $1; node++)); do
		[[ " ${HIDDEN:-} " != *" $node "* ]] || continue
		line 0 0 "$node" def node - - - "host=h${2:+,$2}"
		line 0 0 "$node" def comm - - - "rank=$node,size=$1"
		if [[ " ${FINISHED:-} " == *" $node "* ]]; then
			call "$node" 9 10 MPI_Finalize
			line 10 0 "$node" def end
		else
			line 20 0 "$node" def end - - - \
				"complete=no,cause=$([[ " ${STOPPED:-} " == *" $node "* ]] && echo stopped || echo running)"
		fi
	done
}

inside() { # NODE NAME [PEER TAG ATTRS]: since SINCE
	line "${SINCE:-10}" $((20 - ${SINCE:-10})) "$1" call "$2" "${3:--}" "${4:--}" - "unfinished=1${5:+,$5}"
}

receiving() { # NODE PEER [TAG]
	inside "$1" MPI_Recv "$2" "${3:-0}"
}

sending() { # NODE PEER [NAME ATTRS]
	inside "$1" "${3:-MPI_Send}" "$2" 0
	line "${SINCE:-10}" 0 "$1" send "${3:-MPI_Send}" "$2" 0 1000000 "${4:--}"
}

meeting() { # NODE NAME [ROOT BYTES]
	inside "$1" "$2" "${3:--}"
	line "${SINCE:-10}" 0 "$1" coll "$2" "${3:--}" - "${4:-8}" "in=${4:-8}"
}

isend() { # NODE TIME PEER REQUEST [TAG]
	send "$1" "$2" "$2" "$3" 8 "${5:-0}" MPI_Isend "req=$4"
}

# computing NODE: by turns in converge() and in what that calls, from 10 s on.
computing() {
	local time
	SITE=a.c:20 line 0 0 "$1" def path - - - routine=main,path=1
	SITE=- line 0 0 "$1" def path - - - parent=1,routine=converge,path=2
	SITE=a.c:8 line 0 0 "$1" def path - - - parent=1,routine=converge,path=3
	SITE=- line 0 0 "$1" def path - - - parent=3,routine=norm,path=4
	for time in {10..19}; do
		SITE=a.c:7 line "$time.4" 0 "$1" sample converge - - - period=4000000,path=2
		SITE=a.c:3 line "$time.9" 0 "$1" sample norm - - - period=4000000,path=4
	done
}

# steps WAIT: twelve barriers of two nodes. In the first, node 0 waits so long.
steps() {
	local step
	coll 0 "$(minus 6 "$1")" 6 MPI_Barrier
	coll 1 6 6 MPI_Barrier
	for step in {10..20}; do
		coll 0 "7.$step" "7.$step" MPI_Barrier
		coll 1 "7.$step" "7.$step" MPI_Barrier
	done
}

# says PATTERN: the verdict on the lines from standard input.
says() {
	sort -s -g -k 1,1 >run
	aimsfs cat run now | tee now
	sed -n 2p now | grep -qE -e "$1"
}

finds() {
	aimsfs cat run tune/diagnosis
	shows tune/findings '1 4' "$1"
}

cycle() {
	{ nodes 4 && receiving 0 1 && receiving 1 2 7 && receiving 2 1 && send 2 9 9 1 8 8 && computing 3; } |
		says '^Deadlock: node 1 waits for node 2 \(tag 7\) in MPI_Recv at a.c:1; node 2 waits for node 1 .*10 s, and holds up node 0\.'
	grep -q 'Node 2 has sent node 1 a message with tag 8' now
	aimsfs cat run tune/findings | columns 1 4 | grep -q '^deadlock 1-2'
	aims-diagnose <run >said
	grep -q '^Deadlock: .*will not go on' said
	refute grep -qi 'killed\|healthy' said
}
check 'a cycle is named, with those behind it and the message that nearly fits' cycle

in_flight() {
	{ nodes 2 && receiving 0 1 && receiving 1 0 && send 1 9 9 0; } | says '^Every node has waited'
	{ nodes 2 && receiving 0 1 && receiving 1 0 && send 1 8 8 0 && recv 0 8 9 1; } | says '^Deadlock'
	{ nodes 2 && sending 0 1 && receiving 1 0; } | says '^Every node has waited'
	{ nodes 2 && SINCE=19 receiving 0 1 && receiving 1 0; } | says 'moving'
}
check 'a message that is on its way, for however long, is no deadlock' in_flight

sends() {
	{ nodes 2 && sending 0 1 && sending 1 0; } | says '^Deadlock: node 0 waits for node 1 to receive'
	{ nodes 2 && sending 0 1 && sending 1 0 && irecv 1 9 - 1; } | says '^Every node'
	{ nodes 2 && SINCE=17 sending 0 1 && sending 1 0; } | says '^This may be.*only be slow'
	{ nodes 2 && SINCE=17 sending 0 1 MPI_Ssend sync=1 && receiving 1 0 5; } | says '^Deadlock'
	{ nodes 2 && sending 0 1 MPI_Bsend && receiving 1 0 5; } | says '^Every node'
}
check 'a send needs its receive, unless one is posted or the library may buffer' sends

exchanges() {
	{ nodes 2 && sending 0 1 MPI_Sendrecv && meeting 1 MPI_Barrier && recv 1 10 10 0; } | says '^Deadlock'
	{ nodes 2 && sending 0 1 MPI_Sendrecv && irecv 1 9 0 1 && receiving 1 0 5; } | says '^Every node'
}
check 'an exchange that may have no source is not taken to have one' exchanges

wildcards() {
	{ nodes 3 && receiving 0 - - && receiving 1 0 && computing 2; } | says '^Node 2 has not communicated'
	{ nodes 3 && receiving 0 - - && receiving 1 0 && receiving 2 0; } | says '^Deadlock: node 0 waits for any node'
	{ nodes 3 && receiving 0 - - && receiving 1 0 && receiving 2 0 && send 2 9 9 0 8 3; } | says '^Every node'
	{ HIDDEN=2 nodes 3 && receiving 0 - - && receiving 1 0; } | says 'cannot be seen'
}
check 'a wildcard is held only if all that could send are' wildcards

unseen_nodes() {
	{ HIDDEN=1 nodes 2 && receiving 0 1; } | says '^Node 0 waits for node 1 .*cannot be seen'
	{ HIDDEN=2 nodes 3 && meeting 0 MPI_Barrier && meeting 1 MPI_Barrier; } | says 'cannot be seen'
	{ HIDDEN=2 nodes 3 && meeting 0 MPI_Barrier && receiving 1 0; } | says '^Deadlock'
}
check 'a node that is not seen may be at work' unseen_nodes

requests() {
	halo() { nodes 3 && irecv 0 8 1 1 && irecv 0 8 2 2 && send 2 9 9 0 && receiving 1 0 && receiving 2 0; }
	{ halo && inside 0 MPI_Waitall - - awaits=2,first=1,last=2; } | says '^Deadlock: node 0 waits for node 1 .*MPI_Waitall'
	{ halo && inside 0 MPI_Wait 2 0 awaits=1,first=2,last=2; } | says '^Every node'
	{ halo && inside 0 MPI_Waitany; } | says '^Every node'
	{ halo && irecv 0 9 2 3 && send 2 9 9 0 && irecv 0 7 2 0 && send 2 9 9 0 &&
		inside 0 MPI_Waitall - - awaits=3,first=0,last=3; } | says '^Every node'
	{ nodes 2 && irecv 0 8 1 1 && irecv 0 8 1 2 && send 1 9 9 0 && receiving 1 0 &&
		inside 0 MPI_Waitall - - awaits=2,first=1,last=2; } | says '^Deadlock'
}
check 'a wait is held by the requests that it is known to be for' requests

eager_sends() {
	both() { nodes 3 && isend 0 8 1 1 9 && irecv 0 8 2 2 && receiving 1 0 && receiving 2 0; }
	{ both && send 2 9 9 0 && inside 0 MPI_Waitall - - awaits=2,first=1,last=2; } | says '^Every node'
	{ both && inside 0 MPI_Waitall - - awaits=2,first=1,last=2; } | says '^Deadlock'
	{ both && inside 0 MPI_Waitany; } | says '^Deadlock'
	{ both && call 0 9 9 MPI_Grequest_start && inside 0 MPI_Waitany; } | says '^Every node'
}
check 'a send that may be done is not blamed while something else may be under way' eager_sends

collectives() {
	{ nodes 2 && meeting 0 MPI_Alltoall - 1000000000 && meeting 1 MPI_Alltoall - 1000000000; } | says '^Every node'
	{ nodes 2 && meeting 0 MPI_Allreduce && meeting 1 MPI_Barrier; } |
		says '^Deadlock: the collectives on world do not match. Node 0 is in MPI_Allreduce .*node 1 is in MPI_Barrier'
	finds 'mismatch 0-1'
	{ nodes 2 && meeting 0 MPI_Bcast 1 && meeting 1 MPI_Bcast 0; } | says '^Deadlock.* with root 1; .* with root 0'
	{ nodes 2 && meeting 0 MPI_Allreduce - 8 && meeting 1 MPI_Allreduce - 16; } | says '^Deadlock.*8 bytes; .*16 bytes'
	{ nodes 2 && meeting 0 MPI_Reduce 0 && coll 1 9 9 MPI_Reduce 0 && meeting 1 MPI_Barrier; } | says '^Every node'
	{ nodes 2 && meeting 0 MPI_Reduce 1 1000000000 && receiving 1 0; } | says '^This may be.*large collective'
}
check 'collectives: all present is under way, and different ones do not match' collectives

nonblocking_collectives() {
	begun() { nodes 2 && coll 0 7 7 MPI_Ibarrier - 0 req=1 && coll 0 8 8 MPI_Ibarrier - 0 req=2 &&
		coll 1 8 8 MPI_Ibarrier - 0 req=1 && receiving 1 0; }
	{ begun && inside 0 MPI_Wait - - awaits=1,first=1,last=1; } | says '^Every node'
	{ begun && inside 0 MPI_Wait - - awaits=1,first=2,last=2; } | says '^Deadlock'
}
check 'and each non-blocking one has its own turn' nonblocking_collectives

departures() {
	{ FINISHED=1 nodes 2 && receiving 0 1; } | says '^Deadlock: .*but node 1 has finished'
	finds 'left-early 1'
	{ nodes 2 && meeting 0 MPI_Barrier && inside 1 MPI_Finalize; } | says '^Deadlock: .*node 1 is in MPI_Finalize'
	{ nodes 2 && receiving 0 1 && call 1 1 1 MPI_Comm_create_keyval && inside 1 MPI_Finalize; } | says '^This may be'
	{ nodes 2 && inside 0 MPI_Finalize && inside 1 MPI_Finalize; } | says '^Every node'
	{ nodes 2 && inside 0 MPI_Finalize && computing 1; } | says '^Node 1 has not'
}
check 'a node that finalizes will send no more' departures

threads() {
	pair() { nodes 2 "$1" && receiving 0 1 && receiving 1 0; }
	{ pair '' && THREAD=1 computing 1; } | says '^Deadlock'
	{ pair '' && THREAD=1 computing 1 && THREAD=1 send 1 1 1 0 8 5; } | says '^Node 1 has not'
	{ pair multiple=1,strangers=0 && THREAD=1 computing 1; } | says '^Node 1 has not .*computing in converge'
	{ pair multiple=1,strangers=0 && THREAD=1 inside 1 omp_idle; } | says '^Deadlock'
	{ pair multiple=1,strangers=0 && THREAD=1 inside 1 pthread_idle; } | says '^Deadlock'
	refute grep pthread_idle now
	{ pair multiple=1,strangers=0 && THREAD=1 inside 1 pthread_cond_timedwait; } | says '^Node 1 has not'
	{ pair multiple=1,strangers=0 && THREAD=1 inside 1 sem_clockwait; } | says '^Node 1 has not'
	pair multiple=1 | says '^This may be.*threads that are not recorded'
}
check 'another thread may still send, if MPI lets it' threads

polls() {
	polling() { line 10 "$2" 0 call MPI_Iprobe 1 0 - repeat=1000,over=9990000000 && nodes 2 && receiving 1 0 && $1; }
	polling : 9 | says '^This may be.*polls may give up'
	grep -q '^node 0: polling with MPI_Iprobe for 10 s, waiting for node 1' now
	polling 'computing 0' 0.1 | says '^Node 0 has not .*computing'
}
check 'a poll may give up, and one between pieces of work is no wait' polls

with_pvm() {
	{ nodes 2 && inside 0 pvm_recv 1 3 && inside 1 pvm_recv 0 3; } | says '^Deadlock'
	{ nodes 2 && inside 0 pvm_recv && inside 1 pvm_recv 0 3; } | says '^This may be.*any PVM task'
	{ nodes 2 && inside 0 pvm_trecv 1 3 && inside 1 pvm_recv 0 3; } | says '^This may be.*give up'
}
check 'under PVM, only a receive from one task without a time limit is certain' with_pvm

spinning() {
	{ nodes 2 && steps 0.1 && meeting 0 MPI_Barrier && computing 1; } |
		says '^Node 1 has not communicated for 12.8 s. It is computing in converge\(\) at a.c:8. Node 0 waits for node 1'
	same "$(tail -n +4 now)" "node 1: computing for 12.8 s
    norm      a.c:3
    converge  a.c:8
    main      a.c:20

node 0: in MPI_Barrier for 10 s, waiting for node 1
    MPI_Barrier  a.c:1"
	aimsfs cat run tune/findings | columns 1 4 9 | grep -q '^stuck 1 converge'
	sed 's/cause=running/cause=job/' run | aims-diagnose | grep -q 'and then computing in converge() at a.c:8'
}
check 'a node that spins comes first, with the routine that it stays in' spinning

only_slow() {
	{ nodes 2 && steps 5 && meeting 0 MPI_Barrier && computing 1; } | says '^Node 1 has not'
	aimsfs cat run tune/diagnosis | grep -q '^The job may only be slow.*up to 5 s'
	refute grep -q stuck <(aimsfs cat run tune/findings)
	{ nodes 2 && meeting 0 MPI_Barrier && computing 1; } | says '^Node 1 has not'
	aimsfs cat run tune/diagnosis | grep -q 'too few earlier waits'
}
check 'but a wait like earlier ones, or the first, is no hang' only_slow

not_computing() {
	{ nodes 2 && receiving 0 1 && call 1 9 10 MPI_Barrier; } | says 'It was last seen after MPI_Barrier'
	grep -q '^node 1: last seen 10 s ago' now
	{ nodes 2 && receiving 0 1 && call 1 9 10 MPI_Barrier && call 1 10 19 sleep && SINCE=19 inside 1 sleep; } |
		says 'It is sleeping in sleep'
	grep -q '^node 1: sleeping in sleep for 10 s' now
	{ STOPPED=1 nodes 2 && receiving 0 1 && receiving 1 0; } | says '^Node 1 is stopped'
	finds 'stopped 1'
}
check 'a node that sleeps, is stopped or is not seen is not said to compute' not_computing

ten_thousand() {
	awk 'BEGIN { for (n = 0; n < 10000; n++) {
		print 0, 0, n, 0, "def path - - - - a.c:20 routine=main,path=1"
		print 0, 0, n, 0, "def path - - - - - parent=1,routine=f" n ",path=" n + 2
		if (n == 7777)
			print 10, 10, n, 0, "call MPI_Recv 5 0 - world a.c:3 unfinished=1"
		else if (n % 2)
			print 10, 10, n, 0, "call MPI_Barrier - - - world a.c:1 unfinished=1\n10 0", n, 0, "coll MPI_Barrier - - 0 world a.c:1 -"
		else
			print 19.9, 0, n, 0, "sample f - - - - a.c:" n, "period=4000000,path=" n + 2
		print 20, 0, n, 0, "def end - - - - - complete=no,cause=running" } }' |
		says '^Deadlock: node 7777 waits for node 5 .*; node 5 waits for node 7777 in MPI_Barrier'
	[ "$(wc -l <now)" -le 24 ]
	[ "$(wc -c <now)" -le 1500 ]
	grep -q '^nodes 0, 2, 4, 6, 8 and 4,995 others: computing' now
}
check '10,000 nodes fit a screen' ten_thousand

# Past the first chunks, the counts come from checkpoints.
long_run() {
	rounds() {
		nodes 2 && irecv 0 0 1 1 && inside 0 MPI_Waitany && receiving 1 0
		awk -v more="$1" 'BEGIN { for (i = 1; i <= 70000 + more; i++) {
			print i / 10000, 0, 1, 0, "send MPI_Send 0", (i > 70000 ? 0 : 4), "8 world a.c:1 -"
			if (i <= 70000) print i / 10000, 0, 0, 0, "recv MPI_Recv 1 4 8 world a.c:1 -" } }'
	}
	rounds 0 | says '^Deadlock: node 0 waits for node 1 \(tag 0\) in MPI_Waitany'
	rounds 1 | says '^Every node'
}
check 'a request from the start of a long run still counts' long_run

in_a_window() {
	{ nodes 2 && SINCE=1 receiving 0 1 && SINCE=1 receiving 1 0; } | says '^Deadlock'
	aimsfs cat run time/2-15/now | tee now
	grep -q '^nodes 0 and 1: in MPI_Recv for 13 s' now
	grep -q 'Only the whole trace can show a deadlock' now
}
check 'a window shows where threads stand at its end, and does not judge that' in_a_window

hostile_names() {
	{ nodes 2 && SITE='a\033[2J\012Deadlock:' receiving 0 1 && computing 1; } | says '^Node 1'
	refute grep -q $'\033\\|^Deadlock' now
}
check 'names stay text' hostile_names

finish
