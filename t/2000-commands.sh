#!/bin/bash
# The aimsfs command without a mount: cat, ls, pack and check, its manual, and bad input.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tree.sh"

ring 3 200 >ring.events
aimsfs pack -o ring.aims ring.events

subcommands() {
	aimsfs --help | awk '/^  [a-z]/ { print $1 }'
}

every_command_has_help_and_a_page() {
	local program command
	for program in "$BUILD"/bin/*; do
		"$program" --help | grep -i '^usage: ' >/dev/null
		test -s "$BUILD/share/man/man1/${program##*/}.1"
	done
	test "$(subcommands | wc -l)" -ge 6
	for command in $(subcommands); do
		aimsfs "$command" --help | grep "^usage: .*aimsfs $command " >/dev/null
		grep -q "^.Xr aimsfs-$command 1\|^.It Xr aimsfs-$command 1" "$ROOT/man/aimsfs.1"
		grep -q '^.Sh EXAMPLES' "$ROOT/man/aimsfs-$command.1"
	done
}
check 'every command has --help and a page' every_command_has_help_and_a_page

gives_its_version() {
	same "$(aimsfs --version)" "aimsfs $(sed -n 's/^VERSION = //p' "$ROOT/Makefile")"
}
check '--version gives the version' gives_its_version

every_row_is_in_the_manual() {
	need mandoc
	local path missing=
	mandoc -Tascii -Owidth=300 "$BUILD/share/man/man4/aimsfs.4" | sed 's/.\x08//g' >page
	grep -P '^\t\{"' "$ROOT/fs/tree/row.c" | cut -d'"' -f2 >paths
	# What is listed must be among them, or the search above has missed rows.
	aimsfs ls ring.aims | while read -r path; do grep -qxF "$path" paths; done
	while read -r path; do
		grep -qE "^ {1,8}([^ ]+, +)*${path//./\\.}([ ,/]|$)" page || missing+=" $path"
	done <paths
	same "$missing" ''
}
check 'every entry of the namespace is in aimsfs(4)' every_row_is_in_the_manual

readme_names_what_is_listed() {
	local path
	aimsfs cat ring.aims README >readme
	for path in $(aimsfs ls -F ring.aims) $(aimsfs ls ring.aims comm | sed 's|^|comm/|'); do
		grep -q "^  $path" readme
	done
}
check 'README names the entries' readme_names_what_is_listed

wrong_calls_exit_2() {
	must_fail 2 'a command is needed' aimsfs
	must_fail 2 'no command mont' aimsfs mont
	must_fail 2 'no option --fast.*aimsfs cat --help' aimsfs cat --fast ring.aims info
	must_fail 2 'no option -x' aimsfs ls -lx ring.aims
	must_fail 2 'a path' aimsfs cat ring.aims
	must_fail 2 'one path' aimsfs ls ring.aims comm tally
	must_fail 2 '-o FILE is needed' aimsfs pack ring.events
	must_fail 2 '-o needs a value' aimsfs pack -o
	must_fail 2 'a trace and a folder' aimsfs mount ring.aims
	must_fail 2 'a folder' aimsfs umount
	must_fail 2 'a trace' aimsfs ls
}
check 'a wrong call gets one line and exit 2' wrong_calls_exit_2

pack_is_lossless() {
	aimsfs cat ring.aims events | cmp - ring.events
	aimsfs pack -o - ring.events | aimsfs cat - events | cmp - ring.events
	aimsfs cat ring.aims nodes/2/events nodes/0/events nodes/1/events | aimsfs pack -o nodes.aims
	aimsfs cat nodes.aims events | cmp - ring.events
}
check 'pack keeps event lines, through files and pipes' pack_is_lossless

pack_keeps_an_earlier_trace() {
	cp ring.aims kept.aims
	echo 0 1 0 0 call MPI_Init | aimsfs pack -o kept.aims
	cmp ring.aims kept.1.aims
}
check 'pack keeps the trace that had the name' pack_keeps_an_earlier_trace

pack_leaves_nothing_behind() {
	mkdir out
	printf '0 1 0 0 call a\n1 x 0 0 call a\n' >bad.events
	must_fail 1 'line 2.*dur' aimsfs pack -o out/t.aims bad.events
	must_fail 1 'cannot write missing/t.aims' aimsfs pack -o missing/t.aims ring.events
	must_fail 1 'No space' aimsfs pack -o - ring.events >/dev/full
	mkfifo lines
	aimsfs pack -o out/t.aims lines &
	exec 3>lines
	kill $!
	wait $! || same $? 143
	same "$(ls out)" ''
}
check 'a pack that fails or is ended leaves no file' pack_leaves_nothing_behind

cat_walks_paths() {
	aimsfs cat ring.aims /nodes//1/./../2/events | cmp - <(awk 'NR == 1 || $3 == 2' ring.events)
	aimsfs cat ring.aims ../../events | cmp - ring.events
	must_fail 1 'nodes/3/events: node 3 has no events' aimsfs cat ring.aims nodes/3/events
	must_fail 1 'a node is a number' aimsfs cat ring.aims nodes/01/events
	must_fail 1 'nodes: it is a folder' aimsfs cat ring.aims nodes
	must_fail 1 'events is not a folder' aimsfs cat ring.aims events/0
	must_fail 1 'only tables' aimsfs cat ring.aims README.csv
	must_fail 1 'no such entry' aimsfs cat ring.aims events.csv.csv
	must_fail 1 'nothing: .*no such entry' aimsfs cat ring.aims nothing events >out.events
	cmp out.events ring.events
	must_fail 1 'No space' aimsfs cat ring.aims events events >/dev/full
}
check 'cat finds paths, and says why it does not' cat_walks_paths

tables_have_twins() {
	need jq
	local path
	for path in $(aimsfs ls -lR ring.aims | awk '$1 == "table" && $3 !~ /^(raw|corrected|tune\/tree)/ { print $3 }'); do
		aimsfs cat ring.aims "$path.json" | jq -e 'type | test("array|object")' >/dev/null
		test "$(aimsfs cat ring.aims "$path.csv" | wc -l)" -ge 1
	done
	same "$(aimsfs cat ring.aims nodes/1/events.json | jq length)" 1200
}
check 'each table opens as .csv and .json' tables_have_twins

ls_lists() {
	same "$(aimsfs ls ring.aims nodes | xargs)" '0 1 2'
	same "$(aimsfs ls -F ring.aims nodes | xargs)" '0/ 1/ 2/'
	same "$(aimsfs ls ring.aims time)" README
	same "$(aimsfs ls -l ring.aims events | column bytes table)" "$(wc -c <ring.events)"
	aimsfs ls -R ring.aims >all
	grep -qx raw/nodes/2/events all
	refute grep -E '^raw/raw|profile\.csv' all
}
check 'ls lists folders, and comes to an end' ls_lists

refuses_what_is_no_trace() {
	echo 'Dear diary' >diary
	: >empty
	: >empty.aims
	echo 'noon 0 0 0 mark a' >noon.events
	must_fail 1 'nor event lines: line 1: .*time' aimsfs cat noon.events info
	local command
	for command in 'cat % info' 'ls %' 'check %'; do
		# shellcheck disable=SC2086 # the words of a command
		{
			must_fail 1 'diary is not a trace' aimsfs ${command/\%/diary}
			must_fail 1 'empty is not a trace' aimsfs ${command/\%/empty}
			must_fail 1 'empty.aims is not a trace' aimsfs ${command/\%/empty.aims}
			must_fail 1 'aimsfs is not a trace' aimsfs ${command/\%/$BUILD/bin/aimsfs}
			must_fail 1 'missing.aims: No such file' aimsfs ${command/\%/missing.aims}
		}
	done
}
check 'a file that is no trace gets one line and exit 1' refuses_what_is_no_trace

check_finds_every_changed_byte() {
	ring 1 1 | aimsfs pack -o tiny.aims
	same "$(aimsfs check tiny.aims)" 'tiny.aims: ok, 6 events on 1 node'
	local offset size
	size=$(stat -c %s tiny.aims)
	for ((offset = 0; offset < size; offset += offset < 20 || offset > size - 30 ? 1 : 5)); do
		cp tiny.aims hit.aims
		flip hit.aims "$offset"
		refute aimsfs check hit.aims 2>/dev/null
		head -c "$offset" tiny.aims >hit.aims
		refute aimsfs check hit.aims 2>/dev/null
	done
}
check 'check exits 1 for a changed or missing byte, wherever it is' check_finds_every_changed_byte

damage_is_named_and_the_rest_served() {
	cp ring.aims hit.aims
	flip hit.aims 120
	local damage='hit.aims: node 0 is damaged from 0.000000000 s to 0.001998000 s \(1200 events\)'
	must_fail 1 "$damage" aimsfs check hit.aims
	must_fail 1 "$damage; the rest is served" aimsfs cat hit.aims events >rest
	awk '$3 != 0' ring.events | cmp - rest
	must_fail 1 "$damage" aimsfs cat hit.aims time/0-1ms/only/0-1/info >window
	same "$(value complete <window)" no
	must_fail 1 "$damage" aimsfs cat hit.aims time/0-1ms/convert/trace.aims >sent.aims
	aimsfs cat sent.aims info >window
	same "$(value complete <window)" no
	value lost <window | grep -q '^node 0 is damaged'
	aimsfs pack -o clean.aims hit.aims
	aimsfs check clean.aims
	aimsfs cat clean.aims events | cmp - rest
}
check 'damage is named, the rest is served, and pack makes a clean copy' damage_is_named_and_the_rest_served

cut_off_trace() {
	head -c -30 ring.aims >short.aims
	must_fail 1 'short.aims: the file is cut off' aimsfs cat short.aims events >rest
	cmp rest ring.events
	head -c 60 ring.aims >stub.aims
	must_fail 1 'stub.aims: the file is cut off' aimsfs cat stub.aims events
}
check 'a cut-off trace gets one line and exit 1' cut_off_trace

shows_progress() {
	need script
	vast vast.aims
	# The meter gives way to output on a pipe, so the work has to be silent: a size.
	script -qfc 'echo $$ >worker; exec aimsfs ls -l vast.aims events.json' terminal >/dev/null &
	eventually grep -qsE 'events.json: [0-9]+ s, pass 1, [0-9]+%' terminal
	kill "$(cat worker)"
	wait
}
check 'long work shows its progress on a terminal' shows_progress

finish
