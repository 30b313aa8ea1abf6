#!/bin/bash
# What a release has promised. t/released/ may grow, but nothing in it may change or go: see CONTRIBUTING.md.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tree.sh"

RELEASED=$ROOT/t/released

# as_released EXPECTED: the text on standard input has its lines and cells; it may have new columns at the right.
as_released() {
	awk -v cells="$(head -n 1 "$1" | wc -w)" '{ NF = cells } 1' | diff <(awk '{ $1 = $1 } 1' "$1") -
}

opens() {
	aimsfs check "$1.aims"
	aimsfs cat "$1.aims" events | as_released "$1.events"
	aimsfs cat "$1.aims" profile | sed '/^# /d' | as_released "$1.profile"
}
for sample in "$RELEASED"/*/*.events; do
	sample=${sample%.events}
	check "the trace ${sample#"$RELEASED/"} opens whole" opens "$sample"
done

keeps_its_ending_and_source() {
	same "$(aimsfs cat "$RELEASED/1/killed.aims" info | value complete)" no
	same "$(aimsfs cat "$RELEASED/1/killed.aims" comm/pending | column name 0)" MPI_Recv
	aimsfs cat "$RELEASED/1/regions.aims" tally/source/api.c | grep -q 'aims_mark("done");'
}
check 'and keeps its facts and its source text' keeps_its_ending_and_source

# It is long enough to have several chunks a thread, and stored totals.
has_totals() {
	aimsfs check "$1"
	ring 2 6000 >ring.events
	aimsfs cat "$1" events | as_released ring.events
	aimsfs cat "$1" profile >table
	same "$(column calls MPI_Send <table) $(column time MPI_Recv <table) $(column self step <table)" \
		'12000 0.036000000 0.036000000'
}
for sample in "$RELEASED"/*/ring.aims; do
	check "the trace ${sample#"$RELEASED/"} opens whole, with its totals" has_totals "$sample"
done

# Their program is inside them. Each step of a rank writes 50 lines of 5 bytes, and each halo is a message of 64 bytes.
keeps_what_format_2_added() {
	aimsfs cat "$RELEASED/2/hybrid.aims" tally/source/hybrid.c | grep -q 'pragma omp critical'
	same "$(aimsfs cat "$RELEASED/2/hybrid.aims" tally/io | awk '/zero.dat/ && / write /' | grep -cw 750)" 1
	same "$(aimsfs cat "$RELEASED/2/hybrid.aims" tally/threads | grep -vc '^#')" 4
	aimsfs cat "$RELEASED/2/hybrid.aims" tally/paths | grep -q 'main.*step.*halo'
	same "$(aimsfs cat "$RELEASED/2/gaps.aims" info | value bytes)" $((2 * 20001 * 64))
	aimsfs cat "$RELEASED/2/killed.aims" now | grep -q MPI_Waitall
}
check 'a trace of format 2 keeps its paths, threads, files and gaps' keeps_what_format_2_added

# Each of the next prints what is public, a thing a line.

# entries TRACE... <LISTING: a table comes with its columns.
entries() {
	local type path
	while read -r type _ path; do
		if [ "$type" = table ]; then
			echo "table $path $(aimsfs cat "$@" "$path.csv" | awk 'NR == 1 { gsub(/,/, " "); sub(/\r/, ""); print }')"
		else
			echo "$type $path"
		fi
	done
}

paths() {
	local nodes
	aimsfs ls -lR a.aims | grep -vE '^#| (raw|corrected|nodes/[1-9].*|tune/tree/[^/]*|tally/source|convert/otf2/traces)/' |
		grep -vE '^folder.* (nodes/[1-9]|tune/tree/)' | entries a.aims
	for nodes in 2 3 4 6 8; do ring "$nodes" 3 | aimsfs pack -o "$nodes.aims"; done
	{
		aimsfs ls -lR a.aims b.aims | grep -vE '^#| (a|b|diff/b|models)(/|$)' | entries a.aims b.aims
		printf 'table - %s\n' models predict/16 | entries [2-8].aims
	} | sed 's/^/several /'
}

keys() {
	local path
	for path in info nodes/0/info tune/efficiency; do
		aimsfs cat a.aims "$path" | awk -v path="$path" '!/^#/ { print "key", path, $1 }'
	done
	for path in {raw,corrected,time/0-1,only/0,whatif/cpu=2}/info; do
		awk -v path="$path" 'NR == FNR { known[$1] } !($1 in known) { print "key", path, $1 }' \
			<(aimsfs cat a.aims info) <(aimsfs cat a.aims "$path")
	done
}

options() {
	local command
	for command in $(ls "$BUILD/bin") $(aimsfs --help | awk '/^  [a-z]/ { print "aimsfs:" $1 }'); do
		# shellcheck disable=SC2086 # the words of a command
		${command/:/ } --help | awk -v command="${command/:/ }" '
			NR == 1 { print "command", command }
			/^ +-/ { for (i = 1; $i ~ /^-/; i++) print "option", command, $i }
			/^NAME is one of/ { for (i = 5; i <= NF; i++) print "format", command, $i }' | sed 's/[,.]$//'
	done
}

library() {
	nm -g --defined-only "$BUILD/lib/libaims-probes.a" | awk '$3 ~ /^aims_/ && $3 !~ /__$/ { print "symbol", $3 }'
	awk '$1 == "#define" && $2 ~ /^AIMS_PROBE_/ { print "constant", $2, $3 }' "$BUILD/include/aims.h"
}

is_public() {
	refute grep -q 'HAVE_[A-Z0-9]*=0' "$BUILD/flags" || skip 'this build has left a feature out'
	cp "$RELEASED/1/mpi.aims" a.aims
	cp "$RELEASED/1/killed.aims" b.aims
	{ paths && keys && options && library; } | sort -u | diff "$RELEASED/public" -
}
check 'the paths, columns, keys, options and symbols are those of t/released/public' is_public

documents_attributes() {
	local key
	grep -oP '^\tX\(\w+, "\K[^"]+' "$ROOT/monitor/trace/event/attributes.h" >keys
	[ "$(wc -l <keys)" -gt 40 ]
	while read -r key; do
		grep -qE "[ ,]$key=" "$ROOT/man/aims-events.5" || echo "$key"
	done <keys >missing
	same "$(xargs <missing)" ''
}
check 'the manual has each attribute' documents_attributes

finish
