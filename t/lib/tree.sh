# shellcheck shell=bash
# What the tests of the tree and its mount share. Source it after lib.sh.

# ring NODES ROUNDS: event lines. In each round of 10 us, within the region `step`, a node spends 2 us in sending the
# round's number of bytes to the next node, and 3 us in receiving.
ring() {
	awk -v nodes="$1" -v rounds="$2" '
		function line(us, dur, rest) { printf "%.9f\t%.9f\t%d\t0\t%s\n", round / 1e5 + us / 1e6, dur / 1e6, node, rest }
		function all(us, dur, kind, name, step, site) {
			for (node = 0; node < nodes; node++) {
				ends = step ? (node + step) % nodes "\t7\t" round "\tworld" : "-\t-\t-\t-"
				if (kind == "send")
					line(us, dur, "call\t" name "\t-\t-\t-\tworld\t" site "\t-")
				line(us, kind == "send" ? 0 : dur, kind "\t" name "\t" ends "\t" site "\t-")
			}
		}
		BEGIN {
			print "#time\tdur\tnode\tthread\tkind\tname\tpeer\ttag\tbytes\tcomm\tsite\tattrs"
			for (round = 0; round < rounds; round++) {
				all(0, 0, "enter", "step", 0, "ring.c:10")
				all(1, 2, "send", "MPI_Send", 1, "ring.c:11")
				all(4, 3, "call", "MPI_Recv", 0, "ring.c:12")
				all(7, 0, "recv", "MPI_Recv", nodes - 1, "ring.c:12")
				all(8, 8, "leave", "step", 0, "ring.c:10")
			}
		}'
}

# vast FILE: a small trace of 2,500,000 equal lines of 60,046 bytes. Its events.json takes minutes to make.
vast() {
	local name copies=()
	name=$(head -c 60000 /dev/zero | tr '\0' n)
	for _ in {1..10}; do echo "0 0 0 0 mark $name"; done | aimsfs pack -o "$1.0"
	for _ in {1..500}; do copies+=("$1.0"); done
	aimsfs pack -o "$1.1" "${copies[@]}"
	aimsfs pack -o "$1" "${copies[@]/%.0/.1}"
}

# flip FILE OFFSET: changes one byte in place.
flip() {
	local byte
	byte=$(od -An -tu1 -j "$2" -N 1 "$1")
	printf '%b' "\\0$(printf %o $((byte ^ 0x55)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# eventually COMMAND...: tries until it succeeds, for about a minute.
eventually() {
	for _ in {1..1200}; do
		"$@" && return
		sleep 0.05
	done
	echo "never true: $*" >&2
	return 1
}

is_mounted() {
	grep -qF " $(printf %s "$PWD/$1" | sed 's/ /\\040/g') fuse.aimsfs " /proc/mounts
}

is_unmounted() {
	! is_mounted "$1"
}

# served TRACE... DIR: like `mounted`, and leaves the server's process id in $server.
served() {
	local folder=${*: -1}
	[ -w /dev/fuse ] || skip "FUSE is not available"
	mkdir -p "$folder"
	at_exit fusermount3 -uz "$PWD/$folder"
	aimsfs mount -f "$@" &
	# shellcheck disable=SC2034 # for the caller
	server=$!
	eventually is_mounted "$folder"
}

# column NAME KEY: in the table on standard input, that column of the row whose first cell is KEY.
column() {
	awk -v name="$1" -v key="$2" 'NR == 1 { sub(/^#/, ""); for (i = 1; i <= NF; i++) if ($i == name) at = i; next }
		$1 == key { print $at }'
}
