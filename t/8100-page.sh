#!/bin/bash
# view/index.html in Chromium, from file://. The tests are in t/page/behaviour.js.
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
aimsfs cat small.aims view/index.html >small.html
ring 16 1200 2 probe=1000 mark=777 | aimsfs pack -o large.aims
aimsfs cat large.aims view/index.html >large.html
hostile_names | aims-plot -f index.html >hostile.html
rare_wait 2 | aims-plot -f index.html >rare.html
echo '1 0 0 0 mark alone' | aims-plot -f index.html >one.html
aims-plot -f index.html </dev/null >none.html
mkdir -p live/view
sed 's/"running":false/"running":true/' small.html >live/view/index.html
sed 's/"running":false/"running":true/' rare.html >live/later.html
[ ! -w /dev/fuse ] || mounted large.aims 'a mount'

HOME=$SCRATCH LIMIT=800 limited node "$ROOT/t/page/behaviour.js"
