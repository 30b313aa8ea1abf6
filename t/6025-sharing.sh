#!/bin/bash
# What a diagnosis and its views share: counts of the work done, and the same answers on any number of cores.
. "$(dirname "$0")/lib/harness.sh"

# Two nodes and two phases of 40 and 80 steps. Node 0 is slow in the first, and node 1 in the second, at another site.
awk 'function line(node, time, dur, rest) { printf "%.6f %.6f %d 0 %s -\n", time / 1e3, dur / 1e3, node, rest }
	BEGIN {
		print "0 0 0 0 mark start\n0 0 1 0 mark start"
		for (step = 0; step < 120; step++)
			for (node = 0; node < 2; node++) {
				late = step >= 40
				entry = 10 * step + (node == late ? 9.99 : 3.99)
				name = late ? "MPI_Allreduce" : "MPI_Barrier"
				line(node, entry, 10 * step + 10 - entry, "call " name " - - - world a.c:" (late ? 20 : 10))
			}
	}' | sort -s -g -k 1,1 | aimsfs pack -o two.aims

# work KEY PATH...: that count, when one process reads these files in turn.
work() {
	"$BUILD/t/counting" cat two.aims "${@:2}" 2>&1 >/dev/null | value "$1"
}

# further KEY PATH...: what the last file adds to it.
further() {
	echo $(($(work "$@") - $(work "${@:1:$#-1}")))
}

fixes() {
	aimsfs cat two.aims tune/findings | awk 'NR > 1 && $7 != "-" { print $7 }'
}

one_replay() {
	same "$(fixes | sort | xargs)" 'balance=a.c:10 balance=a.c:20'
	same "$(work matched tune/diagnosis)" 242
	same "$(further replays tune/facts tune/diagnosis)" 1
	same "$(further lanes tune/facts tune/diagnosis)" 3 # each fix, and both
	same "$(work replays tune/sensitivity)" 1
}
check "a diagnosis matches each event once, and one replay gives all its gains" one_replay

second_whatif() {
	local files=(tune/diagnosis whatif/balance=a.c:{10,20}/info)
	same "$(further matched "${files[@]}")" 0
	same "$(further lanes "${files[@]}")" 1
	same "$(further rewrites "${files[@]}")" 1
}
check "a second finding's whatif/ takes one replay of its own settings, and no matching" second_whatif

# Each saves 3 ms in each of its steps.
gains_agree() {
	same "$(aimsfs cat two.aims tune/findings | awk '$7 ~ /^balance/ { print $7, $6 }' | sort | xargs)" \
		'balance=a.c:10 0.120000000 balance=a.c:20 0.240000000'
}
check 'gains that share a replay are those worked out on paper' gains_agree

one_phase() {
	local files=(tune/diagnosis phase/{2,1}/tune/diagnosis)
	same "$(further graphs "${files[@]}")" 1
	same "$(further matched "${files[@]}")" "$(aimsfs cat two.aims phase/1/info | value events)"
	[ "$(further matched "${files[@]}")" -lt 242 ]
}
check "a phase's diagnosis matches only that phase's lines" one_phase

any_cores() {
	need taskset
	local files=(tune/{diagnosis,facts} whatif/balance=all/{info,profile,tune/waits}) core
	"$BUILD/t/bench/generate" 5 300000 long.aims 2
	core=$(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')
	taskset -c "$core" aimsfs cat long.aims "${files[@]}" >alone
	aimsfs cat long.aims "${files[@]}" | cmp - alone
	TMPDIR=/nowhere must_fail 1 'temporary file' aimsfs cat long.aims tune/diagnosis
}
check 'all cores give what one gives, and a failure on any of them is told' any_cores

# Each of four nodes works in a region of its own, so no two threads number the regions alike. Node 3 is 2 ms late.
own_regions() {
	awk 'BEGIN {
		for (step = 0; step < 6000; step++)
			for (node = 0; node < 4; node++) {
				start = step * 0.004
				work = node == 3 ? 0.003 : 0.001
				printf "%.3f 0 %d 0 enter part%d - - - - a.c:%d -\n", start, node, node, node
				printf "%.3f %.3f %d 0 leave part%d - - - - a.c:%d -\n", start + work, work, node, node, node
				printf "%.3f %.3f %d 0 call MPI_Barrier - - - world a.c:9 -\n", start + work, 0.004 - work, node
			}
	}' | sort -s -g -k 1,1 | aimsfs pack -o own.aims
	same "$(aimsfs cat own.aims tune/causes | awk 'NR > 1 { print $1, $2, $6 }')" '3 part3 36.000000000'
	same "$(aimsfs cat own.aims whatif/cpu@part3=3/info | value span)" 12.000000000
}
check 'threads that each match some nodes agree on what the nodes did' own_regions

# Node 0 of 4,100 with two threads each is read in several slices, which end within its messages.
in_slices() {
	awk 'BEGIN {
		for (node = 0; node < 4100; node++)
			printf "0 0 %d 0 mark start\n0 0 %d 1 mark start\n", node, node
		for (i = 1; i <= 700; i++) {
			printf "%d 0 0 %d call MPI_Irecv - - - world a.c:1 -\n", i, i % 2
			printf "%d 0 0 %d post MPI_Irecv 1 0 - world a.c:1 req=%d\n", i, i % 2, i
			printf "%d 0.5 0 %d call MPI_Wait - - - - a.c:2 -\n", i, i % 2
			printf "%d.25 0 1 0 send MPI_Send 0 0 8 world a.c:3 -\n", i
			printf "%d.5 0 0 %d recv MPI_Wait 1 0 8 world a.c:2 req=%d\n", i, i % 2, i
		}
	}' | aimsfs pack -o wide.aims
	same "$(aimsfs cat wide.aims tune/waits | tail -n +2 | xargs)" 'late-sender 0 a.c:2 700 175.000000000 MPI_Wait'
}
check 'a wide trace, which is read in slices, loses no line' in_slices

# Node 0 comes 2 s late to each of 40 barriers, which are more than a slice holds.
many_collectives() {
	awk 'BEGIN {
		for (node = 0; node < 4100; node++) {
			printf "0 0 %d 0 mark start\n0 0 %d 1 mark start\n", node, node
			for (i = 0; i < 40; i++)
				printf "%d %d %d 0 call MPI_Barrier - - - world a.c:1 -\n", 4 * i + (node ? 1 : 3), node ? 3 : 1, node
		}
	}' | aimsfs pack -o barriers.aims
	same "$(aimsfs cat barriers.aims tune/waits | awk 'NR > 1 { print $4, $5 }' | uniq -c | xargs)" '4099 40 80.000000000'
}
check 'nor any part in a collective' many_collectives

finish
