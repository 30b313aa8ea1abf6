#!/bin/bash
# time/, only/ and raw/, against values worked out on paper.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tree.sh"

ring 4 100 >ring.events
aimsfs pack -o ring.aims ring.events

# lines TRACE PATH: events, with plain numbers and spaces, and without the empty fields at the end.
lines() {
	aimsfs cat "$1" "$2" | awk 'NR > 1 { $1 += 0; $2 += 0; sub(/( -)+$/, ""); print }'
}

clips_at_both_edges() {
	aimsfs pack -o paper.aims <<-END
		0 0 0 0 def node - - - - - host=a
		0 0 0 0 enter main
		1 0 0 0 enter over
		2 1 0 0 leave over
		3 4 0 0 call MPI_Recv
		7 0 0 0 recv MPI_Recv 1 0 8 world
		8 4 0 0 call MPI_Send
		8 0 0 0 send MPI_Send 1 0 8 world
		20 20 0 0 leave main
		2 1 1 0 call MPI_Send
		2 0 1 0 send MPI_Send 0 0 8 world
	END
	diff - <(lines paper.aims time/5-10/events) <<-END
		5 0 0 0 def cut
		5 0 0 0 def node - - - - - host=a
		5 0 0 0 enter main - - - - - cut=1
		5 2 0 0 call MPI_Recv - - - - - cut=1
		7 0 0 0 recv MPI_Recv 1 0 8 world
		8 2 0 0 call MPI_Send - - - - - cut=1
		8 0 0 0 send MPI_Send 1 0 8 world
		10 5 0 0 leave main - - - - - cut=1
		10 0 0 0 def end
	END
	same "$(aimsfs cat paper.aims time/13-14/profile | column time main | awk '{ print $1 + 0 }')" 1
	same "$(aimsfs ls paper.aims time/5-10/nodes)" 0
}
check 'a window holds the part inside of what crosses its edges' clips_at_both_edges

splits_repeated_calls() {
	echo '0 4 0 0 call MPI_Test - - - - - repeat=400,min=5,max=9,over=6000000000' | aimsfs pack -o polls.aims
	same "$(aimsfs cat polls.aims time/-1/profile | column calls MPI_Test)" 100
	same "$(aimsfs cat polls.aims time/1-/profile | column calls MPI_Test)" 300
}
check 'a line that stands for many calls is shared out' splits_repeated_calls

units_agree() {
	local window
	aimsfs cat ring.aims time/0.00015-0.0004/events >expected
	same "$(grep -c $'\tsend\t' expected)" 100
	for window in 150us-400us 0.15ms-400000ns .00015s-0.4ms 1.5e-4-4e-04 0.00015000000000000001-400us; do
		aimsfs cat ring.aims "time/$window/events" | cmp - expected
	done
	aimsfs cat ring.aims time/150us-/time/-400us/events | cmp - expected
	aimsfs cat ring.aims time/-400us/time/150us-/events | cmp - expected
	aimsfs cat ring.aims time/-/events | grep -v $'\tdef\t' | cmp - ring.events
}
check 'times take units, exponents and open ends' units_agree

only_keeps_numbers() {
	same "$(aimsfs ls ring.aims only/3,0-1,8/nodes | xargs)" '0 1 3'
	same "$(aimsfs ls ring.aims only/2-/nodes | xargs)" '2 3'
	aimsfs cat ring.aims only/1,3/events | grep -v $'\tdef\tcut' | cmp - <(awk 'NR == 1 || $3 % 2' ring.events)
}
check 'only/ keeps the lines and numbers of its nodes' only_keeps_numbers

views_commute() {
	local order
	aimsfs cat ring.aims time/103us-702us/only/1-2/comm/messages time/103us-702us/only/1-2/profile >expected
	for order in only/1-2/time/103us-702us raw/only/0-2/time/103us-702us/only/1- time/103us-702us/raw/only/1,2; do
		aimsfs cat ring.aims "$order/comm/messages" "$order/profile" | cmp - expected
	done
}
check 'views stack in any order' views_commute

edge_is_no_fault() {
	local view
	for view in time/103us-702us only/0-1 time/103us-702us/only/1-2; do
		same "$(aimsfs cat ring.aims "$view/comm/unmatched" | awk 'NR > 1 { print $NF }' | sort -u)" cut
		same "$(aimsfs cat ring.aims "$view/comm/pending" | cut -c 1)" '#'
		same "$(aimsfs cat ring.aims "$view/info" | value complete)" yes
	done
	# Rounds 11 to 69 lie inside. Each message takes 6 us, which it would not if the pairs had slipped.
	same "$(aimsfs cat ring.aims time/103us-702us/comm/messages |
		awk 'NR > 1 && $1 != "-" && $2 != "-" { printf "%.6f\n", $2 - $1 }' | uniq -c | xargs)" '236 0.000006'
}
check 'a message that crosses an edge is no fault, and shifts no pair' edge_is_no_fault

diagnosis_knows_the_edge() {
	local view
	for view in time/100us-703us only/0-1; do
		aimsfs cat ring.aims "$view/tune/diagnosis" >marked
		refute grep comm/unmatched marked
		aimsfs cat ring.aims "$view/events" | grep -v $'\tdef\tcut' | aimsfs cat - tune/diagnosis >unmarked
		grep comm/unmatched unmarked
	done
}
check 'the diagnosis points to the lone messages of a cut trace only if its mark is removed' diagnosis_knows_the_edge

raw_undoes_alignment() {
	aimsfs pack -o clocks.aims <<-END
		0 0 0 0 mark start
		0 0 1 0 def clock - - - - - offset=2000000000,drift=1000000
		0 0 1 0 enter main
		10 20 1 0 call MPI_Recv
		50 50 1 0 leave main
		1 0 2 0 def clock - - - - - offset=-4000000000,drift=0
	END
	diff - <(lines clocks.aims raw/events) <<-END
		0 0 2 0 def clock - - - - - offset=0,drift=0
		3 0 0 0 mark start
		5 0 1 0 def clock - - - - - offset=0,drift=0
		5 0 1 0 enter main
		15.01 20.02 1 0 call MPI_Recv
		55.05 50.05 1 0 leave main
	END
	same "$(aimsfs cat clocks.aims raw/info | value clocks-shift)" 3.000000000
	cmp <(aimsfs cat clocks.aims raw/events) <(aimsfs cat clocks.aims raw/raw/events)
	echo '1 0 0 0 def clock - - - - - offset=0,drift=-2000000000' >backwards.events
	must_fail 1 'clock of node 0 runs backwards' aimsfs cat backwards.events raw/events
}
check 'raw/ gives the times of each host' raw_undoes_alignment

refuses_nonsense() {
	local argument
	for argument in 2 a-b 1-2-3 --1 1d-2d last- last-0 last-1-2 0x1-2 1,5-2 inf- 1-nan '1 -2' .-1; do
		must_fail 1 'a window is A-B' aimsfs cat ring.aims "time/$argument/info"
	done
	for argument in 2-2 3-2 150-200ms 1e99-; do
		must_fail 1 'must start before it ends' aimsfs cat ring.aims "time/$argument/info"
	done
	for argument in a -1 '1,' 1,,2 1.5 1-2-3; do
		must_fail 1 'a list of nodes is' aimsfs cat ring.aims "only/$argument/info"
	done
	must_fail 1 'runs backwards' aimsfs cat ring.aims only/3-1/info
	must_fail 1 'less than 16777216' aimsfs cat ring.aims only/0-99999999999999999999/info
	must_fail 1 'none of these nodes' aimsfs cat ring.aims only/4-9/info
}
check 'a path that makes no sense gets the reason' refuses_nonsense

depth_is_limited() {
	local deep
	deep=$(printf 'raw/only/0-3/%.0s' {1..8})
	same "$(aimsfs cat ring.aims "${deep}info" | value nodes)" 4
	must_fail 1 'no more than 16 deep' aimsfs cat ring.aims "${deep}time/0-1/info"
	must_fail 1 'no more than 16 deep' aimsfs cat ring.aims "$(printf 'raw/%.0s' {1..5000})info"
	must_fail 1 '255 between slashes' aimsfs cat ring.aims "only/$(printf '0,%.0s' {1..200})0/info"
}
check 'views stack 16 deep, and no deeper' depth_is_limited

every_file_works_in_a_view() {
	local view
	for view in time/103us-702us only/2 time/5-6; do
		aimsfs ls -lR ring.aims "$view" >listing
		grep -q ' profile$' listing
	done
}
check 'every file can be made in a window, on one node, and outside the run' every_file_works_in_a_view

cuts_a_trace() {
	aimsfs cat ring.aims time/103us-702us/convert/trace.aims >small.aims
	aimsfs check small.aims
	aimsfs cat ring.aims time/103us-702us/events | cmp - <(aimsfs cat small.aims events)
	same "$(aimsfs cat small.aims info | value window)" 103us-702us
}
check 'convert/trace.aims in a window is a trace to send' cuts_a_trace

finish
