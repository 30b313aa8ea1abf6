#!/bin/bash
# corrected/ and aims-pc, against times worked out on paper.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/paper.sh"

# calls_are NODE EXPECTED: the time and duration of each of its corrected calls.
calls_are() {
	aims-pc run >corrected
	same "$(awk -v node="$1" '$3 == node && $5 == "call"' corrected | columns 1 2)" "$2"
}

probe_costs() { # NODE CALL LINE REGION, in tenths of a second
	line 0 0 "$1" def probe - - - "call=$(($2 * 100000000)),line=$(($3 * 100000000)),region=$(($4 * 100000000))"
}

probes_go() {
	{ probe_costs 0 2 1 3; send 0 1 2 0; region 0 3 5 work; call 0 6 7 MPI_Comm_rank; call 0 7.1 8 MPI_Comm_size; } >run
	calls_are 0 '1 1; 5.1 1; 6.1 0.9'
	same "$(grep -E 'enter|leave' corrected | columns 1 2)" '2.7 0; 4.4 1.7'
	holds corrected/info removed 1
	holds corrected/info removed-probes 1.3
}
check 'computing loses its probes, and never goes below zero' probes_go

# Eight probes of 2.25 ns are 18 ns, where their rounded cost would give 16.
fractions_add_up() {
	{
		line 0 0 0 def probe - - - region=2,regions=2250
		for start in 1 3 5 7; do region 0 "$start" $((start + 1)) work; done
		call 0 9 10 MPI_Comm_rank
	} >run
	calls_are 0 '8.999999982 1'
	grep -q 'region=0,regions=0' corrected
	sed -i s/region=2,/region=10,/ run
	calls_are 0 '8.99999992 1'
}
check 'the fractions of a nanosecond that probes cost add up, unless that cost is edited' fractions_add_up

wait_vanishes() {
	{ alive 0 0 1; line 1 3 0 flush -; send 0 5 5 1; recv 1 3 5.5 0; call 1 6.5 7 MPI_Comm_rank; } >run
	calls_are 0 '2 0'
	calls_are 1 '3 0; 4 0.5'
	refute grep -q flush corrected
	holds corrected/info removed-flushes 3
	shows tune/waits '1 5' 'late-sender 2'
	shows corrected/tune/waits 1 ''
}
check 'a wait that a flush caused on another node vanishes' wait_vanishes

# The first message shows that a transit takes 0.5 s. The second was there when the flushing receiver came.
wait_appears() {
	{ alive 0 0 1; send 0 1 1 1; recv 1 0 1.5 0; line 2 6 1 flush -; send 0 5 5 1; recv 1 9 9.1 0; } >run
	calls_are 1 '0 1.5; 3 2.6'
	shows corrected/tune/waits '1 4 5' 'late-sender 2 3'
}
check 'a wait that a flush hid appears, with the fitted transit' wait_appears

large_send() {
	{ alive 0 0 1; send 0 1 6.5 1 1000000; line 1 4 1 flush -; recv 1 6 6.5 0 1000000; } >run
	calls_are 0 '1 1.5'
	calls_are 1 '2 0.5'
}
check 'a large send waits only until its receive is now posted' large_send

collective() {
	{ alive 0 0 1 2; line 1 3 0 flush -; coll 0 5 5.5 MPI_Allreduce; coll 1 3 5.6 MPI_Allreduce; coll 2 1 5.7 MPI_Allreduce; } >run
	calls_are 0 '2 1.5'
	calls_are 1 '3 0.6'
	calls_are 2 '1 2.7'
}
check 'a collective ends as long after its last arrival as it did' collective

# Node 1 is 100 s behind. It must jump to 1 us after the send, and its clock is off by 10 us a second on either side.
clock_jumps() {
	{ send 0 102 102 1; call 1 1 1 MPI_Comm_rank; recv 1 2 2 0; call 1 4 4 MPI_Comm_rank; } >run
	calls_are 0 '102 0'
	calls_are 1 '100.999991 0; 102.000001 0; 103.999981 0'
	holds corrected/info clocks-repaired 1
}
check 'the logical clock moves a receive after its send, and spreads the jump' clock_jumps

earlier_send_holds() {
	{ send 1 1 1 0; recv 0 50 50 1; send 0 102 102 1; recv 1 2 2 0; } >run
	calls_are 1 '49.999999 0; 102.000001 0'
	calls_are 0 '50 0; 102 0'
}
check 'a jump is spread only as far as earlier sends allow' earlier_send_holds

calendar_times() {
	{ send 0 1700000001 1700000001 1; recv 1 1700000000 1700000002 0; } >run
	calls_are 1 '1700000000 2'
	holds whatif/latency=3/info end 1700000004
}
check 'times may count from 1970' calendar_times

cycle() {
	{ recv 0 1 2 1; send 0 3 3 1; recv 1 1 2 0; send 1 3 3 0; } >run
	holds corrected/info clocks-not-repaired 1
	holds corrected/tune/coverage messages 2
}
check 'messages that no clocks could explain are reported, and hang nothing' cycle

# Node 0 waits for two messages that answer its later sends. One leaves after that wait, and the other in its instant.
two_cycles() {
	{
		call 0 0 1 MPI_Waitall
		for peer in 1 2; do
			line 1 0 0 recv MPI_Waitall "$peer" 0 8
		done
		for peer in 1 2; do
			send 0 1 1 "$peer"
			recv "$peer" 0 1 0
			send "$peer" $((3 - peer)) $((3 - peer)) 0
		done
	} | sort -s -g -k 1,1 >run
	holds corrected/info clocks-not-repaired 2
}
check 'a call that is in two such cycles is let go from each' two_cycles

finish
