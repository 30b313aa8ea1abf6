#!/bin/bash
# A user who is not root, and whose programs, traces, scratch files and cache all lie in folders with odd names.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tree.sh"

export HOME="$SCRATCH/my runs, 2\\3"
export TMPDIR="$HOME/my scratch" XDG_CACHE_HOME="$HOME/my cache" PATH="$HOME/my tools/bin:$PATH"
mkdir -p "$TMPDIR" "$HOME/my tools" "$HOME/look here"
cp -r "$BUILD"/{bin,lib,share} "$HOME/my tools"
cd "$HOME" || exit
ring 4 500 >ring.events
aimsfs pack -o 'the ring.aims' ring.events

as_user() { "$@"; }
if [ "$(id -u)" = 0 ]; then
	as_user() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }
	{ chown -R 65534 "$HOME" && as_user true; } || skip_rest 'the user cannot be changed'
fi

records() {
	need mpicc.openmpi mpirun.openmpi
	cat >'my program.c' <<-'END'
		#include <mpi.h>
		int main(void)
		{
			int rank, other;
			MPI_Init(0, 0);
			MPI_Comm_rank(MPI_COMM_WORLD, &rank);
			MPI_Sendrecv(&rank, 1, MPI_INT, !rank, 0, &other, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
			return MPI_Finalize();
		}
	END
	mpicc.openmpi -g -o 'my program' 'my program.c'
	MY_PASSWORD=swordfish as_user timeout -k 5 180 aimsfs record -o 'first run.aims' -- mpirun.openmpi -n 2 './my program'
	same "$(as_user aimsfs cat 'first run.aims' comm/matrix | xargs)" '#from to messages bytes 0 1 1 4 1 0 1 4'
	as_user aimsfs cat 'first run.aims' 'tally/source/my program.c' | grep -E ' 2 .*MPI_Sendrecv'
}
check 'record needs no root' records

keeps_no_environment() {
	[ -e 'first run.aims' ] || skip 'nothing was recorded'
	aimsfs cat 'first run.aims' info events >everything
	grep -q MPI_Sendrecv everything
	refute grep -E 'swordfish|MY_PASSWORD|scratch|cache' everything
	same "$(aimsfs ls 'first run.aims' tally/source)" 'my\040program.c'
}
check 'the trace holds nothing of the environment' keeps_no_environment

reads() {
	as_user aimsfs pack -o 'packed again.aims' ring.events
	as_user aimsfs check 'packed again.aims'
	as_user aimsfs analyze 'packed again.aims'
	as_user aimsfs cat 'packed again.aims' raw/events | cmp - ring.events
	as_user aimsfs ls -lR 'packed again.aims' corrected >listing
	grep -q ' view/index.html$' listing
	same "$(as_user aims-tally 'packed again.aims' | column calls MPI_Send)" 2000
	same "$(find "$TMPDIR" -name 'aimsfs*')" ''
}
check 'nor do pack, check, analyze, cat, ls and the filters' reads

refuses_what_is_not_theirs() {
	as_user sh -c 'cp "the ring.aims" secret.aims && chmod 0 secret.aims && mkdir -m 555 fixed'
	must_fail 1 'secret.aims: Permission denied' as_user aimsfs cat secret.aims info
	must_fail 1 'fixed/new.aims: Permission denied' as_user aimsfs pack -o fixed/new.aims ring.events
	must_fail 1 'fixed/new.aims.*Permission denied' as_user aimsfs record -o fixed/new.aims -- touch started
	refute test -e started
}
check 'a file that they may not read or write gets one line' refuses_what_is_not_theirs

others_are_kept_out() {
	[ "$(id -u)" = 0 ] || skip 'there is no second user'
	mounted 'the ring.aims' "root's own"
	cmp "root's own/events" ring.events
	must_fail 1 'Permission denied' as_user cat "root's own/README"
	aimsfs umount "root's own"
	mounted -o allow_other 'the ring.aims' "root's own"
	as_user cmp "root's own/events" ring.events
}
check 'a mount is private unless allow_other is given' others_are_kept_out

mounts() {
	[ -e /dev/fuse ] || skip 'FUSE is not available'
	if ! as_user test -w /dev/fuse; then
		must_fail 1 'you may not open /dev/fuse' as_user aimsfs mount 'the ring.aims' 'look here'
		skip 'only root may open /dev/fuse here'
	fi
	at_exit fusermount3 -uz "$PWD/look here"
	as_user timeout -k 5 180 aimsfs mount 'the ring.aims' 'look here'
	as_user cmp 'look here/raw/events' ring.events
	as_user aimsfs umount 'look here'
}
check 'mount and umount need no root' mounts

finish
