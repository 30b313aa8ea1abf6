#!/bin/bash
# Looking around a large trace makes no file, all who read get whole files, and a long wait shows on the terminal.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tree.sh"

[ -w /dev/fuse ] || skip_rest 'FUSE is not available'
ring 4 2500 | aimsfs pack -o ring.aims
vast vast.aims
for file in messages matrix; do aimsfs cat ring.aims comm/$file >$file; done

# listed_size FOLDER NAME
listed_size() {
	# shellcheck disable=SC2012 # ls is what is tested
	ls -l "$1" | awk -v name="$2" '$NF == name { print $5 }'
}

# With no TMPDIR, a view or a large file that was made would fail, and say so in the log.
ls_makes_nothing() {
	TMPDIR=$PWD/none mounted vast.aims look
	limited ls --color=always look/convert >names
	limited ls -F look/view >>names
	limited ls -l look look/{convert/otf2,tune,corrected,raw/comm} >>names
	same "$(grep -c 'chrome.json$\|timeline.svg$\|traces.otf2$\| diagnosis$' names)" 4
	same "$(cat look/log)" ''
	same "$(listed_size look/convert chrome.json)" 0
	same "$(listed_size look events)" "$(stat -c %s look/events)"
	"$BUILD/t/bench/generate" 4 70000 summed.aims 2
	mounted summed.aims summed
	same "$(listed_size summed profile)" "$(aimsfs cat summed.aims profile | wc -c)"
}
check 'ls makes no file of a large trace, and gives the sizes that cost nothing' ls_makes_nothing

sizes_become_known() {
	mounted ring.aims known
	same "$(listed_size known/comm messages) $(listed_size known/comm matrix)" '0 0'
	cmp known/comm/messages messages
	same "$(listed_size known/comm messages)" "$(wc -c <messages)"
	same "$(listed_size known/comm/matrix known/comm/matrix)" "$(wc -c <matrix)"
	ring 2 20 | aimsfs pack -o small.aims
	mounted small.aims small
	same "$(listed_size small/comm messages)" "$(aimsfs cat small.aims comm/messages | wc -c)"
}
check 'ls -l has the size of a file that was read or is named, and all sizes of a small trace' sizes_become_known

# at_prompt KEYS: a shell on a terminal gets them once it has shown its prompt.
at_prompt() {
	need script
	rm -f screen
	{ eventually grep -qs 'ready>' screen && printf '%b' "$1" && eventually test -e finished; } |
		HOME=$PWD INPUTRC=/dev/null TERM=dumb limited script -qfc "PS1='ready>' bash --norc -i" screen >/dev/null
	rm finished
}

tab_makes_nothing() {
	TMPDIR=$PWD/none mounted vast.aims tab
	at_prompt 'echo tab/convert/chr\t tab/raw/even\t >completed; touch finished; exit\n'
	same "$(cat completed)" 'tab/convert/chrome.json tab/raw/events'
	same "$(cat tab/log)" ''
	mounted ring.aims asked
	at_prompt 'test -s asked/comm/mess\t && echo full >answer; touch finished; exit\n'
	same "$(cat answer)" full
}
check 'Tab makes no file either, but the command that it completes sees the true size' tab_makes_nothing

by_cp() { cp -r "$1" copied && cat copied/messages; }
by_tar() { tar -C "$1" -cf - . | tar -xOf - ./messages; }
by_rsync() { need rsync && rsync -r "$1/" synced && cat synced/messages; }
by_tail() { tail -c "$(wc -c <messages)" "$1/messages"; }
by_stat() { head -c "$(stat -c %s "$1/messages")" "$1/messages"; }
by_wc() { head -c "$(wc -c <"$1/messages")" messages; }
by_diff() { diff -q "$1/messages" messages && cat messages; }
by_mmap() { "$BUILD/t/reader" mmap "$1/messages"; }
by_sendfile() { "$BUILD/t/reader" sendfile "$1/messages"; }

# Each listing sets the kernel's size to 0 again, and has it drop the true one that is under way.
whole_among_listings() {
	mounted ring.aims "$1"
	same "$(listed_size "$1/comm" messages)" 0
	while [ ! -e "$1.done" ] && ls -l "$1/comm"; do :; done >/dev/null &
	local status=0
	"by_$1" "$1/comm" >got || status=$?
	touch "$1.done"
	wait
	same "$status" 0
	cmp got messages
	aimsfs umount "$1"
}
for tool in cp tar rsync tail stat wc diff mmap sendfile; do
	check "$tool gets a whole file, after ls and while ls goes on" whole_among_listings $tool
done

# on_terminal PATTERN COMMAND: it runs until the terminal has shown that.
on_terminal() {
	need script
	rm -f screen
	limited script -qfc "echo \$\$ >worker; $2" screen >/dev/null &
	local status=0
	eventually grep -qsE "$1" screen || status=$?
	kill -- "-$(cat worker)"
	wait
	return "$status"
}

blocked_reader_sees_progress() {
	mounted vast.aims slow
	at_exit umount -f "$PWD/slow"
	on_terminal 'events.json: ([2-9]|[1-9][0-9]+) s, pass 1, [0-9]+%' \
		'cat slow/events.csv >out 2>errors & cat slow/events.json >out'
	refute grep -q 'events.csv: ' screen
	same "$(cat out errors)" ''
}
check 'a reader that waits for the mount sees the progress on its terminal, and never in a file' blocked_reader_sees_progress

flowing_output_uses_the_title() {
	mounted vast.aims flow
	on_terminal $'\e]2;events: [0-9]+ s, pass 1, [0-9]+%\a' 'cat flow/events >/dev/null'
	on_terminal $'\e]2;events: [0-9]+ s, pass 1, [0-9]+%\a' 'aimsfs cat vast.aims events | wc -c'
}
check 'while output flows, the progress is in the title' flowing_output_uses_the_title

silent_work_counts_seconds() {
	on_terminal 'aims-tally: [0-9]+ s' 'sleep 100 | aims-tally'
}
check 'a wait of unknown length shows its seconds' silent_work_counts_seconds

finish
