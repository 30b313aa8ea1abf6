#!/bin/bash
# The pages in Chromium, or in $PAGE_BROWSER, from file://. The tests are in t/page/, and its thorough.sh has larger runs.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/page/lib.sh"

if [ -n "$(browser_lack)" ]; then
	skip_rest "$(browser_lack | head -n 1)"
	check 'the page works in a browser' false
	finish
fi

set -e
ring 4 10 2 probe=1000 | "$BUILD/t/page/attach" small.aims source/ring.c 'int main(void)
{
	for (;;) {
		work();
		MPI_Bsend(&right);
		MPI_Recv(&left); /* </script> */
		MPI_Allreduce(&sum);
	}
}'
ring 16 1200 2 probe=1000 mark=777 | aimsfs pack -o large.aims
ring 512 30 300 | aimsfs pack -o wide.aims
mixed mixed.aims 4 30 threaded=2
mixed even.aims 4 30 threaded=2 even=1
mixed stuck.aims 4 30 killed=1
mixed killed.aims 24 300 threaded=2 killed=1
many_names | aimsfs pack -o names.aims
many_files | aims-plot -f index.html >files.html
two_methods | aims-plot -f index.html >methods.html
aimsfs cat "$ROOT/t/manual/slow.aims" view/index.html >flame.html
sed 's/"cause":"imbalance"/"cause":"shared-core"/; s/"site":"[^"]*","hottest"/"site":"","hottest"/' flame.html >siteless.html
aimsfs cat "$ROOT/t/manual/big.aims" view/index.html >hung.html
plain_imbalance | "$BUILD/t/page/attach" plain.aims source/a.c $'MPI_Barrier();\nwork();\nMPI_Barrier();'
two_windows | aimsfs pack -o gaps.aims
page_of small wide mixed stuck killed names plain gaps
aimsfs cat mixed.aims even.aims diff/mixed/even/index.html >diff.html
hostile_names | aimsfs pack -o hostile.aims
aims-plot -f index.html hostile.aims >hostile.html
aimsfs cat hostile.aims small.aims diff/hostile/small/index.html >hostile-diff.html
rare_wait 2 | aims-plot -f index.html >rare.html
echo '1 0 0 0 mark alone' | aims-plot -f index.html >one.html
aims-plot -f index.html </dev/null >none.html
mkdir -p live/view
sed 's/"running":false/"running":true/' small.html >live/view/index.html
sed 's/"running":false/"running":true/' rare.html >live/later.html
[ ! -w /dev/fuse ] || mounted large.aims 'a mount'

EXACT='wide:50 killed:50 mixed:20' in_browser answer timeline summary exact live
