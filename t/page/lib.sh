# shellcheck shell=bash
# Invented runs for the tests of pictures. Source t/lib/harness.sh first.

# ring NODES STEPS SLOW [NAME=VALUE...]: see ring.awk.
ring() {
	local setting settings=()
	for setting in "nodes=$1" "steps=$2" "slow=$3" "${@:4}"; do
		settings+=(-v "$setting")
	done
	awk "${settings[@]}" -f "$ROOT/t/page/ring.awk"
}

# Names that would be markup, script or broken UTF-8 if they were not kept as text.
hostile_names() {
	local name='</script><img/src=x/onerror=alert(1)>&amp;"]]><!--\377\001\357\277\277'
	cat <<-EOF
		0 0 0 0 def node - - - - - program=<b>program
		0 0 0 0 enter $name - - - - $name:1
		1 1 0 0 leave $name - - - - $name:1
		1 0.1 0 0 call MPI_Send - - - $name $name:2
		1 0 0 0 send MPI_Send 1 0 8 $name $name:2
		0 1.2 1 0 call MPI_Recv - - - $name $name:3
		1.2 0 1 0 recv MPI_Recv 0 0 8 $name $name:3
		1.2 0 1 0 sample $name - - - - - stack=main;<i>&,period=1000
	EOF
}

# One wait of 1 ms in a run of 100 s, on node 1 of NODES, among waits of 1 us each 0.1 s.
rare_wait() {
	awk -v nodes="$1" 'BEGIN {
		for (node = 0; node < nodes; node++)
			print 0, 0, node, 0, "mark start"
		for (i = 1; i < 1000; i++) {
			wait = i == 500 ? 0.001 : 0.000001
			printf "%.6f 0 0 0 call MPI_Send - - - world a.c:1\n", i / 10
			printf "%.6f 0 0 0 send MPI_Send 1 0 8 world a.c:1\n", i / 10
			printf "%.6f %.6f 1 0 call MPI_Recv - - - world a.c:2\n", i / 10 - wait, wait
			printf "%.6f 0 1 0 recv MPI_Recv 0 0 8 world a.c:2\n", i / 10
		}
		for (node = 0; node < nodes; node++)
			print 100, 0, node, 0, "mark end"
	}'
}

# Why the page cannot be tried in a browser here, if so.
browser_lack() {
	command -v chromium >/dev/null || echo "chromium is not installed"
	[ -d "$ROOT/t/page/node_modules/playwright-core" ] || echo "playwright-core is not installed; make test brings it"
}
