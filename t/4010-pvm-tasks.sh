#!/bin/bash
# How PVM tasks and daemons begin and end.
. "$(dirname "$0")/pvm/lib.sh"

family() {
	start_daemon
	exact tasks family
	same "$(events | awk '$5 == "spawn" { print $3, $7 }' | xargs)" "0 1 1 2"
	same "$(about 0 parent),$(about 1 parent),$(about 2 parent) $(about 2 program) $(about 2 host)" ",0,1 tasks $(uname -n)"
	refute has_ended "$daemon"
	leaves_no_parts
}
pvm_check 'tasks of tasks are recorded on a running daemon, numbered as they start, with their parents' family

# daemon_of RECORD: the id of its private daemon.
daemon_of() {
	pgrep -P "$1,$(pgrep -d, -P "$1")" -x pvmd
}
export -f daemon_of

private_daemon() {
	build_task tasks
	# shellcheck disable=SC2016
	record bash -c 'daemon_of $PPID >pid && echo "$PVM_TMP" >folder && exec ./tasks family' 2>said
	is_exact
	has_ended "$(cat pid)"
	[ ! -e "$(cat folder)" ]
	same "$(cat said)" "aimsfs: what the spawned tasks printed is in trace.aims.log"
	same "$(cat trace.aims.log)" "[$(about 2 tid)] hello from the grandchild"
}
pvm_check "--pvm halts its daemon, and keeps the tasks' output" private_daemon

# busy_machine: sets $daemon, its $folder, and a $worker that PVM's end alone would not end.
busy_machine() {
	build_task tasks
	in_background ./tasks abandon-idler
	eventually grep -q waiting said
	daemon=$(daemon_of "$recorder")
	worker=$(pgrep -P "$daemon")
	folder=$(tr '\0' '\n' <"/proc/$daemon/environ" | sed -n 's/^PVM_TMP=//p')
	at_exit rm -rf "$folder"
}

daemon_follows_record() {
	busy_machine
	kill -9 "$recorder"
	eventually test ! -e "$folder/pvmd.$UID"
	eventually has_ended "$worker"
}
pvm_check 'a private daemon does not outlive a record that is killed' daemon_follows_record

# SIGTERM deadlocks pvmd if it comes during a line of the log. A stopped one is as deaf, and is so every time.
deaf_daemon_follows_record() {
	busy_machine
	kill -STOP "$daemon"
	at_exit kill -CONT "$daemon"
	kill -9 "$recorder"
	eventually has_ended "$daemon"
	eventually has_ended "$worker"
}
pvm_check 'nor does one that is deaf to SIGTERM, or its tasks' deaf_daemon_follows_record

interrupted_chatter() {
	build_task tasks
	for _ in 1 2 3; do
		rm -f ledger.* chattering trace.aims*
		in_background ./tasks hear-chatter
		eventually test -e chattering
		daemon=$(daemon_of "$recorder")
		kill -INT "$recorder"
		eventually has_ended "$recorder" || { kill -9 "$daemon" && false; }
		ends_with 130
		has_ended "$daemon"
		agrees_with_ledgers
		grep -q chatter trace.aims.log
	done
}
pvm_check 'Ctrl-C gives a trace while a task prints' interrupted_chatter

stale_daemon() {
	start_daemon
	kill -9 "$daemon"
	wait "$daemon" || :
	exact tasks family
}
pvm_check '--pvm is not fooled by the address of a dead daemon' stale_daemon

# A daemon that goes takes its tasks along, so they end first. The console's halt signals its whole process group.
own_daemons() {
	build_task tasks
	cat >twice <<-'END'
		for round in 1 2; do
			pvmd -nlocalhost </dev/null >"address.$round" &
			until [ -s "address.$round" ]; do sleep 0.05; done
			./tasks family
			while pgrep -P $! >/dev/null; do sleep 0.05; done
			echo halt | setsid -w pvm
			wait $!
		done
		true
	END
	limited aimsfs record -- sh twice
	is_exact
	same "$(fact nodes) $(about 4 parent) $(about 0 tid)" "6 3 $(about 3 tid)"
}
pvm_check "a script's own daemons are no nodes, and their equal tids are told apart" own_daemons

master_leaves_first() {
	build_task tasks
	in_background ./tasks leave-first
	eventually test -s said
	touch go
	ends_with 0
	same "$(cat said)" "aimsfs: waiting for 1 PVM task to end; Ctrl-C keeps what there is"
	is_exact
}
pvm_check 'record waits for tasks that start after the master has gone, says so, and needs no pvm_exit' master_leaves_first

console_leaves_first() {
	start_daemon
	console_spawns localhost >commands
	in_background sh -c 'pvm <commands'
	eventually test -s said
	touch go
	same "$(cat said)" "aimsfs: waiting for 1 PVM task to end; Ctrl-C keeps what there is"
	ends_with 0
	is_exact
	same "$(fact nodes) $(about 0 parent),$(about 1 parent)" "2 ,0"
}
pvm_check 'record waits for tasks that start after the console has gone' console_leaves_first

# blocked COUNT: that many tasks stand in a receive.
blocked() {
	aimsfs pack -o look.aims trace.aims.parts 2>/dev/null
	[ "$(aimsfs cat look.aims comm/pending | grep -c pvm_recv)" = "$1" ]
}

killed() {
	build_task tasks
	in_background ./tasks kill
	eventually blocked 2
	touch blocked
	ends_with 0
	agrees_with_ledgers
	same "$(fact complete) $(about 0 complete) $(about 1 complete) $(about 2 complete)" "no yes no no"
	same "$(events | awk '$6 ~ /kill|sendsig/ { print $7 }' | sort | xargs)" "1 2"
	events | awk '$12 == "unfinished=1" { ends[$3] = $1 + $2 } $6 == "pvm_exit" { leaves = $1 }
		END { exit !(ends[1] && ends[2] && ends[1] < leaves && ends[2] < leaves) }'
	same "$(aimsfs cat trace.aims comm/pending | awk 'NR > 1 { print $1, $9 }' | xargs)" '1 died 2 died'
}
pvm_check 'workers that are killed keep their events, and wait no longer' killed

# interrupted SCENE BLOCKED STATUS PENDING
interrupted() {
	build_task tasks
	in_background ./tasks "$1"
	eventually blocked "$2"
	[ "$1" = deadlock ] || eventually grep -q waiting said
	kill -INT "$recorder"
	ends_with "$3"
	agrees_with_ledgers
	same "$(rows comm/pending | cut -d' ' -f1-4 | xargs)" "$4"
	leaves_no_parts
}
pvm_check 'Ctrl-C while record waits keeps what there is' interrupted abandon 1 0 "1 pvm_recv 0 42"
pvm_check 'Ctrl-C of a deadlock shows where each task stood' interrupted deadlock 2 130 "0 pvm_recv - 43 1 pvm_recv 0 42"

halted() {
	build_task tasks
	record ./tasks halt || same $? 143
	is_exact
}
pvm_check 'a program that halts the machine is complete' halted

enrol_again() {
	build_task tasks
	record ./tasks enrol-again
	same "$(rows comm/matrix | xargs) $(rows comm/unmatched)$(fact complete)" "0 0 1 4 1 0 1 4 yes"
}
pvm_check 'a process that enrols again stays one node, and a forked task is another' enrol_again

exit_in_handler() {
	build_task tasks
	record ./tasks exit-in-handler
	same "$(calls)" "pvm_exit 1 pvm_mytid 1 pvm_parent 1 pvm_recv 1"
}
pvm_check "a call from a signal handler is the program's" exit_in_handler

no_daemon() {
	build_task tasks
	refute limited aimsfs record -- ./tasks family 2>said
	same "$(grep ^aimsfs said)" "aimsfs: no PVM daemon answered; start pvmd first, or let \`aimsfs record --pvm\` start one"
}
pvm_check 'no daemon gets a clear message' no_daemon

no_pvmd() {
	must_fail 1 'cannot run pvmd; install PVM' env -u PVM_ROOT PATH=/nowhere "$BUILD/bin/aimsfs" record --pvm -- /bin/true
	[ "$UID" != 0 ] || must_fail 1 'unless PVM_ALLOW_ROOT is set' env -u PVM_ALLOW_ROOT aimsfs record --pvm -- true
	leaves_no_parts
}
pvm_check '--pvm says why it cannot start a daemon' no_pvmd

failed_spawn() {
	build_task tasks
	must_fail 0 'pvm_spawn could not start no-such-worker: No such file; .*ep=' record ./tasks fail-to-spawn
	agrees_with_ledgers
	same "$(events | awk '$6 == "pvm_spawn" { print $5, $12 }')" "call error=-7"
}
pvm_check 'a failed spawn gets a clear message' failed_spawn

static_task() {
	build_task tasks
	cc -D_GNU_SOURCE -w -o static "$ROOT/t/pvm/tasks.c" -l:libpvm3.a -l:libtirpc.so.3
	must_fail 0 '/static, spawned 1 time, was not recorded: it is linked statically' record ./tasks spawn-static
	same "$(fact complete) $(rows comm/unmatched | cut -d' ' -f2-4 | sort | xargs)" "no recv 1 0 send 0 1"
	must_fail 0 'no trace was written: .*static programs' record ./static child-alone
	rm trace.aims
	printf 'spawn %s child-alone\n' "$PWD/static" "$PWD/tasks" >commands
	must_fail 0 '/static, spawned 1 time, was not recorded' record sh -c 'pvm <commands'
	same "$(fact complete)" no
}
pvm_check 'a statically linked task gets a clear message' static_task

exports() {
	nm --defined-only "$BUILD/lib/aimsfs/libaims.so" | awk '$2 == "t" && $3 ~ /^pvm_[^.]*$/ { print $3 }' | sort >ours
	grep -oP '^int \Kpvm_\w+' /usr/include/pvm3.h | grep -vx 'pvm_[gs]etmwid' | sort | diff - ours
	refute grep libpvm <(readelf -d "$BUILD/lib/aimsfs/libaims.so")
}
pvm_check 'the monitor takes over just the functions of pvm3.h, and loads no PVM' exports

finish
