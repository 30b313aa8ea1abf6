# shellcheck shell=bash
# For tests that read a job while it runs. Source it after lib.sh.
. "$ROOT/t/lib/tree.sh"

# launch OUTPUT COMMAND...: starts a command that records into OUTPUT, in a session of its own, which is $job.
launch() {
	setsid timeout -k 5 120 "${@:2}" >printed 2>said &
	job=$!
	at_exit end_session "$job"
	eventually test -L "$1.parts/local"
}

# end_session ID: kill -9 of all its processes.
end_session() {
	ps -o pid= -s "$1" | xargs -r kill -KILL
}

# has PATTERN COMMAND...: some line of its output matches.
has() {
	[ "$("${@:2}" | matching -cE -e "$1")" != 0 ]
}

# calls NAME: their number in the profile on standard input.
calls() {
	awk -v name="$1" '$1 == name { count = $2 } END { print count + 0 }'
}

# The lines on standard input, thread after thread, without what differs from run to run.
steady() {
	awk -F '\t' '$5 ~ /^(call|send|recv|coll)$/ && $6 ~ /^MPI_/ && $12 !~ /unfinished/ { print $3, $4, $5, $6, $7, $8, $9, $10, $11 }' |
		sort -s -n -k 1,1
}

# is_prefix SNAPSHOT: on each node its finished calls, and its messages, are the first of those in trace.aims.
is_prefix() {
	local kind
	for kind in call send recv; do
		awk -v kind=$kind '$3 != kind { next }
			NR == FNR { final[$1, ++count[$1]] = $0; next }
			final[$1, ++seen[$1]] != $0 { print "not in the finished trace:", $0; exit 1 }' \
			<(all_events | steady) <(aimsfs cat "$1" events | steady)
	done
}

# no_receive_is_alone SNAPSHOT
no_receive_is_alone() {
	same "$(aimsfs cat "$1" comm/unmatched | awk '$2 == "recv"')" ""
}

# has_each_event_once FILE: as trace.aims has them, but for times, and for the numbers of paths.
has_each_event_once() {
	diff <(all_events | timeless) <(timeless <"$1")
	aimsfs pack -o followed.aims "$1"
	diff <(aimsfs cat trace.aims tally/paths | counted_paths) <(aimsfs cat followed.aims tally/paths | counted_paths)
}

timeless() {
	awk -F '\t' '!/^#/ && !($5 == "def" && $6 == "path") { print $3, $4, $5, $6, $7, $8, $9, $10, $11 }' | sort -s -n -k 1,1 -k 2,2
}

counted_paths() {
	awk '{ $1 = ""; print }' | sort
}
