#!/bin/bash
# info, profile and tally/, against sums done on paper.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tables.sh"

cat >calls <<'END'
0 0 0 0 def node - - - - - host=a,pid=7
0 0 0 0 def probe - - - - - call=30
0 1 0 0 call MPI_Send - - - world a.c:1
0 0 0 0 send MPI_Send 1 0 100 world a.c:1
2 3 0 0 call MPI_Send - - - world a.c:2
2 0 0 0 send MPI_Send 1 0 50 world a.c:2
6 .5 0 0 flush flush
8 2 0 0 call MPI_Barrier - - - world a.c:3
0 0 1 0 def node - - - - - host=b,pid=8
0 0 1 0 def probe - - - - - call=50
0 2 1 0 call MPI_Send - - - world a.c:1
9 1 1 0 call MPI_Barrier - - - world a.c:3
END

adds_calls() {
	rows aims-tally calls <<-END
		#name calls time self percent min max bytes imbalance kind worst
		MPI_Send 3 6 6 30 1 3 150 1.33 mpi 0
		MPI_Barrier 2 3 3 15 1 2 0 1.33 mpi 0
	END
	rows aimsfs cat calls nodes/1/profile <<-END
		#name calls time self percent min max bytes imbalance kind worst
		MPI_Send 1 2 2 20 2 2 0 1 mpi 1
		MPI_Barrier 1 1 1 10 1 1 0 1 mpi 1
	END
	rows aimsfs cat calls tally/sites <<-END
		#site name calls time self percent min max bytes imbalance nodes
		a.c:3 MPI_Barrier 2 3 3 15 1 2 0 1.33 2
		a.c:1 MPI_Send 2 3 3 15 1 2 100 1.33 2
		a.c:2 MPI_Send 1 3 3 15 3 3 50 2 1
	END
}
check 'profile adds up by name, by node and by site' adds_calls

describes_run() {
	rows aimsfs cat calls info <<-END
		command -
		nodes 2
		hosts 2
		threads 2
		events 12
		calls 5
		messages 2
		bytes 150
		start 0
		end 10
		span 10
		complete yes
		probe-cost 0.00000004
		flushes 1
		flush-time 0.5
	END
	same "$(aimsfs cat calls nodes/1/info | grep -E '^(node|events|host|pid) ' | xargs)" 'node 1 events 4 host b pid 8'
	same "$(echo 0 1 0 0 call f - - - - - unfinished=1 | aims-tally -f info | value complete)" no
	same "$(echo 0 0 0 0 def end - - - - - complete=no | aims-tally -f info | value complete)" no
}
check 'info describes the run and each node' describes_run

cat >nested <<'END'
0 0 0 0 enter main
1 0 0 0 enter fib
2 0 0 0 enter fib
3 1 0 0 call MPI_Send
5 3 0 0 leave fib
6 5 0 0 leave fib
7 6 0 0 call MPI_Finalize
8 2 0 0 call MPI_Barrier
10 0 0 0 enter callback
11 0 0 0 leave callback
14 1 0 0 call MPI_Test - - 64 - - repeat=10,min=50000000,max=300000000,over=4000000000
18 0 0 0 count fib - - - - - skipped=100
19 1 0 0 call MPI_Recv - - - - - unfinished=1
END

nests() {
	rows aims-tally nested <<-END
		#name calls time self percent min max bytes imbalance kind worst
		main 1 20 7 35 20 20 0 1 region 0
		fib 102 5 4 20 3 5 0 1 region 0
		MPI_Finalize 1 6 3 15 6 6 0 1 mpi 0
		MPI_Barrier 1 2 2 10 2 2 0 1 mpi 0
		MPI_Recv 1 1 1 5 1 1 0 1 mpi 0
		MPI_Send 1 1 1 5 1 1 0 1 mpi 0
		MPI_Test 10 1 1 5 0.05 0.3 64 1 mpi 0
		callback 1 1 1 5 1 1 0 1 region 0
	END
}
check 'self time, recursion, folded, skipped and unfinished calls' nests

takes_fragments() {
	grep leave nested | aims-tally >table
	same "$(column calls table)" '2 1'
	printf '%s\n' '0 0 0 0 enter a' '1 0 0 0 enter b' '4 4 0 0 leave a' '9 0 0 0 mark m' | aims-tally >table
	same "$(column name table) $(column self table)" 'b a 3.000000000 1.000000000'
	printf '%s\n' '0 2 0 0 call f' '1 2 0 0 call f' | aims-tally >table
	same "$(column self table)" 4.000000000
	same "$(aims-tally </dev/null | wc -l)" 1
}
check 'a leave without its enter, a skipped leave, and no events at all' takes_fragments

stored_totals_agree() {
	awk '{ line[NR] = $0 } END { for (n = 0; n < 6000; n++) for (i = 1; i <= NR; i++) { $0 = line[i]; $3 = n; print } }' nested |
		aimsfs pack -o many.aims
	aimsfs cat many.aims profile >table
	same "$(column calls table)" '6000 612000 6000 6000 6000 6000 60000 6000'
	same "$(column percent table)" '35.00 20.00 15.00 10.00 5.00 5.00 5.00 5.00'
	for node in 0 63 64 65 3000 5999; do
		aimsfs cat many.aims "nodes/$node/profile" | cmp - <(awk -v node="$node" '{ $3 = node } 1' nested | aims-tally)
	done
	same "$(aimsfs cat many.aims info | value complete)" no
}
check 'a large trace, whose totals are stored, gives the same figures' stored_totals_agree

divides_life() {
	cat >lines <<-END
		0 1 0 0 call MPI_Isend
		0 0 0 0 send MPI_Isend 1 0 8 world - req=1
		1 1 0 0 call MPI_Irecv
		1 0 0 0 post MPI_Irecv 1 0 - world - req=2
		2 2 0 0 call MPI_Test
		4 4 0 0 call MPI_Wait
		8 0 0 0 done MPI_Wait - - - - - req=1
		8 8 0 0 call MPI_Wait
		16 0 0 0 recv MPI_Wait 1 0 8 world - req=2
		20 16 0 0 call MPI_Bcast
		40 10 0 0 call MPI_Finalize
		41 2 0 0 call MPI_Barrier
		0 6 1 0 call MPI_Recv
		4 4 1 1 call MPI_Send
		10 0 1 0 mark end
	END
	rows aimsfs cat lines tally/nodes <<-END
		#node life busy send recv coll other percent
		0 50 8 5 11 16 10 84
		1 10 2 2 6 0 0 80
	END
}
check 'tally/nodes gives a wait to what it ends, and counts no moment twice' divides_life

adds_files() {
	cat >lines <<-'END'
		0 2 0 0 call MPI_File_write
		0 0 0 0 io MPI_File_write - - 600 - - file=my\040out,op=write
		0 1 1 0 call MPI_File_write
		0 0 1 0 io MPI_File_write - - 300 - - file=my\040out,op=write
		3 4 1 0 call MPI_File_read
		3 0 1 0 io MPI_File_read - - 20 - - file=in,op=read
	END
	rows aimsfs cat lines tally/io <<-'END'
		#file op transfers bytes time rate nodes
		in read 1 20 4 5 1
		my\040out write 2 900 3 300 2
	END
}
check 'tally/io adds up by file and direction' adds_files

sums_do_not_wrap() {
	printf '0 0 0 0 send f 1 0 9223372036854775807\n%.0s' 1 2 3 | aims-tally >table
	same "$(column bytes table)" 9223372036854775807
}
check 'a sum stops at the largest number' sums_do_not_wrap

names_stay_text() {
	need jq python3
	printf '%s\n' '0 5 0 0 call =cmd()' '5 4 0 0 call a,"b"\012c' '9 3 0 0 call </script>\134' '12 2 0 0 call é\377' \
		'14 1 0 0 call \043x' >lines
	aims-tally lines >table
	same "$(awk '{ print NF }' table | uniq) $(grep -c '^#' table)" '11 1'
	same "$(aims-tally --json lines | jq -ac 'map(.name)')" '["=cmd()","a,\"b\"\nc","</script>\\","\u00e9\\377","#x"]'
	same "$(aims-tally --json lines | jq -c '.[0] | [.calls, .time]')" '[1,5]'
	aims-tally --csv lines | head -n 4 >table.csv
	same "$(python3 -c 'import csv; print([row["name"] for row in csv.DictReader(open("table.csv"))])')" \
		"[\"'=cmd()\", 'a,\"b\"\\nc']"
	same "$(aims-tally -f info --json calls | jq -c '[.nodes, .complete, .command]')" '[2,"yes",null]'
	same "$(aims-tally --json </dev/null | jq -c .)" '[]'
}
check 'odd names stay text in tables, CSV and JSON' names_stay_text

filters_behave() {
	aimsfs pack -o calls.aims calls
	aimsfs cat calls.aims events | aims-tally | cmp - <(aimsfs cat calls.aims profile)
	aimsfs pack -o - calls | aims-tally | cmp - <(aims-tally calls.aims)
	aims-tally --help | grep '^usage: aims-tally'
	aims-match --version | grep -E '^aims-match [0-9]'
	must_fail 2 'no option --fast' aims-tally --fast
	must_fail 2 '-f needs a value' aims-tally -f
	must_fail 2 'one of profile, nodes' aims-tally -f colours
	must_fail 2 'one input' aims-tally calls calls
	must_fail 1 'cannot open absent' aims-tally absent
	must_fail 1 'No space left' aims-tally calls >/dev/full
	TMPDIR=$PWD/absent must_fail 1 'set TMPDIR' aims-tally calls
}
check 'a filter gives the bytes of its file, and one line for each mistake' filters_behave

finish
