#!/bin/bash
# The tables of comm/, against answers worked out on paper.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tables.sh"

cat >traffic <<'END'
1 0 0 0 send f 1 7 10 world s1
2 0 0 0 send f 1 7 1024 world s2
3 0 0 0 send f 1 7 0 c1 s3
4 0 0 0 send f 1 8 2047 world s4
5 0 0 0 send f 9 8 1 world s5
0 0 1 0 post f - - - world p1 req=1
0 0 1 0 post f 0 7 - world p2 req=2
2.5 0 1 0 recv f 0 7 0 c1 r3
6 0 1 0 recv f 0 7 1024 world r2 req=2
7 0 1 0 recv f 0 7 10 world r1 req=1
8 0 1 0 recv f 0 9 5 world r9
9 0 1 0 send f 1 1 15 world self
9 0 1 0 recv f 1 1 15 world self
END

pairs() {
	rows aims-match traffic <<-END
		#sent received from to tag bytes comm sendsite recvsite
		1 7 0 1 7 10 world s1 r1
		2 6 0 1 7 1024 world s2 r2
		3 2.5 0 1 7 0 c1 s3 r3
		9 9 1 1 1 15 world self self
	END
	rows aimsfs cat traffic comm/unmatched <<-END
		#time kind from to tag bytes comm site cause
		4 send 0 1 8 2047 world s4 unreceived
		5 send 0 9 8 1 world s5 unreceived
		8 recv 0 1 9 5 world r9 unsent
	END
	aimsfs cat traffic only/0/comm/unmatched >table
	same "$(column cause table)" 'cut cut cut cut cut'
}
check 'messages pair in posting order, and the rest is listed' pairs

blocking_receive_posts_at_entry() {
	cat >lines <<-END
		3 0 0 0 send f 1 0 1 world first
		4 0 0 0 send f 1 0 1 world second
		1 8 1 0 call MPI_Recv
		9 0 1 0 recv MPI_Recv 0 0 1 world blocking
		2 0 1 1 post MPI_Irecv 0 0 - world - req=1
		5 0 1 2 recv MPI_Wait 0 0 1 world posted req=1
	END
	aims-match lines >table
	same "$(column sendsite table), $(column recvsite table)" 'first second, blocking posted'
}
check 'among threads, a blocking receive is posted at its entry' blocking_receive_posts_at_entry

counts_sends() {
	rows aimsfs cat traffic comm/matrix <<-END
		#from to messages bytes
		0 1 4 3081
		0 9 1 1
		1 1 1 15
	END
	rows aimsfs cat traffic comm/sizes <<-END
		#min max messages bytes percent
		0 0 1 0 16.67
		1 1 1 1 16.67
		8 15 2 25 33.33
		1024 2047 2 3071 33.33
	END
}
check 'the matrix and the sizes count every send' counts_sends

cat >groups <<'END'
1 0 0 0 def comm - - - c2:rows - rank=2,size=3
1 0 1 0 def comm - - - c2:rows - rank=0,size=3
1 0 2 0 def comm - - - c2:rows - rank=1,size=3
2 0 0 0 def comm - - - c3 - rank=0,size=1,remote=2,side=1
2 0 1 0 def comm - - - c3 - rank=0,size=2,remote=1,side=0
2 0 2 0 def comm - - - c3 - rank=1,size=2,remote=1,side=0
3 1 0 0 call MPI_Bcast - - - c9
3 0 0 0 coll MPI_Bcast 0 - 8 c9 - in=0
3 2 3 0 call MPI_Bcast - - - c9
3 0 3 0 coll MPI_Bcast 0 - 0 c9 - in=8
6 1 3 0 call MPI_Start
6 0 3 0 coll MPI_Start - - 4 world - op=MPI_Allreduce,in=4,req=1
7 0 1 0 send MPI_Send 0 0 64 c3
END

lists_groups() {
	rows aimsfs cat groups comm/comms <<-END
		#comm size members made messages bytes collectives
		c2:rows 3 1-2,0 1 0 0 0
		world 4 0-3 1 0 0 1
		c3 3 1-2/0 2 1 64 0
		c9 2 0,3 3 0 0 1
	END
	rows aimsfs cat groups comm/collectives <<-END
		#comm name operations calls time bytes in nodes
		c9 MPI_Bcast 1 2 3 8 8 2
		world MPI_Allreduce 1 1 1 4 4 1
	END
}
check 'communicators have their members, defined or seen, and their collectives' lists_groups

lists_windows() {
	cat >lines <<-END
		0 1 0 0 call MPI_Win_create - - - world - win=w1:halo
		1 0 0 0 def window - - 800 world - win=w1:halo
		1 0 1 0 def window - - 200 world - win=w1:halo
		2 0 0 0 put MPI_Put 1 - 16 world - win=w1:halo
		3 0 0 0 put MPI_Put 1 - 16 world - win=w1:halo
		3 0 1 0 get MPI_Get 0 - 8 world - win=w1:halo
		4 2 1 0 call MPI_Win_fence - - - world - win=w1:halo
		7 0 1 0 acc MPI_Accumulate 0 - 4 c1 - win=w10
		8 1 1 0 call MPI_Win_lock 0 - - c1 - win=w2,lock=shared
	END
	rows aimsfs cat lines comm/windows <<-END
		#window comm nodes size puts gets accs putbytes getbytes accbytes syncs synctime
		w1:halo world 2 1000 2 1 0 32 8 0 1 2
		w2 c1 1 0 0 0 0 0 0 0 1 1
		w10 c1 1 0 0 0 1 0 0 4 0 0
	END
}
check 'windows have their transfers and synchronization' lists_windows

shows_deadlock() {
	cat >lines <<-END
		1 9 0 0 call MPI_Recv 1 5 - world a.c:1 unfinished=1
		1 0 1 0 post MPI_Irecv 0 1 - world - req=1
		1 0 1 0 post MPI_Irecv - 2 - c1 - req=2
		1 0 1 0 send MPI_Issend 2 3 8 world - req=3
		2 0 1 0 recv MPI_Wait 0 1 8 world - req=1
		3 7 1 0 call MPI_Waitall - - - - a.c:2 unfinished=1
		4 6 2 0 call MPI_Ssend - - - world a.c:3 unfinished=1
		4 0 2 0 send MPI_Ssend 0 4 8 world a.c:3
		1 0 3 0 post MPI_Irecv 2 6 - world - req=1
		2 1 3 0 call MPI_Test - - - - a.c:4
		4 1 3 0 call MPI_Test - - - - a.c:4
		10 0 3 0 def end - - - - - complete=no
		1 1 4 0 call MPI_Barrier - - - world a.c:5
		10 0 4 0 def end - - - - - complete=no
		1 1 5 0 call MPI_Finalize
	END
	rows aimsfs cat lines comm/pending <<-END
		#node name peer tag site since thread comm state awaits
		0 MPI_Recv 1 5 a.c:1 1 0 world inside recv
		1 MPI_Waitall - 2 a.c:2 3 0 c1 inside recv
		1 MPI_Waitall 2 3 a.c:2 3 0 world inside send
		2 MPI_Ssend 0 4 a.c:3 4 0 world inside send
		3 MPI_Test 2 6 a.c:4 2 0 world polling recv
		4 - - - a.c:5 2 0 - outside -
	END
	same "$(aimsfs cat traffic comm/pending | wc -l)" 1
}
check 'pending shows where each node stood, and what its wait lacks' shows_deadlock

finish
