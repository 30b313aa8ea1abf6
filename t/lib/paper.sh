# shellcheck shell=bash
# Writes event lines by hand, for runs whose results can be worked out on paper. Times are seconds.
# SITE, THREAD and COMM may be set for one call.

line() { # TIME DUR NODE KIND NAME [PEER TAG BYTES ATTRS]
	echo "$1 $2 $3 ${THREAD:-0} $4 $5 ${6:--} ${7:--} ${8:--} ${COMM:-world} ${SITE:-a.c:1} ${9:--}"
}

minus() {
	awk "BEGIN { printf \"%.9f\", $1 - $2 }"
}

call() { # NODE FROM UNTIL NAME [ATTRS PEER TAG]
	line "$2" "$(minus "$3" "$2")" "$1" call "$4" "${6:--}" "${7:--}" - "${5:--}"
}

send() { # NODE FROM UNTIL PEER [BYTES TAG NAME ATTRS]
	call "$1" "$2" "$3" "${7:-MPI_Send}"
	line "$2" 0 "$1" send "${7:-MPI_Send}" "$4" "${6:-0}" "${5:-8}" "${8:--}"
}

recv() { # NODE FROM UNTIL PEER [BYTES TAG NAME ATTRS]
	call "$1" "$2" "$3" "${7:-MPI_Recv}"
	line "$3" 0 "$1" recv "${7:-MPI_Recv}" "$4" "${6:-0}" "${5:-8}" "${8:--}"
}

irecv() { # NODE TIME PEER REQUEST
	call "$1" "$2" "$2" MPI_Irecv
	line "$2" 0 "$1" post MPI_Irecv "$3" 0 - "req=$4"
}

coll() { # NODE FROM UNTIL NAME [ROOT BYTES ATTRS]
	call "$1" "$2" "$3" "$4"
	line "$2" 0 "$1" coll "$4" "${5:--}" - "${6:-8}" "${7:--}"
}

region() { # NODE FROM UNTIL NAME
	SITE=$4.c:1 line "$2" 0 "$1" enter "$4"
	SITE=$4.c:1 line "$3" "$(minus "$3" "$2")" "$1" leave "$4"
}

# alive TIME NODE...: makes the nodes live then.
alive() {
	local time=$1 node
	shift
	for node; do
		line "$time" 0 "$node" mark alive
	done
}

# columns N...: those columns of the table on standard input, numbers in short, rows joined by "; ".
columns() {
	awk -v wanted="$*" 'BEGIN { count = split(wanted, column) } !/^#/ {
		for (i = 1; i <= count; i++) {
			cell = $column[i]
			if (cell ~ /^[0-9]+\.[0-9]+$/)
				sub(/\.?0*$/, "", cell)
			printf "%s%s", (i > 1 ? " " : rows++ ? "; " : ""), cell
		}
	} END { print "" }'
}

# shows PATH COLUMNS EXPECTED: of the lines in the file `run`.
shows() {
	aimsfs cat run "$1" >shown
	# shellcheck disable=SC2086 # several columns
	same "$(columns $2 <shown)" "$3"
}

# holds PATH KEY EXPECTED
holds() {
	aimsfs cat run "$1" >shown
	same "$1 $2 $(value "$2" <shown | columns 1)" "$1 $2 $3"
}
