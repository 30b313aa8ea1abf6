#!/bin/bash
# Mounts beside the cache that `aimsfs analyze` fills: shared, spoilt, read-only and full.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tree.sh"

[ -w /dev/fuse ] || skip_rest 'FUSE is not available'
FILES=(tune/{waits,causes,critpath,efficiency} corrected/{info,events,tune/waits})
STORED=$XDG_CACHE_HOME/aimsfs/analyses
"$BUILD/t/simulate" 3 probes | aimsfs pack -o run.aims
aimsfs cat run.aims "${FILES[@]}" >expected

serves_the_truth() {
	(cd "$1" && cat "${FILES[@]}") | cmp - expected
	same "$(cat "$1/log")" ''
}

shared() {
	mounted run.aims first
	mounted run.aims second
	aimsfs analyze run.aims &
	serves_the_truth first
	wait $!
	aimsfs analyze run.aims &
	serves_the_truth second
	wait $!
	rm -r "$XDG_CACHE_HOME"
	serves_the_truth first
}
check 'two mounts share a cache while it is written, and it may be deleted under them' shared

# spoilt HOW: the function gets each file in turn.
spoilt() {
	local file
	rm -rf "$XDG_CACHE_HOME"
	aimsfs analyze run.aims
	for file in "$STORED"/*; do "$1" "$file"; done
	mounted run.aims "$1"
	serves_the_truth "$1"
}
changed() { flip "$1" $(($(stat -c %s "$1") / 2)); }
shortened() { truncate -s -1 "$1"; }
emptied() { : >"$1"; }
piped() { rm "$1" && mkfifo "$1"; }
for how in changed shortened emptied piped; do
	check "a cache whose files are $how is passed over" spoilt $how
done

small_cache() {
	rm -rf "$XDG_CACHE_HOME" && mkdir "$XDG_CACHE_HOME"
	mount -t tmpfs -o size=8k none "$XDG_CACHE_HOME" || skip 'a small file system cannot be mounted'
	at_exit umount -l "$XDG_CACHE_HOME"
	must_fail 1 'No space left' aimsfs analyze run.aims
	mounted run.aims full
	serves_the_truth full
	mount -o remount,ro "$XDG_CACHE_HOME"
	must_fail 1 'Read-only' aimsfs analyze run.aims
	mounted run.aims fixed
	serves_the_truth fixed
}
check 'a full or read-only cache stops analyze with the cause, and does a mount no harm' small_cache

finish
