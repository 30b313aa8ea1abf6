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

# Forty regions, and a pause of the monitor.
many_names() {
	awk 'BEGIN { for (i = 1; i <= 40; i++) print i, 0, 0, 0, "enter r" i "\n" i + i / 50, i / 50, 0, 0, "leave r" i
		print 41, 1, 0, 0, "flush flush" }'
}

two_methods() {
	cat <<-EOF
		0 0 0 0 enter md::lists::HalfNeighbourListWithGhosts::build
		2 2 0 0 leave md::lists::HalfNeighbourListWithGhosts::build
		2 0 0 0 enter md::Pair::add
		3 1 0 0 leave md::Pair::add
	EOF
}

# The later a file is written, the longer that takes.
many_files() {
	awk 'BEGIN { for (i = 0; i < 3000; i++)
		print i, i / 4000, 0, 0, "call write - - - - - file=f" i "\n" i, 0, 0, 0, "io write - - 8 - - op=write,file=f" i }'
}

# Between two barriers node 1 computes for 9 ms and node 0 for 1, with no region or sample to tell where.
plain_imbalance() {
	awk 'BEGIN { for (step = 0; step < 20; step++) for (node = 0; node < 2; node++) {
		barrier(step / 100, 0.0005, 1); barrier(step / 100 + (node ? 0.0095 : 0.0015), node ? 0.0005 : 0.0085, 3) } }
		function barrier(time, dur, line) {
			printf "%.6f %.6f %d 0 call MPI_Barrier - - - world a.c:%d\n", time, dur, node, line
			printf "%.6f 0 %d 0 coll MPI_Barrier - - 0 world a.c:%d\n", time, node, line }'
}

# A call of 1 s in each of two windows, and ten of them in the gap between.
two_windows() {
	cat <<-EOF
		0 1 0 0 call MPI_Pack - - - - a.c:1
		2 0 0 0 gap gap - - - - - over=18000000000
		2 10 0 0 call MPI_Pack - - - - a.c:1 repeat=10,gap=1
		21 1 0 0 call MPI_Pack - - - - a.c:1
		23 0 0 0 mark end
	EOF
}

# Why the page cannot be tried in a browser here, if so.
browser_lack() {
	command -v "${PAGE_BROWSER:-chromium}" >/dev/null || echo "${PAGE_BROWSER:-chromium} is not installed"
	[ -d "$ROOT/t/page/node_modules/playwright-core" ] || echo "playwright-core is not installed; make test brings it"
}

# mixed TRACE NODES STEPS [NAME=VALUE...]: packs the run of mixed.awk, with its source.
mixed() {
	local setting settings=()
	for setting in "nodes=$2" "steps=$3" "${@:4}"; do
		settings+=(-v "$setting")
	done
	awk "${settings[@]}" -f "$ROOT/t/page/mixed.awk" | "$BUILD/t/page/attach" "$1" source/mixed.c 'static void solve(void)
{
	for (int i = 0; i < n; i++)
		x[i] += dt * v[i];
}

static void pack(void)
{
	buffer[i] = x[i];
	fsync(log);
}

int main(void) { for (;;) {
	solve();
	level(pack);
	MPI_Send(right);
	poll_and_write();
	MPI_Sendrecv(left);
	MPI_Allreduce(&sum);
	if (done)
		MPI_Recv(right);
} }'
}

# page_of NAME...: NAME.html, a copy of the page of NAME.aims.
page_of() {
	local name
	for name; do
		aimsfs cat "$name.aims" view/index.html >"$name.html"
	done
}

# in_browser SUITE...: runs these files of t/page/ in one browser, as TAP.
in_browser() {
	HOME=$SCRATCH LIMIT=${LIMIT:-1500} limited node "$ROOT/t/page/run.js" "$@"
}
