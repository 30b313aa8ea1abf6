#!/bin/bash
# kill -9 of a command leaves none of its temporary files, and all of the recording.
. "$(dirname "$0")/pvm/lib.sh"
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 # it does not work under strace

holds_only() {
	[ "$(cd "$1" && find . -mindepth 1 -maxdepth 1 | cut -c 3- | sort | xargs)" = "$2" ]
}

# killed_at STRACE-OPTION... COMMAND...: it must die there.
killed_at() {
	local status=0
	need strace
	strace -o /dev/null true || skip "strace does not work here"
	limited strace -o /dev/null "$@" || status=$?
	same $status 137
}

gathering() {
	compile long
	mkdir out
	killed_at -P "$ROOT/t/mpi/long.c" -e inject=openat:signal=KILL aimsfs record -o out/t.aims -- "mpirun.$MPI" -n 1 ./long 7
	eventually holds_only out t.aims.parts
	aimsfs pack -o trace.aims out/t.aims.parts
	same "$(fact complete) $(rows profile | awk '$1 == "MPI_Sendrecv" { print $2 }')" "yes 7"
}
check 'a killed gathering leaves only the parts, and they are whole' under openmpi gathering

# strace refuses the file without a name, as NFS does.
as_on_nfs() {
	need strace
	strace -o /dev/null true || skip "strace does not work here"
	local nfs=(strace -o /dev/null -P out/. -e inject=openat:error=EOPNOTSUPP) job
	mkdir out
	mkfifo lines
	echo earlier >out/t.aims
	exec 3<>lines
	setsid "${nfs[@]}" aimsfs pack -o out/t.aims <lines 3<&- &
	job=$!
	eventually compgen -G 'out/t.aims.new-*/draft'
	same "$(stat -c %a out/t.aims.new-*)" 700
	kill -KILL -- "-$job"
	eventually holds_only out t.aims
	echo 0 1 0 0 call MPI_Barrier | "${nfs[@]}" aimsfs pack -o out/t.aims
	holds_only out "t.1.aims t.aims"
	same "$(cat out/t.1.aims) $(aimsfs cat out/t.aims info | value events)" "earlier 1"
}
check 'a draft that needs a name is private, and goes with a killed process group' under openmpi as_on_nfs

exporting() {
	echo 0 1 0 0 call MPI_Barrier | aimsfs pack -o t.aims
	aimsfs ls t.aims convert/otf2 | grep -q otf2 || skip "built without OTF2"
	killed_at -e inject=unlink:signal=KILL aimsfs cat t.aims convert/otf2/traces.otf2
	eventually holds_only "$TMPDIR" ""
}
check 'a killed OTF2 export leaves nothing under TMPDIR' under openmpi exporting

analyzing() {
	echo 0 1 0 0 call MPI_Barrier | aimsfs pack -o t.aims
	killed_at -e inject=unlink:signal=KILL aimsfs analyze t.aims 2>&1 | cat
	same "$(find "$XDG_CACHE_HOME" -name '*.-1' -o -name '*.0')" ""
}
check 'a killed analysis leaves no drafts in the cache' under openmpi analyzing

private_daemon() {
	build_task tasks
	printf '%s\n' '#!/bin/sh' 'echo precious words' 'exec sleep 60' >speaks
	chmod +x speaks
	# shellcheck disable=SC2016
	in_background sh -c 'echo "$PVM_TMP $$" >where; printf "%s\n" "spawn $PWD/speaks" quit | pvm; exec sleep 60'
	eventually test -s where
	read -r folder command <where
	at_exit kill "$command"
	eventually grep -qs precious "$folder/pvml.$(id -u)"
	kill -KILL "$recorder"
	eventually test ! -e "$folder"
	same "$(grep -c 'precious words' trace.aims.log) $(stat -c %a trace.aims.log)" "1 600"
}
pvm_check "a killed record --pvm leaves no folder in /tmp, and keeps the tasks' log" private_daemon

finish
