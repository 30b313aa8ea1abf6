#!/bin/bash
# Records of the OTF2 export that OTF2's documents prescribe, as otf2-print reads them.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/convert/lib.sh"

# exports NAME: the lines on standard input, which also come back unchanged. `printed` has otf2-print's records.
exports() {
	need_otf2
	aimsfs pack -o "$1.aims"
	atopg -f otf2 -o "$1" "$1.aims"
	otf2-print -Werror "$1/traces.otf2" >printed
	aimsfs cat "$1.aims" events | cut -f 1-11 >expected
	aimsfs cat "$1" events | cut -f 1-11 | diff expected -
}

roots() {
	exports roots <<-END
		0 0 0 0 def comm - - - c1 - rank=0,size=2,remote=1,side=0
		0 0 1 0 def comm - - - c1 - rank=1,size=2,remote=1,side=0
		0 0 2 0 def comm - - - c1 - rank=0,size=1,remote=2,side=1
		1 0 0 0 coll MPI_Bcast - - 0 c1 - in=0
		1 0 1 0 coll MPI_Bcast 1 - 4 c1 - in=0
		1 0 2 0 coll MPI_Bcast 1 - 0 c1 - in=4
		2 0 0 0 coll MPI_Barrier - - 0 c1 - in=0
		3 0 1 0 coll MPI_Bcast 1 - 4 world - in=0
		4 0 2 0 coll MPI_Ireduce 2 - 0 c1 - req=1,in=8
		5 0 2 0 done MPI_Wait - - - - - req=1
	END
	same "$(sed -nE 's/.*Root: ([A-Z_0-9]+).*/\1/p' printed | xargs)" 'THIS_GROUP SELF 1 NONE 1 SELF'
}
check "the root of an inter-communicator's collective is SELF, THIS_GROUP or a rank" roots

# The transfers' records, each with the call that it lies in, and the order in which its transfer began.
records_in_calls() {
	awk -F '"' '/^ENTER/ { call = $2 } /^(IO_OPERATION|RMA)_/ { id = $0; sub(/.*Matching( Id)?: /, "", id)
		if (!(id in order)) order[id] = ++count; sub(/ .*/, ""); print call, $0, order[id] }' printed
}

files() {
	exports files <<-END
		0 1 0 0 call MPI_File_iwrite - - - - - file=a
		0 0 0 0 io MPI_File_iwrite - - 4 - - req=1,file=a,op=write
		1 1 0 0 call MPI_File_read_all_begin - - - - - file=b
		1 0 0 0 io MPI_File_read_all_begin - - 8 - - file=b,op=read
		2 1 0 0 call MPI_File_write - - - - - file=a
		2 0 0 0 io MPI_File_write - - 2 - - file=a,op=write
		3 1 0 0 call MPI_Wait
		4 0 0 0 done MPI_Wait - - - - - req=1
		4 1 0 0 call MPI_File_read_all_end - - - - - file=b
	END
	records_in_calls >got
	diff - got <<-END
		MPI_File_iwrite IO_OPERATION_BEGIN 1
		MPI_File_iwrite IO_OPERATION_ISSUED 1
		MPI_File_read_all_begin IO_OPERATION_BEGIN 2
		MPI_File_read_all_begin IO_OPERATION_ISSUED 2
		MPI_File_write IO_OPERATION_BEGIN 3
		MPI_File_write IO_OPERATION_COMPLETE 3
		MPI_Wait IO_OPERATION_COMPLETE 1
		MPI_File_read_all_end IO_OPERATION_COMPLETE 2
	END
	same "$(grep -c NON_BLOCKING printed) $(sed -nE 's/.*Result: ([0-9]+).*/\1/p' printed | xargs)" '2 2 4 8'
}
check 'non-blocking I/O is issued in its call, and completes in the wait' files

windows() {
	exports windows <<-END
		0 0 1 0 mark
		0 0 2 0 mark
		0 1 0 0 call MPI_Put - - - world - win=w1
		0 0 0 0 put MPI_Put 1 - 4 world - win=w1
		1 1 0 0 call MPI_Get - - - world - win=w2
		1 0 0 0 get MPI_Get 1 - 4 world - win=w2
		2 1 0 0 call MPI_Fetch_and_op - - - world - win=w2
		2 0 0 0 acc MPI_Fetch_and_op 2 - 4 world - win=w2
		3 1 0 0 call MPI_Rput - - - world - win=w2
		3 0 0 0 put MPI_Rput 1 - 4 world - req=1,win=w2
		4 1 0 0 call MPI_Win_sync - - - world - win=w2
		5 1 0 0 call MPI_Wait
		6 0 0 0 done MPI_Wait - - - - - req=1
		6 1 0 0 call MPI_Win_flush_local 2 - - world - win=w2
		7 1 0 0 call MPI_Win_unlock_all - - - world - win=w2
		8 1 0 0 call MPI_Win_fence - - - world - win=w1
	END
	records_in_calls >got
	diff - got <<-END
		MPI_Put RMA_PUT 1
		MPI_Get RMA_GET 2
		MPI_Fetch_and_op RMA_ATOMIC 3
		MPI_Rput RMA_PUT 4
		MPI_Wait RMA_OP_COMPLETE_NON_BLOCKING 4
		MPI_Win_flush_local RMA_OP_COMPLETE_NON_BLOCKING 3
		MPI_Win_unlock_all RMA_OP_COMPLETE_NON_BLOCKING 2
		MPI_Win_fence RMA_OP_COMPLETE_NON_BLOCKING 1
		MPI_Win_fence RMA_OP_COMPLETE_REMOTE 1
	END
	grep 'RMA_ATOMIC.*FETCH_AND_ACCUMULATE' printed
}
check 'a one-sided transfer completes where its window and target are synchronized' windows

# Of a sample's frames, those below a routine that has only moved on are new.
distances() {
	need_otf2
	atopg -f otf2 -o paths "$HERE/paths.events"
	same "$(otf2-print -L 0 paths/traces.otf2 | sed -nE 's/.*Unwind Distance: ([0-9]+).*/\1/p' | xargs)" '5 1 1 1 3 2'
}
check "a sample's unwind distance counts the frames that are new" distances

finish
