#!/bin/bash
# A thread that tests again and again may be waiting, or may be at work.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/paper.sh"
. "$ROOT/t/lib/exchanges.sh"

# probing ASKED: node 1 probes from 1 ms on, for that peer and tag, and finds at 5 ms what node 0 has sent just then.
probing() {
	invent 'line(0, 0, 0, "mark start"); line(1, 0, 0, "mark start")
		line(0, 5, 0, "call MPI_Send", "", "a.c:1"); line(0, 5, 0, "send MPI_Send", "1 7 8", "a.c:1")
		for (turn = 10; turn < 50; turn++)
			line(1, turn / 10, 0.1, "call MPI_Iprobe", turn < 49 ? "'"$1"' -" : "0 7 -", "a.c:2")
		line(1, 5, 0, "call MPI_Get_count", "", "a.c:3")
		line(1, 5, 0, "call MPI_Recv", "", "a.c:4"); line(1, 5, 0, "recv MPI_Recv", "0 7 8", "a.c:4")'
}

spins_on_a_source() {
	local asked
	for asked in '- -' '0 7' '0 -'; do
		probing "$asked"
		shows tune/waits '1 2 3 5' 'late-sender 1 a.c:2 0.004'
		holds whatif/cpu@0=2/info span 0.0025
	done
}
check 'a loop of probes is a wait, also if they name the node that they look for' spins_on_a_source

probed_earlier() {
	probing '0 7'
	{ SITE=a.c:2 call 1 0.0001 0.0002 MPI_Iprobe - 0 7 && call 1 0.0005 0.0005 MPI_Comm_rank; } >>run
	sort -s -g -k 1,1 -o run run
	shows tune/waits '1 2 3 5' 'late-sender 1 a.c:2 0.004'
}
check 'and an earlier probe that found nothing does not hide it' probed_earlier

# The last probe asks for another tag, which never comes.
two_tags() {
	probing '0 7'
	awk '$6 == "MPI_Iprobe" && ++n % 2 == 0 { $8 = 9; $11 = "a.c:5" } 1' run >both && mv both run
	same "$(aimsfs cat run tune/waits | columns 1 2 5)" 'late-sender 1 0.0039'
}
check 'a loop of probes for two things waits for the one that is then received' two_tags

probe_and_test() {
	probing '0 7'
	awk '$6 == "MPI_Iprobe" && ++n % 2 == 0 { $6 = "MPI_Test"; $7 = $8 = "-"; $11 = "a.c:5" } 1' run >both && mv both run
	same "$(aimsfs cat run tune/waits | columns 1 2 5)" 'late-sender 1 0.0039'
}
check 'so does one that also tests for something else' probe_and_test

peeking() {
	{
		alive 0 0 && send 0 3 3 1 && irecv 1 0 0 1
		call 1 1 2 MPI_Request_get_status && call 1 2 3 MPI_Request_get_status && recv 1 3 3 0 8 0 MPI_Wait req=1
	} | sort -s -g -k 1,1 >run
	shows tune/waits '1 2 5 6' 'late-sender 1 2 MPI_Request_get_status'
}
check 'and one that asks for the status of a request waits for that' peeking

timeouts() {
	{
		alive 0 0 1 && send 0 3 3 1 8 0 pvm_send
		call 1 1 2 pvm_trecv - 0 0 && recv 1 2 3 0 8 0 pvm_trecv
	} | sort -s -g -k 1,1 >run
	shows tune/waits '1 2 5' 'late-sender 1 2'
}
check 'a receive that times out and is made again waits all the while' timeouts

# Each of 20 steps has 4 ms of work, a send, and 6 ms in which the node sleeps between four tests.
sleeping_between_tests() {
	invent 'for (at = 0; at < 200; at += 10) {
		line(0, at, 0, "mark step")
		line(0, at + 4, 0, "call MPI_Send", "", "a.c:1")
		for (test = 0; test < 4; test++) {
			line(0, at + 4 + 2 * test, 0, "call MPI_Test", "", "a.c:2")
			if (test < 3)
				line(0, at + 4 + 2 * test, 2, "call usleep", "", "a.c:3")
		}
	}'
	same "$(aimsfs cat run tally/steps | sed -n 5p | columns 4 8)" '0.01 0.004'
}
check "and sleep between tests is none of a step's work" sleeping_between_tests

# Each of 1,000 probes takes 1 us, and has so many us of work before it. Then comes a send, or a receive.
probes_in_work() {
	local gap next
	for gap in 3:Send 30:Send 30:Recv; do
		next=${gap#*:} gap=${gap%:*}
		invent 'line(0, 0, 0, "mark start")
			for (turn = 1; turn <= 1000; turn++)
				line(0, turn * ('"$gap"' + 1) / 1000 - 0.001, 0.001, "call MPI_Iprobe", "1 7 -", "a.c:2")
			line(0, '"$gap"' + 1, 0, "call MPI_'"$next"'", "", "a.c:3")'
		holds tune/efficiency mean-useful "$(awk -v gap="$gap" 'BEGIN { print gap / 1000 }')"
	done
}
check 'work between such probes stays work' probes_in_work

# overlapping ASKS [SAMPLES]: in each of 20 steps, the nodes have 30 and 10 blocks of 0.2 ms, and then trade messages.
# After a block they test for the other's, if that condition holds. A test takes 1 us of its block.
overlapping() {
	invent 'for (node = 0; node < 2; node++) {
		line(node, 0, 0, "def path", "", "", "routine=work,path=1")
		for (step = 0; step < 20; step++) {
			at = 6 * step; blocks = node ? 10 : 30; done = 0
			line(node, at, 0, "call MPI_Irecv", "", "a.c:1")
			line(node, at, 0, "post MPI_Irecv", 1 - node " 0 -", "a.c:1", "req=" step + 1)
			for (block = 1; block <= blocks; block++) {
				if (block == 3 && '"${2:-0}"')
					line(node, at + 0.5, 0, "sample work", "", "a.c:9", "period=" blocks * 200000 ",path=1")
				if ('"$1"')
					line(node, at + block / 5 - 0.001, 0.001, "call MPI_Test", "", "a.c:2")
				if (block == 11 && ++done)
					line(node, at + block / 5, 0, "recv MPI_Test", "1 0 8", "a.c:2", "req=" step + 1)
			}
			line(node, at += blocks / 5, 0, "call MPI_Send", "", "a.c:3")
			line(node, at, 0, "send MPI_Send", 1 - node " 0 8", "a.c:3")
			line(node, at, 6 - blocks / 5, "call MPI_Wait", "", "a.c:4")
			if (!done)
				line(node, 6 * step + 6, 0, "recv MPI_Wait", "0 0 8", "a.c:4", "req=" step + 1)
		}
	}'
}

# within PATH KEY LEAST MOST
within() {
	aimsfs cat run "$1" | value "$2" | tee /dev/stderr | awk -v least="$3" -v most="$4" '{ exit !($1 >= least && $1 <= most) }'
}

# Evened, a step takes 4 ms and not 6. Only the first may pass before the tests are seen to be in vain.
tests_in_vain() {
	overlapping 1
	same "$(aimsfs cat run tune/waits | awk '$2 == 0 { count += $4 } END { print count + 0 }')" 1
	within whatif/balance=all/info span 0.080 0.084
}
check 'tests that a thread gives up have work between them, and one that succeeds does not hold that up' tests_in_vain

tests_until_done() {
	overlapping '!done' 1
	shows tune/waits '2 3 5' '1 a.c:4 0.08'
	within whatif/balance=all/info span 0.080 0.081
	shows tune/findings '1 4 9' 'imbalance 0 work'
	aims-diagnose run | grep -E 'It takes (5.9|6).* ms a step there and (1.9|2).* ms on node 1'
}
check 'so do tests that end with their success, if a sample shows the work' tests_until_done

# In 48 steps, the nodes have 8 and 2 blocks of 1 ms, then 3 and 7, with a probe after each. Evened, a step takes 5 ms.
wandering_blocks() {
	invent 'for (node = 0; node < 2; node++) {
		line(node, at = 0, 0, "mark start")
		for (step = 0; step < 48; step++) {
			own = step % 2 ? 3 + 4 * node : 8 - 6 * node
			for (block = 1; block <= own; block++)
				line(node, at + block - 0.001, 0, "call MPI_Iprobe", 1 - node " 9 -", "a.c:2")
			trade(node, at + own, 0, 8 - step % 2 - own, 8, "b.c:2")
			at += 8 - step % 2
		}
	}'
	within whatif/balance=all/info span 0.240 0.241
}
check 'blocks between probes are evened out step by step' wandering_blocks

# The mended run has no wait to speak of, all its work, and no message that comes before it is sent.
mended_run_is_sound() {
	overlapping '!done' 1
	aims-predict balance=all run >mended
	aimsfs cat mended tune/waits | awk 'NR > 1 { sum += $5 } END { print sum; exit sum > 0.001 }'
	same "$(aimsfs cat mended tune/coverage | value backward)" 0
	same "$(aims-predict cpu=1 run | grep -v '^#' | cksum)" "$(aimsfs cat run events | grep -v '^#' | cksum)"
}
check 'a test that is put off leaves a sound run' mended_run_is_sound

# Without either sign, a gap of 0.2 ms may be a sleep that was not recorded.
no_sign_of_work() {
	overlapping '!done'
	same "$(aimsfs cat run tune/waits | awk '$2 == 0 { print $3, $4 }')" 'a.c:2 20'
}
check 'tests that always end in success are a wait, unless something shows work' no_sign_of_work

# In each step of 10 ms, node 0 sends after 5 ms. Node 1 looks 0.1 ms too soon, and then sleeps for 5 ms.
sleeps_too_long() {
	invent 'line(0, 0, 0, "mark start"); line(1, 0, 0, "mark start")
		for (at = 0; at < 500; at += 10) {
			line(0, at + 5, 0, "call MPI_Send", "", "a.c:1"); line(0, at + 5, 0, "send MPI_Send", "1 7 8", "a.c:1")
			line(1, at + 4.9, 0.001, "call MPI_Iprobe", "", "a.c:2")
			line(1, at + 4.901, 4.999, "call usleep", "", "a.c:3")
			line(1, at + 9.9, 0.001, "call MPI_Iprobe", "0 7 -", "a.c:2")
			line(1, at + 9.901, 0, "call MPI_Recv", "", "a.c:4"); line(1, at + 9.901, 0, "recv MPI_Recv", "0 7 8", "a.c:4")
			meet(0, at + 5, at + 10, "MPI_Barrier", "a.c:5"); meet(1, at + 9.95, at + 10, "MPI_Barrier", "a.c:5")
		}'
	shows tune/findings '1 5' 'sleepy-polls a.c:2'
	aimsfs cat run tune/findings | awk 'NR == 2 { exit !($6 > 0.24 && $6 < 0.255) }'
}
check 'a node that sleeps between polls is told to sleep less, and not to poll less' sleeps_too_long

finish
