#!/bin/bash
# Reading a job while it runs, on hosts made of namespaces. The reader is on none of them.
. "$(dirname "$0")/mpi/lib.sh"
. "$ROOT/t/mpi/live.sh"
STEPS=2000

# The script `on NAME SECONDS COMMAND...` runs a command on a host whose clock is that far ahead. It has its own copy
# of parts/, and on a host called `hidden` also of out/.
make_hosts() {
	unshare -m -T -u true || skip "namespaces are not available"
	mkdir parts out
	ln -s out/trace.aims .
	export UCX_TLS=self,sysv,tcp
	cat >on <<-END
		#!/bin/bash
		export HIDDEN=$PWD/parts
		[ \$1 != hidden ] || HIDDEN+=" $PWD/out"
		exec unshare -u bash -c 'hostname \$0 && exec "\$@"' \$1 $ROOT/t/mpi/elsewhere.sh "\${@:2}"
	END
	chmod +x on
	compile watched
	RECORD=(env TMPDIR="$PWD/parts" aimsfs record -o out/trace.aims -- env TMPDIR="$TMPDIR")
}

copied_bytes() {
	find out -name '*.live' -printf '%s\n' | awk '{ sum += $1 } END { print sum + 0 }'
}

# In the copy alone, the second host's clock is put some 50 ms early, so that it seems to receive what is not yet sent.
mislead_about_clock() {
	local notes
	aimsfs cat out/trace.aims info >/dev/null
	notes=$(grep -rl '^moment ' out) || return
	perl -pi -e 's/^(moment \d+ \d+ )(\d+)/$1 . ($2 - 120_000_000)/e' "$notes"
}

from_login_node() {
	make_hosts
	launch out/trace.aims ./on first 100 "${RECORD[@]}" "mpirun.$MPI" -n 1 ./watched $STEPS 1500 : \
		-n 1 ./on second 200 ./watched $STEPS 1500
	eventually has '^2$' sh -c 'find out -name answer | wc -l'
	same "$(copied_bytes)" 0
	eventually mislead_about_clock
	mounted out/trace.aims t
	exec 3<t/follow
	local number=0 snapshot
	until has '^MPI_Barrier +10 ' cat t/profile; do
		cp t/convert/trace.aims "snapshot.$((++number)).aims"
		[ $number -lt 200 ]
		sleep 0.5
	done
	has '^1 +MPI_Recv +0 +9 .* inside' cat t/comm/pending
	same "$(value state <t/info) $(value hosts <t/info) $(value unseen-hosts <t/info)" "running 2 "
	same "$(calls MPI_Sendrecv <t/profile)" $((2 * STEPS))
	touch go
	while [ "$(value state <t/info)" = running ]; do
		cp t/convert/trace.aims "snapshot.$((++number)).aims"
		sleep 0.5
	done
	wait "$job"
	same "$(cat printed said)" $((2 * STEPS * STEPS))
	same "$(value state <t/info) $(fact complete) $(fact warnings)" "ended yes "
	has_each_event_once t/follow
	for snapshot in snapshot.*.aims; do
		is_prefix "$snapshot"
		no_receive_is_alone "$snapshot"
	done
	leaves_no_parts
}
check 'a login node reads two hosts, which copy nothing until it asks' under openmpi from_login_node

# The far ranks share a host, each with a folder of its own there.
record_for_each_rank() {
	make_hosts
	mkdir far
	local rank=(aimsfs record -o out/trace.aims ./watched 10 0)
	launch out/trace.aims "mpirun.$MPI" -n 1 env TMPDIR="$PWD/parts" "${rank[@]}" : \
		-n 2 ./on second 100 env TMPDIR="$PWD/far" "${rank[@]}"
	eventually has '^MPI_Recv +2 ' aimsfs cat out/trace.aims profile
	touch go
	wait "$job"
	same "$(fact complete) $(find out far -mindepth 1)" "yes out/trace.aims"
}
check 'with one record for each rank, all ranks are seen' under openmpi record_for_each_rank

unseen_hosts() {
	make_hosts
	launch out/trace.aims "${RECORD[@]}" "mpirun.$MPI" -n 1 ./watched 10 0 : -n 1 ./on hidden 100 ./watched 10 0 : \
		-n 1 ./on frozen 200 ./watched 10 0
	eventually has '^2 +MPI_Recv ' aimsfs cat out/trace.aims comm/pending
	mounted out/trace.aims t
	same "$(value unseen-hosts <t/info) $(value missing-nodes <t/info)" "hidden 1"
	has 'lacks the latest from hidden' sh -c 'aimsfs cat out/trace.aims profile 2>&1'
	local frozen
	frozen=$(value pid <t/nodes/2/info)
	kill -STOP "$frozen"
	eventually has '^unseen-hosts hidden frozen' cat t/info
	same "$(value state <t/info) $(calls MPI_Sendrecv <t/nodes/2/profile)" "running 10"
	kill -CONT "$frozen"
	touch go
	wait "$job"
	eventually has '^state ended' cat t/info
	same "$(value complete <t/info) $(value unseen-hosts <t/info)" "yes "
}
check 'a host that cannot see the folder, or does not answer, is named' under openmpi unseen_hosts

finish
