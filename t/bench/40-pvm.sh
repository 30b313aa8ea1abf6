#!/bin/bash
# The time that recording adds to a PVM call, with encoding and writing: the task's own CPU time, the best of seven.
. "$(dirname "$0")/../pvm/lib.sh"
set -e
if ! (need_pvm); then exit 0; fi
cc -O2 -g -o self "$ROOT/t/bench/self-pvm.c" -lpvm3
start_daemon

# added WHAT MODE ROUNDS
added() {
	for _ in 1 2 3 4 5 6 7; do
		limited ./self "$2" "$3" >>"$2.plain"
		rm -f trace.aims
		limited aimsfs record -- ./self "$2" "$3" >>"$2.ours"
	done
	awk -v what="$1" -v plain="$(sort -n "$2.plain" | head -n 1)" -v ours="$(sort -n "$2.ours" | head -n 1)" \
		'BEGIN { printf "%-58s %.0f ns, to the %.0f ns that it takes\n", what, ours - plain, plain }'
}

added "added to pvm_initsend or pvm_pkint" pack 1000000
added "added to pvm_send or pvm_recv, through the daemon" send 20000
