#!/bin/bash
# A virtual machine of two hosts, made of namespaces. The far one has its own clock, and sees neither the parts nor the
# trace.
. "$(dirname "$0")/pvm/lib.sh"
. "$ROOT/t/mpi/hosts.sh"
export FAR=10.7.0.2

two_daemons() {
	mkdir parts out
	ln -s out/trace.aims .
	wire_two_hosts
	FAR_TMP=$(mktemp -d -p "$SCRATCH")
	export HIDDEN="$PWD/parts $PWD/out" FAR_TMP TMPDIR=$PWD/parts
	NEAR=(nsenter -t "$FIRST_HOST" -n -u)
	printf '%s\n' "* ep=/usr/bin dx=$(command -v pvmd)" "$FAR" >hosts
	PVM_RSH=$ROOT/t/pvm/far-shell.sh PVM_PATH=/usr/bin "${NEAR[@]}" setsid pvmd hosts </dev/null >address 2>&1 &
	at_exit kill $!
	eventually has_two_hosts
}

has_two_hosts() {
	[ -s address ] && printf 'conf\nquit\n' | "${NEAR[@]}" pvm | grep '^2 hosts' >/dev/null
}

record() {
	limited "${NEAR[@]}" aimsfs record -o out/trace.aims -- "$@"
}

far_host_is_clean() {
	local far_daemon
	far_daemon=$(pgrep --ns "$SECOND_HOST" --nslist net -x pvmd)
	same "$(ls "/proc/$far_daemon/root$PWD/parts")" ""
	leaves_no_parts
}

parts_travel() {
	two_daemons
	exact messages all-forms
	same "$(about 0 host) $(about 1 host) $(about 1 parent)" "10.7.0.1 $FAR 0"
	same "$(about 1 clock-offset | awk '{ printf "%.0f", $1 / ($1 > 1e6 ? 1e9 : 1) }')" 300
	same "$(backwards comm/messages)" 0
	[ "$(backwards raw/comm/messages)" -gt 0 ]
	far_host_is_clean

	rm ledger.*
	exact groups operations
	rm ledger.*
	record ./messages many
	same "$(rows comm/matrix) $(rows comm/unmatched)" "0 1 6000 24000 "
}
pvm_check "the far tasks' parts come back unseen by wildcards, and the clocks are aligned" parts_travel

# The time of day is the same on both, so only the notes can show that the clocks were compared.
compared_twice() {
	two_daemons
	build_task tasks
	# shellcheck disable=SC2016
	record sh -c './tasks family; ln "$AIMSFS_FOLDER/run" notes'
	is_exact
	same "$(grep -c ^compared notes)" 2
}
pvm_check 'clocks are compared before and after the run' compared_twice

far_samples() {
	two_daemons
	build_task messages
	limited "${NEAR[@]}" aimsfs record -o out/trace.aims --sample 100 -- ./messages busy
	is_exact
	aimsfs cat trace.aims nodes/1/events | awk '$5 == "sample"' | grep -c keep_busy
}
pvm_check "a far task's samples come back too" far_samples

far_endings() {
	two_daemons
	build_task tasks
	touch blocked
	record ./tasks kill
	agrees_with_ledgers
	same "$(fact nodes) $(fact complete)" "3 no"

	rm ledger.*
	record sh -c './tasks leave-first; (sleep 0.3; touch go) &'
	is_exact
	far_host_is_clean

	rm ledger.*
	"${NEAR[@]}" env --default-signal=INT aimsfs record -o out/trace.aims -- ./tasks deadlock &
	recorder=$!
	at_exit kill "$recorder"
	eventually test -e deadlocked
	kill -INT "$recorder"
	ends_with 130
	agrees_with_ledgers
}
pvm_check 'far tasks that are killed, outlive the master or hang are all kept' far_endings

far_from_console() {
	two_daemons
	touch go
	console_spawns "$FAR" | record pvm
	is_exact
	same "$(fact nodes) $(about 0 host) $(about 1 host)" "2 $FAR $FAR"
	far_host_is_clean
}
pvm_check "the parts of the console's far tasks come back" far_from_console

parting() {
	two_daemons
	build_task tasks
	record ./tasks "$1" || same "$1 $?" "halt 143"
	is_exact
	same "$(about 1 host)" "$FAR"
}
pvm_check 'the parts are fetched before the program deletes their host' parting delete-host
pvm_check 'likewise before it halts the machine' parting halt

finish
