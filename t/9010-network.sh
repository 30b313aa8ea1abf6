#!/bin/bash
# The network's model on several hosts, on invented runs whose costs are known.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/sampled.sh"

# Nodes 0 and 1 are on host a, 2 and 3 on b. exchange FROM:TO...: each second, those pairs pass one message at once, in
# turn of 100, 900, 200,000 and 1,000,000 bytes. Within a host it takes 1 us and 0.1 ns a byte. Between hosts it takes
# 100 us and 10 ns a byte, or from 64 KiB on 300 us and 2 ns a byte.
exchange() {
	awk -v pairs="$*" 'BEGIN {
		for (node = 0; node < 4; node++)
			print 0, 0, node, 0, "def node - - - - - host=" (node < 2 ? "a" : "b")
		split("100 900 200000 1000000", sizes)
		count = split(pairs, pair, " ")
		for (step = 0; step < 40; step++)
			for (i = 1; i <= count; i++) {
				split(pair[i], end, ":")
				bytes = sizes[1 + step % 4]
				took = (end[1] < 2) == (end[2] < 2) ? 1e-6 + bytes * 1e-10 : bytes < 65536 ? 1e-4 + bytes * 1e-8 : 3e-4 + bytes * 2e-9
				at = step + end[3]
				printf "%.9f 0 %d 0 call MPI_Bsend - - - world a.c:1 -\n%.9f 0 %d 0 send MPI_Bsend %d 0 %d world a.c:1 -\n",
					at, end[1], at, end[1], end[2], bytes
				printf "%.9f %.9f %d 0 call MPI_Recv - - - world a.c:2 -\n%.9f 0 %d 0 recv MPI_Recv %d 0 %d world a.c:2 -\n",
					at, took, end[2], at + took, end[2], end[1], bytes
			}
	}' | sort -s -k1,1n -k3,3n >run
}

# longer SETTINGS NODE: by how much its receives have grown.
longer() {
	awk '$1 == "MPI_Recv" { time[++n] = $3 } END { printf "%.6f", time[2] - time[1] }' \
		<(aimsfs cat run "nodes/$2/profile") <(aimsfs cat run "whatif/$1/nodes/$2/profile")
}

fits_by_reach_and_size() {
	exchange 0:1 2:0:0.5
	shows tune/links '1 2 4 5 6' "within 0 20 0.000001 10000000000; within 65536 20 0.000001 10000000000; \
between 0 20 0.0001 100000000; between 65536 20 0.0003 500000000"
	holds tune/model error-percent 0
}
check 'costs are fitted within hosts and between them, by range of sizes' fits_by_reach_and_size

leaves_shared_memory() {
	exchange 0:1 3:2:0.5 0:2:0.25
	near "$(longer latency=1ms 1)" 0 0
	awk "BEGIN { exit !($(longer latency=1ms 2) > 0.0005) }"
}
check 'a slower network leaves the messages within a host alone' leaves_shared_memory

# The last message is 1 MB. Alone on a link of 1 MB a second it takes a second, and beside another, two.
shares_the_link() {
	exchange 0:2
	sed -i '/^[0-9]\{1,2\}\./ { /^39\./!d }' run
	near "$(span whatif/bandwidth=1MB)" 40 0.01
	exchange 0:2 1:3
	shows tune/links '1 7' 'between 2; between 2'
	aimsfs cat run "whatif/bandwidth=$(aimsfs cat run tune/model | value bandwidth)/info" >facts
	near "$(value span <facts)" "$(aimsfs cat run info | value span)" 0.000001
	sed -i '/^[0-9]\{1,2\}\./ { /^39\./!d }' run
	near "$(span whatif/bandwidth=1MB)" 41 0.01
	exchange 0:2 1:3:0.5
	shows tune/links '1 7' 'between 1; between 1'
}
check "ranks that send at the same time share their host's link" shares_the_link

finish
