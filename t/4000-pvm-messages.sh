#!/bin/bash
# PVM's messages and groups, against each task's own ledger.
. "$(dirname "$0")/pvm/lib.sh"
. "$ROOT/t/mpi/stacks.sh"

all_forms() {
	exact messages all-forms
	same "$(counted | awk '$1 ~ /pk|pack|initsend/ && $3 > 0 { print $1, $2 }' | sort | xargs)" \
		"pvm_initsend 10 pvm_packf 2 pvm_pkbyte 6 pvm_pkdouble 6 pvm_pkshort 6 pvm_unpackf 2"
	same "$(events | awk '$6 == "pvm_probe" && $8 != "-" { print $7, $8 }' | sort | xargs)" "- 98 - 98 0 4 0 4"
}
pvm_check 'every send and receive, encoding and route has one size at both ends, and packing is timed' all_forms

multicast() {
	exact messages multicast
	same "$(calls)" "pvm_exit 4 pvm_initsend 1 pvm_mcast 1 pvm_mytid 4 pvm_nrecv 1 pvm_parent 4 pvm_pkint 1 pvm_precv 9 pvm_psend 6 pvm_spawn 1"
}
pvm_check "a multicast sends once to each other task, and the library's own calls are left out" multicast

contexts() {
	exact messages contexts
	same "$(rows comm/messages | awk '{ sub(/[0-9]+$/, "", $7); print $5, $6, $7 }' | xargs)" "1 8 world 1 4 c1:context 2 4 c1:context"
}
pvm_check 'a context is a communicator, also when inherited or a wildcard' contexts

handled() {
	exact messages handled
	same "$(events | awk '$3 == 1 && $5 ~ /send|recv/ { print $6 }' | xargs)" \
		"pvm_psend pvm_handler pvm_send pvm_handler pvm_send pvm_handler pvm_send pvm_precv"
}
pvm_check 'a message to a handler is received, and what the handler sends is sent' handled
pvm_check 'notices of exits and routes are no messages' exact messages notices

errors() {
	exact messages errors
	same "$(events | awk '$12 ~ /^error=/ { print $5, $6 }' | xargs)" \
		"call pvm_send call pvm_send call pvm_mcast call pvm_barrier call pvm_reduce call pvm_psend"
}
pvm_check 'a failed call moves nothing, and buffers, errno and pvm_errno stay as PVM leaves them' errors

many() {
	build_task messages
	record ./messages many
	same "$(rows comm/matrix) $(rows comm/unmatched)" "0 1 6000 24000 "
	limited aimsfs record --pvm --summary -o summary.aims -- ./messages many
	diff <(counted | awk '{ print $1, $2, $8 }' | sort) <(aimsfs cat summary.aims profile | awk 'NR > 1 { print $1, $2, $8 }' | sort)
}
pvm_check 'a long run loses nothing, and --summary has its totals' many

operations() {
	exact groups operations
	same "$(fact nodes)" 3
	same "$(rows comm/comms | awk '$1 != "world" { print $1, $2, $7 }')" "c1:rows 3 5"
	same "$(events | awk '$6 == "comm" { print $12 }' | cut -d, -f1 | sort | xargs)" "rank=0 rank=1 rank=2"
}
pvm_check 'a group is a communicator with collectives, and its server is no node' operations

# Each lateness is 0.3 s, and each pattern's waiters lose at least a good part of it.
waits() {
	exact groups late
	local root
	root=$(events | awk '$5 == "coll" && $6 == "pvm_scatter" { print $7 }' | sort -u)
	rows tune/waits | awk -v root="$root" '{ time[$1 ($2 == root ? " root" : " other")] += $5 }
		END { for (key in time) if (time[key] > 0.1) print key }' >found
	for pattern in 'early-reduce root' 'late-broadcast other' 'wait-barrier root'; do
		grep -x "$pattern" found
	done
	refute grep -x -e 'early-reduce other' -e 'late-broadcast root' found
	aimsfs ls -lR trace.aims >/dev/null
}
pvm_check 'the wait analysis finds a late member of each collective, and every file can be read' waits

changing() {
	exact groups changing
	same "$(rows comm/comms | awk '$1 != "world" { print $1 }')" 'c1:two\040words'
	same "$(rows tune/waits | awk '$1 == "wait-barrier" && $2 == 0 { sum += $4 } END { print sum }')" 2
	aimsfs ls -lR trace.aims >/dev/null
}
pvm_check 'members come and go' changing

# Node 0 waits 1 s for node 1, and then 2 s for node 2, which has taken its place.
replaced() {
	printf '%s\n' '1 1.1 0' '2 0.1 1' '5 2.1 0' '7 0.1 2' | while read -r time dur node; do
		echo "$time $dur $node 0 call pvm_barrier - - - c1:g - -"
		echo "$time 0 $node 0 coll pvm_barrier - - 0 c1:g - in=0,size=2"
	done | aimsfs pack -o trace.aims
	same "$(rows tune/waits | cut -d' ' -f1,2,4,5)" "wait-barrier 0 2 3.000000000"
}
check "a new member's first barrier is not the group's first" replaced

static_groups() {
	cc -D_GNU_SOURCE -w -o groups "$ROOT/t/pvm/groups.c" -l:libgpvm3.a -lpvm3
	record ./groups operations 2>said
	same "$(cat said)" "aimsfs: libgpvm3 is linked statically, so group operations show only as the calls that they make"
	same "$(fact nodes) $(messages)" "3 2 4 4"
}
pvm_check 'a static libgpvm3 is pointed out, and its traffic is left out' static_groups

ECHO=$ROOT/t/pvm/echo.f
FORTRAN=(gfortran -std=legacy -w -g -O2 -I/usr/include -o echo "$ECHO" -lfpvm3 -lgpvm3 -lpvm3)

fortran_sites() {
	need gfortran
	"${FORTRAN[@]}"
	record ./echo
	diff <(grep -n 'call pvmf' "$ECHO" | sed 's/^/echo.f:/; s/: .*//' | sort) <(events | awk '$5 == "call" { print $11 }' | sort -u)
	same "$(messages)" "3 1 88,1 2 88"
	same "$(paths_of pvm_barrier | sed 's/^main@[^;]*;//')" "echo@echo.f:$(grep -n pvmfbarrier "$ECHO" | cut -d: -f1)"
	strip echo
	record ./echo
	same "$(events | awk '$5 == "call" { print $11 }' | sort -u | wc -l)" "$(grep -c 'call pvmf' "$ECHO")"
}
pvm_check "a Fortran call's site and path are in the user's program, stripped or not" fortran_sites

variables() {
	need gfortran
	xinstrument "${FORTRAN[@]}"
	record ./echo
	same "$(events | awk '$5 ~ /send|recv/ { print $8, $12 }' | sort | uniq -c | xargs)" "6 1 buf=large 1 2 - 1 2 buf=large"
}
pvm_check 'in an instrumented source, a message is named after its largest variable' variables

finish
