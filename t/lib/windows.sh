# shellcheck shell=bash
# For trace.aims, where it has gaps. Source it after t/mpi/lib.sh.

# Rows without the sentence that says what they rest on.
sums() {
	rows "$1" | sed '/^#/d'
}

# In each window, a receive has the size of the send that it is paired with, and all but $UNPAIRED are paired.
all_windows_pair_rightly() {
	local window pairs=0
	for window in $(fact windows); do
		aimsfs cat trace.aims "time/$window/events" | awk '$5 == "recv" { print $1, $3, $9 }' | sort >received
		aimsfs cat trace.aims "time/$window/comm/messages" | awk '!/^#/ { print $2, $4, $6 }' | sort >paired
		same "$(comm -13 received paired | sed -n 1,3p)" ""
		[ "$(comm -23 received paired | wc -l)" -le "${UNPAIRED:-150}" ]
		pairs=$((pairs + $(wc -l <paired)))
	done
	[ $pairs -gt 1000 ]
}

# same_sums A B: the two tables have the same rows in any order, but for times that are rounded otherwise.
# In a row of a few nanoseconds, that moves the ratios too.
same_sums() {
	awk 'function key(  i, text) { for (i = 1; i <= NF; i++) if ($i !~ /^[0-9]+\.[0-9]+$/) text = text " " $i; return text }
		/^#/ { next }
		NR == FNR { rows[key(), ++count[key()]] = $0; left++; next }
		{
			left--
			if (split(rows[key(), ++seen[key()]], other) != NF) { print "new:", $0; wrong = 1; next }
			time = 0
			for (i = 1; i <= NF; i++)
				time = $i ~ /^[0-9]+\.[0-9][0-9][0-9]+$/ && $i > time ? $i : time
			for (i = 1; i <= NF; i++)
				if ($i != other[i] && ($i - other[i]) ^ 2 > (2e-6 + 1e-3 * $i + ($i ~ /\...$/) * (0.011 + (time ? 5e-8 / time : 0))) ^ 2) {
					print "column " i " was " other[i] ":", $0
					wrong = 1
				}
		}
		END { if (left) print left, "rows are missing"; exit wrong || left }' "$1" "$2"
}

# Without what is no sum: a rate, the split of waits, which gaps know only by site, growth by steps, and the worst
# node, which rounding decides in a tie. The nodes' own profiles have the times that it is chosen by.
sums_of() {
	aimsfs cat "$1" "$2" | awk -v table="$2" '
		table == "profile" { $11 = "" }
		table == "tally/io" { $6 = "" }
		table == "tally/nodes" { $4 = $5 = $6 = $7 = "" }
		table == "tally/memory" { $5 = $6 = $7 = "" }
		{ print }'
}

# folds_alike SIZE COMMAND...: one run's parts, gathered whole and into SIZE bytes, must have the same sums.
# shellcheck disable=SC2016
folds_alike() {
	local table
	limited aimsfs record --no-source -o whole.aims -- sh -c '"$@" && cp -r "$AIMSFS_FOLDER" parts' job "${@:2}"
	sed -i "s/^options 0 1 0 /options 0 1 $1 /" parts/run
	aimsfs pack -o trace.aims parts
	fact windows | grep -q -e -
	for table in profile $(seq -f nodes/%g/profile 0 $(($(fact nodes) - 1))) tally/{nodes,threads,sites,io,calltree,paths,samples,memory} \
		comm/{matrix,sizes,collectives,windows}; do
		echo "$table"
		same_sums <(sums_of whole.aims "$table") <(sums_of trace.aims "$table")
	done
}
