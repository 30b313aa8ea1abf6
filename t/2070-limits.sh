#!/bin/bash
# Small traces that claim much: every file of their tree is made, under a cap on memory and time.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tree.sh"
. "$ROOT/t/lib/tables.sh"

# stays_small MOST_BYTES: for the event lines on standard input, no file is larger.
stays_small() {
	aimsfs pack -o - >claims.aims
	capped 400000 aimsfs ls -lR claims.aims >listing
	grep -q ' corrected/view/index.html$' listing
	same "$(awk -v most="$1" '$1 != "folder" && NR > 1 && $2 > most' listing)" ''
}

large_numbers() {
	stays_small 1000000 <<-END
		0 0 0 0 def comm - - - c1 - rank=16777215,size=16777216,remote=16777216
		0 0 0 0 def probe - - - - - call=4611686018427387903
		0 1 0 0 call MPI_Test - - - - - repeat=9223372036854775807,over=4611686018427387903
		2 1 0 0 call MPI_Barrier - - - c1
		2 0 0 0 coll MPI_Barrier - - 10000000000000 c1 - size=9223372036854775807
		4 0 0 1048575 send MPI_Send 16777215 9223372036854775807 10000000000000 world a.c:9223372036854775807
		4 0 0 0 put MPI_Put 16777214 - 9223372036854775807 c1 - win=w
		4 0 0 0 send MPI_Send 7 0 9223372036854775807 world
		5 0 0 0 sample f - - - - - stack=main;f,period=9223372036854775807
		0 0 16777215 1048575 enter f
		10000000 0 16777215 1048575 recv MPI_Recv 0 9223372036854775807 10000000000000 world - req=9223372036854775807
	END
}
check 'the largest nodes, threads, counts, sizes and times cost no memory' large_numbers

deep_nesting() {
	awk 'BEGIN { for (i = 0; i < 50000; i++) print i, 0, 0, 0, "enter f"; print i, 0, 0, 0, "mark end" }' |
		stays_small 20000000
	same "$(aimsfs cat claims.aims tally/calltree | awk 'END { print NR - 1, $2, $4 + 0, $5 + 0 }')" '1024 1024 48977 48977'
}
check 'deep recursion gives call paths of 1,024 levels, and the last holds the rest' deep_nesting

too_many_traces() {
	local traces=()
	ring 1 1 | aimsfs pack -o one.aims
	for _ in {1..512}; do traces+=(one.aims); done
	same "$(aimsfs cat "${traces[@]}" one-512/info | value events)" 6
	must_fail 1 'at most 512 traces' capped 200000 aimsfs cat one.aims "${traces[@]}" README
}
check 'a tree holds 512 traces, and no more' too_many_traces

# source_named NAME ENTRY
source_named() {
	rm -f named.aims
	echo "0 1 0 0 call MPI_Init - - - - $1:1" | "$BUILD/t/page/attach" named.aims "source/$1" 'the line'
	same "$(aimsfs ls named.aims tally/source)" "$2"
	aimsfs cat named.aims "tally/source/$2" | grep -E '^ +1\.000000 +1 .* the line$'
}

sources_stay_inside() {
	source_named /etc/passwd %2Fetc%2Fpasswd
	source_named .. %2E%2E
	source_named %2F %252F
	source_named ../../x ..%2F..%2Fx
	mounted named.aims named
	same "$(tar -C named -cf - tally/source | tar -tf - | xargs)" 'tally/source/ tally/source/..%2F..%2Fx'
}
check 'a source name such as ../../x stays inside the tree' sources_stay_inside

finish
