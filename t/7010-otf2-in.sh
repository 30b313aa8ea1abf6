#!/bin/bash
# OTF2 archives that other tools wrote, whole and damaged.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/convert/lib.sh"

SAMPLES=$SHARED/data/otf2

need_samples() {
	need_otf2
	[ -d "$SAMPLES" ] || skip "$SAMPLES is absent"
}

# agrees_with_otf2_print ANCHOR
agrees_with_otf2_print() {
	otf2-print "$1" >printed 2>warnings
	aims_events "$1" >events
	awk -F'"' '/^ENTER / { gsub(/ /, "\\040", $2); print $2 }' printed | sort | uniq -c >expected
	test -s expected
	diff expected <(awk '$5 == "call" || $5 == "enter" { print $6 }' events | sort | uniq -c)
	diff <(awk '$2 ~ /^MPI_/ { print $2, $1 }' expected) <(aims-tally "$1" | awk '/^MPI_/ { print $1, $2 }' | sort)
	same "$(awk '{ n[$5]++; bytes[$5] += $9 } END { print n["send"] + 0, bytes["send"] + 0, n["recv"] + 0, n["coll"] + 0 }' events)" \
		"$(awk '/^MPI_I?SEND / { sends++; sub(/.*Length: /, ""); bytes += $0 } /^MPI_I?RECV / { receives++ }
			/^MPI_COLLECTIVE_END/ && !/_HANDLE/ { parts++ } END { print sends + 0, bytes + 0, receives + 0, parts + 0 }' printed)"
	aimsfs ls -lR "$1" >/dev/null
}

sample() {
	need_samples
	agrees_with_otf2_print "$SAMPLES/$1/traces.otf2"
	# In these archives a location's id is its rank in the world, which otf2-print shows beside the peer's rank.
	diff <(sed -nE 's/^MPI_I?SEND +([0-9]+) .*Receiver: [^<]*<([0-9]+)>.*Tag: ([0-9]+), Length: ([0-9]+).*/\1 \2 \3 \4/p' printed | sort) \
		<(awk '$5 == "send" { print $3, $7, $8, $9 }' events | sort)
	same "$(aimsfs cat "$SAMPLES/$1" comm/unmatched | grep -vc '^#' || true)" 0
}
for name in ping-pong ping-pong-papi mpi-coverage; do
	check "Score-P's $name gives otf2-print's counts and messages, and every file of the tree" sample $name
done

metrics() {
	need_samples
	diff <(otf2-print "$SAMPLES/ping-pong-papi/traces.otf2" |
		sed -nE '/^METRIC/ { s/^METRIC +([0-9]+).*Values: /\1 /; s/\("(\w+)" <[0-9]+>; UINT64; ([0-9]+)\)/\1=\2/g; s/, /,/g; p }' | sort) \
		<(aimsfs cat "$SAMPLES/ping-pong-papi" events | awk '$6 == "counters" { print $3, $12 }' | sort)
}
check "each of Score-P's metric values comes over" metrics

eztrace_lammps() {
	need_otf2
	need eztrace
	short_melt
	limited mpirun -n 4 eztrace -t openmpi lmp -in in.melt -log none -screen none
	agrees_with_otf2_print lmp_trace/eztrace_log.otf2
	same "$(awk '$5 == "send" { print $3 }' events | sort -u | xargs)" "0 1 2 3"
	local lost=$(($(grep -c '^MPI_IRECV_REQUEST' printed) - $(awk '$5 == "post"' events | wc -l)))
	[ "$lost" = 0 ] || aimsfs cat lmp_trace info | grep "^left-out.*[( ]$lost receives with no end"
}
check "EZTrace's archive of LAMMPS gives otf2-print's counts, and info counts its lost receives" eztrace_lammps

untidy_archive() {
	need_otf2
	[ ! -d untidy ] || return 0
	# shellcheck disable=SC2046 # the flags are several words
	cc -o write-otf2 "$HERE/write-otf2.c" $(pkg-config --cflags --libs otf2)
	./write-otf2 untidy
}

every_record() {
	untidy_archive
	diff <(aimsfs cat "$HERE/write-otf2.events" events) <(aimsfs cat untidy events)
	aimsfs cat untidy/run.otf2 info >facts
	same "$(value left-out <facts)" "3 (1 ThreadFork, 1 LEAVE with no ENTER, 1 MpiRequestTest)"
	same "$(value mended <facts)" "2 (2 ENTER with no LEAVE)"
	same "$(value complete <facts)" no
}
check "threads, ranks, requests, windows, files and samples come over, and info counts the rest" every_record

every_command() {
	untidy_archive
	aimsfs pack -o packed.aims untidy
	cmp <(aimsfs cat packed.aims events) <(aimsfs cat untidy events)
	cmp <(aims-match untidy/run.otf2) <(aimsfs cat packed.aims comm/messages)
	cmp <(atopg -f chrome untidy/) <(atopg -f chrome packed.aims)
	mounted untidy/run.otf2 mount
	cmp mount/events <(aimsfs cat packed.aims events)
}
check "pack, the filters and the mount take an archive or its folder" every_command

# The receive stays open for longer than the lines that the reader keeps in memory.
long_wait() {
	need_otf2
	awk 'BEGIN {
		print "0 0 0 0 post MPI_Irecv 0 1 - world - req=1"
		for (i = 1; i <= 200000; i++) print i / 1000, 0.0005, 0, 0, "call MPI_Wtime - - - - - -"
		print "300 0 0 0 recv MPI_Wait 0 1 8 world - req=1"
	}' | aimsfs pack -o long.aims
	atopg -f otf2 -o long long.aims
	cmp <(aimsfs cat long.aims events) <(aimsfs cat long events)
}
check "lines that wait in a temporary file come back in order" long_wait

many_locations() {
	need_otf2
	seq 0 2099 | sed 's/.*/0 1 & 0 call MPI_Init/' | aimsfs pack -o wide.aims
	atopg -f otf2 -o wide wide.aims
	same "$(cd wide && echo *)" 'traces traces.def traces.otf2'
	cmp <(aimsfs cat wide.aims events) <(aimsfs cat wide events)
	same "$(otf2-print -L 2099 wide/traces.otf2 | grep -cE '^(ENTER|LEAVE) +2099 ')" 2
}
check "locations are written and read in batches, and none is lost" many_locations

# refused FILE CAUSE COMMAND...: an archive whose FILE the command has spoilt.
refused() {
	need_otf2
	rm -rf spoilt
	atopg -f otf2 -o spoilt "$HERE/everything.events"
	"${@:3}" "spoilt/$1"
	must_fail 1 "spoilt/$1.*($2)" aimsfs cat spoilt/traces.otf2 profile
	must_fail 1 "spoilt/$1" aimsfs pack -o spoilt.aims spoilt/traces.otf2
	refute test -e spoilt.aims
}
spoil_start() {
	printf 'rubbish' | dd of="$1" conv=notrunc status=none
}
swap_for_shorter() {
	cp spoilt/traces/4294967297.evt "$1"
}
for file in traces.otf2 traces.def traces/1.def traces/1.evt; do
	check "a missing $file is named" refused $file 'No such file' rm
	check "a cut-off $file is named" refused $file 'cut off|damaged' truncate -s 12
	check "a spoilt $file is named" refused $file damaged spoil_start
done
check "a file with too few records is named" refused traces/1.evt 'holds [0-9]+ of its' swap_for_shorter

# The count lies after 46 fixed bytes and the strings "", "aimsfs" and "".
claim_properties() {
	printf '\177' | dd of="$1" bs=1 seek=58 conv=notrunc status=none
}
check "an anchor that claims billions of properties is refused at once" refused traces.otf2 properties claim_properties

folders() {
	mkdir empty two
	touch two/a.otf2 two/b.otf2
	must_fail 1 'empty is not a trace' aims-tally empty
	must_fail 1 'two holds 2 OTF2 archives' aims-tally two
}
check "a folder with no archive, or with several, is refused" folders

finish
