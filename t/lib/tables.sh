# shellcheck shell=bash
# What the tests of tables share.

# rows COMMAND...: it prints the header and rows on standard input, whatever the padding and the zeros after a point.
rows() {
	"$@" </dev/null >got
	sed -E 's/[ \t]+/ /g; s/(\.[0-9]*[1-9])0+\b/\1/g; s/\.0+\b//g' got >plain
	diff -u <(sed -E 's/^[ \t]+//; s/[ \t]+/ /g') plain
}

# column NAME FILE: that column of a table, on one line.
column() {
	awk -v name="$1" 'NR == 1 { sub(/^#/, ""); for (i = 1; i <= NF; i++) at[$i] = i; next }
		{ printf "%s%s", (NR > 2 ? " " : ""), $at[name] }' "$2"
}

# spoil FILE OFFSET: changes one byte.
spoil() {
	dd if="$1" bs=1 skip="$2" count=1 status=none | tr '\000-\377' '\001-\377\000' |
		dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# capped KIB COMMAND...: under a limit on memory and descriptors. Sanitizers and qemu need more address space.
capped() (
	grep -qsE 'fsanitize|emulated' "$BUILD/flags" || ulimit -v "$1"
	ulimit -n 64
	shift
	limited "$@"
)

# peak COMMAND...: prints its largest resident size in KiB, and leaves its output in ./output.
peak() {
	limited /usr/bin/time -o peak -f %M "$@" >output || return
	cat peak
}

# grows_less KIB SHORT LONG WHAT: the peak of a long run is not so much above that of a short one.
grows_less() {
	echo "$4: $2 KiB, then $3 KiB"
	grep -qsE 'fsanitize|emulated' "$BUILD/flags" || [ $(($3 - $2)) -lt "$1" ]
}
