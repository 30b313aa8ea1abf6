#!/bin/bash
# The mount: true sizes, reads at any offset, log, and how mounting fails.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tree.sh"

[ -w /dev/fuse ] || skip_rest 'FUSE is not available'
ring 4 2500 >ring.events
aimsfs pack -o ring.aims ring.events
mkdir -p copy/nodes/2 copy/time/1ms-9ms copy/comm
cp ring.events copy/events
for file in nodes/2/events time/1ms-9ms/events events.csv comm/messages README info; do
	aimsfs cat ring.aims $file >copy/$file
done

use_stat() { stat -c %s "$1"; }
use_tail() { tail -n 3 "$1"; }
use_tac() { tac "$1"; }
use_wc() { wc -c "$1"; }
use_dd() { dd if="$1" bs=97 skip=1 count=9 status=none && dd if="$1" bs=4099 skip=170 count=99 status=none 2>/dev/null; }
use_tar() { tar -cf - "$1" | tar -xOf -; }
use_rsync() { rsync -I "$1" "$SCRATCH/synced" && cat "$SCRATCH/synced"; }
use_git() { git hash-object "$1"; }
use_cp() { cp "$1" "$SCRATCH/copied" && cat "$SCRATCH/copied"; }
use_cmp() { test -s "$1" && cmp -s "$1" "$SCRATCH/copy/$1" && echo same; }
use_mmap() { "$BUILD/t/reader" mmap "$1"; }
use_sendfile() { "$BUILD/t/reader" sendfile "$1"; }

sees_a_copy() {
	local file
	mounted ring.aims "$1"
	for file in events nodes/2/events time/1ms-9ms/events events.csv comm/messages README info; do
		(cd "$1" && "use_$1" "$file") >got
		(cd copy && "use_$1" "$file") >expected
		test -s expected
		cmp got expected
	done
	aimsfs umount "$1"
}
for tool in stat tail tac wc dd tar rsync git cp cmp mmap sendfile; do
	check "$tool sees in a cold mount what it sees in a copy" sees_a_copy $tool
done

whole_tree_is_the_same_as_cat() {
	ring 2 20 | aimsfs pack -o small.aims
	mounted small.aims whole
	(cd whole && find . -mindepth 1 -printf '%P\n' | sort) >found
	aimsfs ls -R small.aims | sort | cmp - found
	mkdir unpacked
	tar -C whole -cf - . | tar -C unpacked -xf -
	local file
	for file in $(cd unpacked && find . -type f ! -path './raw/*' ! -path './corrected/*'); do
		aimsfs cat small.aims "$file" | cmp - "unpacked/$file"
	done
	same "$(find whole -printf '%i\n' | sort | uniq -d)" ''
	same "$(cat whole/log)" ''
}
check 'find and tar end, and get what aimsfs ls and cat give' whole_tree_is_the_same_as_cat

lists_many_nodes() {
	seq 0 4999 >numbers
	sed 's/.*/0 1 & 0 call MPI_Init/' numbers | aimsfs pack -o wide.aims
	mounted wide.aims wide
	find wide/nodes -mindepth 1 -maxdepth 1 -printf '%P\n' | cmp - numbers
}
check 'a folder of many entries is listed whole' lists_many_nodes

is_read_only() {
	mounted ring.aims fixed
	must_fail 1 Read-only touch fixed/new
	must_fail 1 Read-only truncate -s 0 fixed/events
	must_fail 1 Read-only rm fixed/README
}
check 'the mount is read-only' is_read_only

log_gives_causes() {
	mounted ring.aims logged
	must_fail 1 'No such file' cat logged/time/3-2/profile
	must_fail 1 'No such file' cat logged/time/3-2/profile
	must_fail 1 'No such file' cat logged/.git
	same "$(cat logged/log)" 'time/3-2: a window must start before it ends, and this one is from 3 s to 2 s'
	refute test -e $'logged/only/a\nb'
	same "$(tail -n 1 logged/log | cut -c 1-28)" 'only/a?b: a list of nodes is'
	same "$(stat -c %s logged/log)" "$(wc -c < <(cat logged/raw/log))"
	local n
	for n in {1000..1300}; do refute test -e "logged/nodes/$n"; done
	same "$(wc -l <logged/log) $(tail -n 1 logged/log)" '256 nodes/1300: node 1300 has no events here'
}
check 'log quotes the latest bad paths with their causes' log_gives_causes

damage_is_told() {
	cp ring.aims hit.aims
	flip hit.aims 120
	mounted hit.aims hit
	cat hit/info >/dev/null
	same "$(awk '$3 == 1' hit/events | wc -l)" 15000
	grep -q '^hit.aims: node 0 is damaged from 0.000000000 s' hit/log
	same "$(value complete <hit/info)" no
	head -c -30 ring.aims >short.aims
	mounted short.aims short 2>warning
	grep -q 'cut off' warning
	grep -q 'cut off' short/log
	cmp short/events ring.events
}
check 'a damaged trace is served, and log and info say so' damage_is_told

bad_mounts() {
	mkdir free full
	touch full/file
	echo 'Dear diary' >diary
	must_fail 1 'cannot mount on nowhere: No such file' aimsfs mount ring.aims nowhere
	must_fail 1 'cannot mount on diary: Not a directory' aimsfs mount ring.aims diary
	must_fail 1 'cannot mount on full: it is not empty' aimsfs mount ring.aims full
	must_fail 1 'diary is not a trace' aimsfs mount diary free
	must_fail 1 'unknown option' aimsfs mount -o bogus ring.aims free
	must_fail 1 'cannot unmount free: no trace is mounted' aimsfs umount free
	must_fail 1 'cannot unmount nowhere: No such file' aimsfs umount nowhere
	mounted ring.aims free
	must_fail 1 'cannot mount on free: it is busy' aimsfs mount ring.aims free
	exec 3<free/events
	must_fail 1 'cannot unmount free: it is busy' aimsfs umount free
	aimsfs umount --lazy free/
	is_unmounted free
	cmp - ring.events <&3
}
check 'a missing or busy mount point gets one line and exit 1' bad_mounts

says_where_fuse_is_missing() {
	unshare -m true || skip 'there are no mount namespaces'
	mkdir bare
	must_fail 1 '/dev/fuse is missing; .aimsfs cat ring.aims profile. works' \
		unshare -m sh -c 'mount -t tmpfs none /dev && aimsfs mount ring.aims bare'
}
check 'without FUSE, mount points to aimsfs cat' says_where_fuse_is_missing

lets_go_of_its_caller() {
	same "$(mounted ring.aims quiet 2>&1)" ''
	test -s quiet/README
}
check 'mount returns, silent, with the folder readable and its pipes closed' lets_go_of_its_caller

foreground_ends_cleanly() {
	served ring.aims front
	aimsfs umount front
	wait "$server"
	served ring.aims front
	test -s front/events
	kill "$server"
	wait "$server"
	is_unmounted front
}
check 'mount -f ends with status 0 on umount and on a signal' foreground_ends_cleanly

# mount(8) looks only among installed programs, so aimsfs is put there, in a namespace of the test's own.
mount_helper_works() {
	PATH=$PATH:/sbin:/usr/sbin need mount.fuse3
	unshare -m true || skip 'there are no mount namespaces'
	mkdir typed
	limited unshare -m sh -es "$BUILD/bin" <<-'END'
		mount --bind "$1" /usr/local/bin
		trap 'umount typed' EXIT
		mount -t fuse.aimsfs -o rw,noatime "$PWD/ring.aims" typed
		cmp typed/events ring.events
		touch typed/new 2>&1 | grep Read-only
	END
}
check 'mount -t fuse.aimsfs mounts' mount_helper_works

finish
