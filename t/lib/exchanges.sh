# shellcheck shell=bash
# Invents runs of many steps, whose results can still be worked out on paper. It leaves them in the file `run`.

# invent PROGRAM: awk with `line(node, time, dur, kind and name, peer tag and bytes, site, attrs)`, in milliseconds.
invent() {
	awk 'function line(node, time, dur, what, numbers, site, attrs) {
			printf "%.6f %.6f %d 0 %s %s world %s %s\n", time / 1e3, dur / 1e3, node, what, numbers ? numbers : "- - -",
				site ? site : "-", attrs ? attrs : "-"
		}
		function meet(node, from, until, name, site) {
			line(node, from, until - from, "call " name, "", site)
			line(node, from, 0, "coll " name, "- - 8", site)
		}
		function trade(node, at, sending, receiving, bytes, site) {
			line(node, at, sending, "call MPI_Send", "", site "1")
			line(node, at, 0, "send MPI_Send", 1 - node " 0 " bytes, site "1")
			line(node, at + sending, receiving, "call MPI_Recv", "", site "2")
			line(node, at + sending + receiving, 0, "recv MPI_Recv", 1 - node " 0 " bytes, site "2")
		}
		BEGIN { '"$1"' }' | sort -s -g -k 1,1 >run
}
