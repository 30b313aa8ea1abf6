#!/bin/bash
# Badly nested `enter` and `leave` lines mean the same in every file.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tables.sh"

# sums KEY COLUMN...: the table on standard input, added up by a column. Rows of zeros are left out.
sums() {
	awk -v wanted="$*" 'BEGIN { count = split(wanted, names) }
		/^#/ { sub(/^#/, ""); for (i = 1; i <= NF; i++) at[$i] = i; next }
		{ keys[$at[names[1]]]; for (i = 2; i <= count; i++) sum[$at[names[1]], i] += $at[names[i]] }
		END { for (key in keys) { row = ""; for (i = 2; i <= count; i++) row = row sprintf(" %.0f", sum[key, i])
			if (row !~ /^( 0)*$/) print key row } }' | sort
}

cat >bad <<'END'
0 0 0 0 enter A
1 0 0 0 enter B
3 0 0 0 leave A
4 0 0 0 enter C
6 1 0 0 leave stray
7 99 0 0 leave C
8 0 0 0 enter never-left
1 0 0 1 enter on-thread
6 0 0 1 mark last-of-thread
12 0 0 2 mark last-of-node
END

by_hand() {
	printf '%s\n' 'A 1 3 1' 'B 1 2 2' 'C 1 3 2' 'never-left 1 4 4' 'on-thread 1 5 5' 'stray 1 1 1' >expected
	aimsfs cat bad profile | sums name calls time self | diff expected -
	aimsfs cat bad tally/sites | sums name calls time self | diff expected -
	aimsfs cat bad tally/calltree | sums name calls inclusive exclusive | diff expected -
	aimsfs cat bad time/2-5/profile | sums name time | diff <(printf '%s\n' 'A 1' 'B 1' 'C 1' 'on-thread 3') -
	aimsfs cat bad time/9-11/tally/calltree | sums name inclusive | diff <(echo never-left 2) -
	same "$(aimsfs cat bad info | value nesting)" uneven
}
check 'a skipped leave, a stray one, a wrong duration and regions never left' by_hand

# tangle LINES STRAYS: whole seconds of lines at random. `expected` gets each name's calls, self time and summed visits.
tangle() {
	awk -v lines="$1" -v strays="$2" '
	function visit(name, time, inner) { calls[name]++; self[name] += time > inner ? time - inner : 0; whole[name] += time }
	function end_region() { visit(open[depth], now - since[depth], inside[depth]); depth--; inside[depth] += now - since[depth + 1] }
	BEGIN { srand(7); print 0, 0, 0, 0, "mark"
		while (lines--) {
			now += 1 + int(rand() * 3); name = "r" int(rand() * 9); dice = rand()
			for (at = depth; at && open[at] != name; at--) continue
			if (dice < 0.55) { print now, 0, 0, 0, "enter", name; open[++depth] = name; since[depth] = now; inside[depth] = 0 }
			else if (dice < 0.7) { print now, 1, 0, 0, "call f"; visit("f", 1, 0); inside[depth]++; now++ }
			else if (at) { print now, 0, 0, 0, "leave", name; while (depth >= at) end_region() }
			else if (strays) { print now, 1, 0, 0, "leave", name; visit(name, 1, 0); inside[depth]++ }
		}
		print ++now, 0, 0, 0, "mark"
		while (depth) end_region()
		for (name in calls) print name, calls[name], self[name], whole[name] | "sort >expected"
	}' | aimsfs pack -o - >tangle.aims
}

# expect FIELDS: standard input is these fields of `expected`.
expect() {
	diff <(cut -d ' ' -f "$1" expected) -
}

# So many lines make several chunks, and stored totals.
tables_agree() {
	tangle 100000 1
	aimsfs cat tangle.aims profile | sums name calls self | expect 1-3
	aimsfs cat tangle.aims tally/sites | sums name calls self | expect 1-3
	aimsfs cat tangle.aims tally/calltree | sums name calls exclusive inclusive | expect 1-4
	aimsfs cat tangle.aims whatif/cpu=1/profile | sums name calls self | expect 1-3
}
check 'stored totals, sites, the call tree and a prediction agree on a tangle' tables_agree

others_agree() {
	need jq
	tangle 120000 0
	local window
	for window in 0-70001 70001-150002 150002-; do aimsfs cat tangle.aims "time/$window/profile"; done |
		sums name self | expect 1,3
	aimsfs cat tangle.aims tune/critpath | awk '$2 != "-"' | sums name time | expect 1,3
	aimsfs cat tangle.aims convert/chrome.json |
		jq -r '"#name calls time", (.traceEvents[] | select(.ph == "X") | "\(.name) 1 \(.dur / 1e6)")' |
		sums name calls time | expect 1,2,4
}
check 'windows, the critical path and an export agree on a tangle' others_agree

overlapping_calls() {
	printf '%s\n' '0 4 0 0 call first' '3 2 0 0 call second' '6 2 0 0 call third' '7 0 0 0 enter outlasting' \
		'12 0 0 0 leave outlasting' '13 5 0 0 call third' >overlap
	printf '%s\n' 'first 4 4' 'outlasting 5 5' 'second 2 2' 'third 7 5' >expected
	aimsfs cat overlap profile | sums name time self | diff expected -
	aimsfs cat overlap tally/calltree | sums name inclusive exclusive | diff expected -
}
check 'calls that overlap, and a region that outlasts its call' overlapping_calls

deep_jump() {
	awk 'BEGIN { print 0, 0, 0, 0, "enter main"; while (++i < 300000) print 1, 0, 0, 0, "enter deep"
		while (i--) print 1, 0, 0, 0, "leave stray"; print 2, 2, 0, 0, "leave main"; print 9, 0, 0, 0, "mark" }' >deep
	limited aims-tally deep | sums name calls time | diff <(printf '%s\n' 'deep 299999 1' 'main 1 2' 'stray 300000 0') -
}
check 'a leave finds its enter at any depth' deep_jump

finish
