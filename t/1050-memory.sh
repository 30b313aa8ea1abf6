#!/bin/bash
# Memory does not grow with the length of a run. A short trace here is long enough to fill each reader's buffers.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tables.sh"

# stays_flat KIB FILE...: on short.aims and long.aims.
stays_flat() {
	local allowed=$1 file short long
	shift
	for file; do
		short=$(peak aimsfs cat short.aims "$file")
		long=$(peak aimsfs cat long.aims "$file")
		grows_less "$allowed" "$short" "$long" "$file"
	done
}

# on_cores COUNT COMMAND...: each core that makes event lines has buffers, which only a longer trace fills.
on_cores() (
	taskset -cp "$(python3 -c "import os; print(*sorted(os.sched_getaffinity(0))[:$1], sep=',')")" "$BASHPID"
	"${@:2}"
)

# endless WHAT SHORT LONG: packs so many turns of t/fixtures/endless.awk, which must come back as they are.
endless() {
	local short long
	awk -v what="$1" -v turns="$2" -f "$ROOT/t/fixtures/endless.awk" >short.lines
	awk -v what="$1" -v turns="$3" -f "$ROOT/t/fixtures/endless.awk" >long.lines
	short=$(peak aimsfs pack -o short.aims <short.lines)
	long=$(peak aimsfs pack -o long.aims <long.lines)
	grows_less 3000 "$short" "$long" pack
	on_cores 1 stays_flat 3000 events
	tail -n +2 output | cmp - long.lines
	head -n 9000 long.lines | aimsfs pack -o start.aims
	python3 "$ROOT/t/readers/aims.py" events start.aims | cmp - <(head -n 9000 long.lines)
}

# is_table PROGRAM: ./output has the rows that awk prints for each i of the long trace.
is_table() {
	awk "BEGIN { for (i = 1; i <= 20000; i++) $1 }" >expected
	awk 'NR > 1 && $1 != "world" { $1 = $1; print }' output | cmp - expected
}

handles() {
	endless handles 5000 20000
	stays_flat 3000 comm/comms
	is_table 'printf "c%d:rows 2 0-1 %.9f 0 0 1\n", i, (6 * i - 5) / 1e6'
	stays_flat 3000 comm/collectives
	is_table 'printf "c%d:rows MPI_Allreduce 1 2 0.000001000 16 16 2\n", i'
	stays_flat 3000 comm/windows
	is_table 'printf "w%d c%d:rows 2 128 2 0 0 %d 0 0 0 0.000000000\n", i, i, 2 * i'
	stays_flat 3000 tally/io
	is_table 'printf "out.%07d.dat write 2 %d 0.000001000 %.0f 2\n", i, 2 * i, 2e6 * i'
	stays_flat 4000 tune/diagnosis corrected/info convert/paragraph.trf
	local short long
	short=$(peak aimsfs cat short.aims time/29ms-/info)
	long=$(peak aimsfs cat long.aims time/119ms-/info)
	grows_less 4000 "$short" "$long" 'a late window'
}
check 'communicators, windows and files that are made in a loop cost no memory' handles

values() {
	endless values 20000 80000
	stays_flat 4000 tune/diagnosis only/1/info convert/chrome.json convert/perfetto.pftrace
	mv long.aims short.aims
	awk -v what=values -v turns=240000 -f "$ROOT/t/fixtures/endless.awk" | aimsfs pack -o long.aims
	on_cores 2 stays_flat 3000 events
}
check 'real numbers, names and a fifth integer that differ on each line cost no memory' values

# Node 1 posts all its receives, and ends them in one wait, which the last send holds up for 1.001 s.
in_flight() {
	awk -v n="$1" 'BEGIN {
		for (i = 1; i <= n; i++)
			printf "%de-6 5e-7 1 0 call MPI_Irecv - - - world - -\n%de-6 0 1 0 post MPI_Irecv 0 %d - world - req=%d\n", i, i, i % 3, i
		print "1 1.0011 1 0 call MPI_Waitall"
		for (i = 1; i <= n; i++) {
			at = i < n ? 0.5 + i / 1e6 : 2.001
			printf "%.6f 5e-7 0 0 call MPI_Send - - - world - -\n%.6f 0 0 0 send MPI_Send 1 %d 8 world - -\n", at, at, i % 3
			printf "2.0011 0 1 0 recv MPI_Waitall 0 %d 8 world - req=%d\n", i % 3, i
		}
	}' | sort -s -g -k 1,1 | aimsfs pack -o "$2"
}

requests() {
	rm -f ./*.aims
	in_flight 30000 short.aims
	in_flight 240000 long.aims
	stays_flat $((210000 * 300 / 1024)) tune/diagnosis
	same "$(aimsfs cat long.aims tune/coverage | value messages)" 240000
	aimsfs cat long.aims tune/waits >table
	same "$(column pattern table) $(column time table)" 'late-sender 1.001000000'
}
check 'a request in flight costs the diagnosis less than 300 bytes' requests

full_disk() {
	awk -v what=handles -v turns=3000 -f "$ROOT/t/fixtures/endless.awk" | aimsfs pack -o short.aims
	for file in comm/comms comm/windows tune/waits; do
		must_fail 1 'temporary file' env TMPDIR="$SCRATCH/none" aimsfs cat short.aims "$file" >output
	done
}
check 'what cannot be put aside is an error, and no wrong table' full_disk

finish
