#!/bin/bash
# Runs each example of aimsfs-cookbook(7), and compares what it prints with the page.
. "$(dirname "$0")/lib/harness.sh"

[ -w /dev/fuse ] || skip_rest 'FUSE is not available'
at_exit fusermount3 -uz "$PWD/t"
mkdir examples
sed -n '/^\.Bd/,/^\.Ed/ { /^\./d; s/\\e/\\/g; p }' "$ROOT/man/aimsfs-cookbook.7" | awk '
	/^\$ / { name = sprintf("examples/%02d", ++count); printf "" >(name ".out") }
	/^[$>] / { print substr($0, 3) >(name ".sh"); next }
	{ print >(name ".out") }'

prints_what_the_page_shows() {
	limited sh -e "$1.sh" >printed 2>&1 || { cat printed && false; }
	diff -w "$1.out" printed
}
for example in examples/*.sh; do
	check "cookbook: $(head -n 1 "$example" | tr -d '#')" prints_what_the_page_shows "${example%.sh}"
done

finish
