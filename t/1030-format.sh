#!/bin/bash
# The trace file: a second reader, damage, and size.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tables.sh"

# Every kind, odd names, times of every width, and enough rows for several chunks and for stored totals.
awk 'BEGIN {
	srand(1)
	OFS = "\t"
	kinds = split("call send post recv done coll put get acc io enter leave flush def spawn mark count sample", kind)
	split("f MPI_Send a\\040b \\055 \\043x é\\134 -", name)
	for (i = 0; i < 80000; i++) {
		n += int(2 ^ (rand() * 20))
		print sprintf("%d.%09d", n / 1e9, n % 1e9), sprintf("%d.%09d", i % 997 ? 0 : 2 ^ (rand() * 30), 2 ^ (rand() * 29) - 1),
			i % 10 ? 0 : 5, i % 7 == 0, kind[1 + int(rand() * kinds)], name[1 + int(rand() * 7)],
			i % 3 ? "-" : int(rand() * 9), i % 4 ? "-" : int(rand() * 99) - 50, i % 5 ? "-" : int(2 ^ (rand() * 30)),
			i % 2 ? "world" : "-", "a.c:" i % 3,
			i % 6 ? (i % 11 ? "-" : "path=" i % 13) : "req=" i ",x=y,a=-1,b=2,c=3,d=4" (i % 5 ? "" : ",path=7")
	}
}' | sort -s -k1,1n -k3,3n -k4,4n >lines
aimsfs pack -o all.aims lines

second_reader() {
	python3 "$ROOT/t/readers/aims.py" "$@"
}

reads_events() {
	need python3
	second_reader events all.aims | cmp - lines
	aimsfs cat all.aims events | tail -n +2 | cmp - lines
}
check 'a reader written from aims(5) gets the lines back' reads_events

reads_totals_and_facts() {
	need python3
	same "$(second_reader totals all.aims | awk '$1 == 5 && $2 == 0 && $3 == "f" { n += $5 } END { print n }')" \
		"$(awk '$3 == 5 && $5 == "call" && $6 == "f"' lines | wc -l)"
	head -c -1 all.aims | aimsfs pack -o copy.aims
	same "$(second_reader facts copy.aims | value complete)" no
}
check 'and the totals and the facts' reads_totals_and_facts

passes_over_later_kinds() {
	need python3
	python3 "$ROOT/t/readers/later.py" >later.aims
	aimsfs check later.aims
	same "$(aimsfs cat later.aims events | tail -n +2 | cut -f 5,6 | xargs)" 'call f mark g call f'
	same "$(aims-tally later.aims | awk 'NR > 1 { print $1, $2 }')" 'f 2'
}
check 'a kind from a later version counts for nothing, and costs no other line' passes_over_later_kinds

serves_the_rest() {
	cp all.aims hurt.aims
	spoil hurt.aims 5000
	must_fail 1 'node 0 is damaged from 0.0[0-9]* s to [0-9.]* s \(32768 events\)' aimsfs check hurt.aims
	must_fail 1 'node 0 is damaged.*the rest is served' aimsfs cat hurt.aims events >rest
	tail -n +2 rest | cmp - <(awk '$3 || $4 || ++n > 32768' lines)
	must_fail 1 'node 0 is damaged' aims-tally hurt.aims >table
	aims-tally rest | cmp - table
	must_fail 1 'node 0 is damaged' aimsfs cat hurt.aims info >facts
	same "$(value complete <facts) $(value events <facts) $(grep -c '^damage node 0' facts)" 'no 47232 1'
	aimsfs pack -o mended.aims hurt.aims
	aimsfs check mended.aims
	aimsfs cat mended.aims events | cmp - rest
	same "$(aimsfs cat mended.aims info | value complete)" no
}
check 'damage costs its chunk, every reader says so, and pack copies the rest' serves_the_rest

outlives_its_index() {
	head -c -200 all.aims >short.aims
	must_fail 1 'cut off.*80000 events survive' aimsfs cat short.aims events >rest
	tail -n +2 rest | cmp - lines
	for length in 3 16 200; do
		head -c "$length" all.aims >short.aims
		must_fail 1 'cut off' aims-tally short.aims
	done
	: >short.aims
	must_fail 1 'it is empty' aims-tally short.aims
}
check 'a lost index costs no events, and a stump is refused' outlives_its_index

scales_in_nodes() {
	"$BUILD/t/bench/generate" 16384 1 wide.aims
	capped 1000000 aimsfs cat wide.aims comm/messages >table
	same "$(awk 'NR > 1 && $2 > $1 && ($3 - $4 + 16385) % 16384 <= 2' table | wc -l)" $((16384 * 8))
	capped 1000000 aimsfs cat wide.aims comm/comms >table
	same "$(column members table) $(column messages table)" "0-16383 $((16384 * 8))"
}
check 'many nodes need few descriptors' scales_in_nodes

stays_small_in_memory() {
	awk 'BEGIN {
		print "0 0 1 0 post f - - - world - req=0\n0 0 0 0 send f 1 -1 8 world"
		for (i = 1; i <= 700000; i++)
			printf "%d 0 0 0 send f 1 %d 8 world\n%d 0 1 0 post f 0 %d - world - req=%d\n%d 0 1 0 recv f 0 %d 8 world - req=%d\n",
				i, i, i, i, i, i, i, i
		print i, "0 1 0 recv f 0 -1 8 world - req=0"
	}' | aimsfs pack -o long.aims
	same "$(capped 120000 aims-match long.aims | awk 'NR == 2 { print $2 + 0 } END { print NR }' | xargs)" '700001 700002'
}
check 'a new tag for each message, behind one that stays in flight, does not fill memory' stays_small_in_memory

pads_long_tables() {
	awk 'BEGIN { for (i = 0; i < 150000; i++) print i, 0, 0, 0, "send f 1", i, 8 }' | aims-match -f unmatched >table
	same "$(awk '{ print index($0, NR > 1 ? "unreceived" : "cause") }' table | uniq | wc -l)" 1
	same "$(awk 'NR > 1 && $5 == NR - 2' table | wc -l)" 150000
}
check 'a table too long for memory is padded all the same' pads_long_tables

finish
