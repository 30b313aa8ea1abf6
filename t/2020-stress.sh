#!/bin/bash
# The mount under stress: many readers, interrupts, and a trace, TMPDIR or server that fails.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tree.sh"

[ -w /dev/fuse ] || skip_rest 'FUSE is not available'
ring 4 5000 >ring.events
aimsfs pack -o ring.aims ring.events
vast vast.aims

many_readers() {
	local files=(events nodes/1/events events.json comm/messages raw/events only/1-2/events.csv time/9ms-/events profile)
	local n readers=()
	for n in "${!files[@]}"; do aimsfs cat ring.aims "${files[n]}" >"copy$n"; done
	served ring.aims many
	for n in {0..31}; do
		limited "$BUILD/t/reader" "$n" "many/${files[n % 8]}" "copy$((n % 8))" &
		readers+=($!)
	done
	for n in "${readers[@]}"; do wait "$n"; done
	same "$(cat many/log)" ''
	aimsfs umount many
	wait "$server"
}
check '32 readers at random offsets get the right bytes, with interrupts among them' many_readers

# working DIR COUNT: log shows so many requests under way.
working() {
	test "$(grep -cE '^events.json: being made: [0-9]+ s, pass [0-9]+, [0-9]+%$' "$1/log")" = "$2"
}

slow_file_blocks_nobody() {
	local readers=() reader
	mounted vast.aims slow
	at_exit umount -f "$PWD/slow"
	for _ in {1..16}; do
		env --default-signal=INT cat slow/events.json >/dev/null &
		readers+=($!)
		[ ${#readers[@]} != 1 ] || eventually working slow 1
	done
	eventually working slow 16
	same "$(value events <slow/info)" 2500000
	for reader in "${readers[@]}"; do
		kill -INT "$reader"
		wait "$reader" || same $? 130
	done
	eventually working slow 0
	same "$(cat slow/log)" ''
	# Had the work been finished, and not ended, the size would now be known.
	stat slow/events.json &
	eventually working slow 1
	kill -KILL $!
	wait $! || same $? 137
}
check 'a slow file blocks no other, log shows its progress, and Ctrl-C ends it' slow_file_blocks_nobody

# Each of these files takes many of the timer's periods to make.
timers_lose_no_work() {
	local interrupts
	mounted vast.aims.1 timed
	interrupts=$(limited "$BUILD/t/reader" alarm timed/events.json)
	same "$interrupts" 0
	interrupts=$(limited "$BUILD/t/reader" int timed/events.csv)
	[ "$interrupts" -gt 0 ]
	aimsfs cat vast.aims.1 events.csv | cmp - timed/events.csv
}
check 'a timer does not interrupt an open, and one that is interrupted gets further with each try' timers_lose_no_work

has_worked_for() {
	awk -v least="$1" '$4 >= least { found = 1 } END { exit !found }' calm/log
}

harmless_signal_ends_nothing() {
	mounted vast.aims calm
	at_exit umount -f "$PWD/calm"
	bash -c 'trap : WINCH; test -s calm/events.json; echo "gave up"' >said &
	eventually working calm 1
	kill -WINCH $!
	local seconds
	seconds=$(awk '{ print $4 }' calm/log)
	eventually has_worked_for $((seconds + 2))
	kill -KILL $!
	wait $! || same $? 137
	same "$(cat said)" ''
}
check 'a resized terminal does not end a slow read' harmless_signal_ends_nothing

offsets_are_64_bits() {
	mounted vast.aims far
	local header line
	header=$(head -n 1 ring.events | wc -c)
	line=$(aimsfs cat vast.aims.0 events | tail -n 1 | wc -c)
	same "$(stat -c %s far/events)" $((header + 2500000 * line))
	same "$(tail -c "$line" far/events | cut -c 1-35)" $'0.000000000\t0.000000000\t0\t0\tmark\tnn'
}
check 'the end of 150 GB of events is read without the rest' offsets_are_64_bits

replaced_trace() {
	cp ring.aims replaced.aims
	mounted replaced.aims replaced
	ring 2 10 | aimsfs pack -o replaced.aims
	rm replaced.1.aims
	cmp replaced/events ring.events
}
check 'a trace that is replaced and removed is still served' replaced_trace

spoiled_trace() {
	cp ring.aims "$1.aims"
	mounted "$1.aims" "$1"
	cp "$1/profile" before
	test -s "$1/events"
	"$1" "$1.aims"
	must_fail 1 'Input/output error' cat "$1/convert/trace.aims" >/dev/null
	must_fail 1 'Input/output error' cat "$1/events" >part
	cmp -n "$(stat -c %s part)" part ring.events
	must_fail 1 'Input/output error' cat "$1/comm/messages"
	must_fail 1 'Input/output error' cat "$1/time/0-/profile"
	cmp before "$1/profile"
	grep -q "^events: $1.aims has been overwritten or cut" "$1/log"
}
shortened() { truncate -s $(($(stat -c %s "$1") / 2)) "$1"; }
overwritten() { ring 5 5000 | aimsfs pack -o - >"$1"; }
check 'a trace that is cut while mounted gives errors, not wrong bytes' spoiled_trace shortened
check 'so does one that is overwritten' spoiled_trace overwritten

missing_scratch_folder() {
	TMPDIR=$PWD/later mounted ring.aims roomless
	cmp roomless/events ring.events
	must_fail 1 'Input/output error' cat roomless/raw/events
	must_fail 1 'Input/output error' cat roomless/events.json
	grep -q '^events.json: .*set TMPDIR' roomless/log
	mkdir later
	cmp roomless/raw/events ring.events
}
check 'without TMPDIR, large files and views fail with the cause, and recover' missing_scratch_folder

# To know whether the region exists, the look-up replays the run.
unchecked_setting() {
	ring 4 20000 | aimsfs pack -o long.aims
	TMPDIR=$PWD/not-yet mounted long.aims unchecked
	must_fail 1 'Input/output error' cat unchecked/whatif/cpu@step=2/info
	mkdir not-yet
	grep -q '^prediction  *cpu@step=2' unchecked/whatif/cpu@step=2/info
	must_fail 1 'No such file' cat unchecked/whatif/cpu@nowhere=2/info
}
check "a view whose argument cannot be checked is an error, and not absent" unchecked_setting

full_scratch_folder() {
	mkdir small
	mount -t tmpfs -o size=64k none small || skip 'a small file system cannot be mounted'
	at_exit umount -l "$PWD/small"
	TMPDIR=small mounted ring.aims cramped
	must_fail 1 'Input/output error' cat cramped/events.json
	grep -q '^events.json: .*No space left' cramped/log
	mount -o remount,size=64m small
	aimsfs cat ring.aims events.json | cmp - cramped/events.json
}
check 'so they do when TMPDIR is full' full_scratch_folder

scratch_is_private() {
	mounted ring.aims twin
	served ring.aims private
	cmp private/raw/events.json twin/raw/events.json
	same "$(find "/proc/$server/fd" -lname "$TMPDIR*" -exec stat -Lc '%a, %h names' {} + | sort -u)" '600, 0 names'
	same "$(ls -A "$TMPDIR")" ''
	refute test -e "$XDG_CACHE_HOME"
}
check 'two mounts share no files, and scratch files are private and nameless' scratch_is_private

killed_server() {
	served ring.aims killed
	test -s killed/raw/events.json
	kill -KILL "$server"
	wait "$server" || same $? 137
	aimsfs umount killed || eventually is_unmounted killed
	same "$(find killed "$TMPDIR" -mindepth 1 2>&1)" ''
	mounted ring.aims killed
	cmp killed/events ring.events
}
check 'a killed server leaves nothing behind' killed_server

resident_kib() {
	awk '$1 == "RssAnon:" { print $2 }' "/proc/$server/status"
}

many_views() {
	ring 2 300 | aimsfs pack -o brief.aims
	served brief.aims views
	cat views/time/{1..300}us-/nodes/0/profile >/dev/null
	local before
	before=$(resident_kib)
	cat views/time/{301..2300}us-/nodes/0/profile >/dev/null
	test "$(find "/proc/$server/fd" -type l | wc -l)" -lt 64
	aimsfs cat brief.aims time/1us-/events | cmp - views/time/1us-/events
	refute grep -q fsanitize "$BUILD/flags" || skip 'a sanitizer holds on to freed memory'
	test $(($(resident_kib) - before)) -lt 16384
}
check 'thousands of views leave memory and descriptors bounded' many_views

finish
