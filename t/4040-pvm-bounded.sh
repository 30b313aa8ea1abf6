#!/bin/bash
# Tasks that the daemon starts keep to the limit too.
. "$(dirname "$0")/pvm/lib.sh"
. "$ROOT/t/lib/windows.sh"

bounded() {
	build_task marathon
	limited aimsfs record --pvm --max-size 1M -- ./marathon lead 2>said
	grep -q 'has reached --max-size' said
	same "$(sums comm/matrix | cut -d ' ' -f 3-)" "$(cat ledger.*)"
	same "$(calls | grep -oE 'pvm_(psend|recv) [0-9]+' | xargs)" "pvm_psend 120000 pvm_recv 120000"
	same "$(fact complete)" yes
	# A whole burst may be in flight at an edge.
	UNPAIRED=1000 all_windows_pair_rightly
}
pvm_check 'under --max-size, totals are exact and windows pair rightly' bounded

finish
