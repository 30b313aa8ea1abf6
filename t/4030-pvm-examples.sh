#!/bin/bash
# Debian's own binaries print the same when recorded, and show the messages that their sources imply.
. "$(dirname "$0")/pvm/lib.sh"

# unchanged FILTER COMMAND...: the filter takes out what differs from run to run. Leaves the trace.
unchanged() {
	local filter=$1 plain=0 recorded=0
	shift
	need "$1"
	start_daemon
	touch input
	limited "$@" <input >plain 2>plain-errors || plain=$?
	limited aimsfs record -- "$@" <input >recorded 2>said || recorded=$?
	same "$recorded" "$plain"
	[ -s plain ]
	diff <($filter <plain) <($filter <recorded)
	diff <($filter <plain-errors) <(sed '/^aimsfs: /d' said | $filter)
}

without_numbers() {
	sed -E 's/ *t?[0-9][0-9a-f.]*/ N/g'
}

# Three workers get 3 tids, 100 reals and 2 counts, pass a real round, and return it with their number.
master1() {
	unchanged sort master1
	same "$(messages)" "3 0 420,3 5 8,3 22 4"
	same "$(cat said)$(fact complete)" yes
	aimsfs ls -lR trace.aims >/dev/null
}
pvm_check master1 master1

fmaster1() {
	unchanged sort fmaster1
	same "$(messages)" "3 1 820,3 2 12,3 77 8"
	same "$(cat said)$(fact complete)" yes
}
pvm_check fmaster1 fmaster1

spmd() {
	unchanged without_numbers spmd
	same "$(messages)" "1 4 4"
	printf 'spawn -4 spmd\nquit\n' | limited aimsfs record -- pvm
	same "$(fact nodes) $(messages) $(rows comm/matrix | awk '$1 != $2' | wc -l)" "4 4 4 4 4"
}
pvm_check 'spmd, alone and spawned from the console' spmd

# Four tasks reduce 10 ints and 10 doubles.
gexample() {
	echo 10 4 >input
	unchanged cat gexample
	same "$(messages)" "3 1000 8"
	same "$(rows comm/collectives | cut -d' ' -f1-4,6-8 | sort | xargs)" "c1:matrix pvm_barrier 1 4 0 0 4 c1:matrix pvm_reduce 2 8 480 120 4"
	aimsfs ls -lR trace.aims >/dev/null
}
pvm_check gexample gexample

# A greeting, then 20 round trips of each size. The master kills its slave.
timing() {
	unchanged without_numbers timing
	same "$(messages)" "1 0 0,20 1 4,20 1 100,20 1 1000,20 1 10000,20 1 100000,20 1 1000000,120 2 4"
}
pvm_check timing timing

# NetPIPE counts the tasks of the machine, so a task of the monitor's would break it. It sends its tid, and for
# each of five sizes the count of repeats. It times 100 round trips of the first size, and 3 times 5 of each.
netpipe() {
	need NPpvm
	cat >pair <<-'END'
		#!/bin/sh
		NPpvm -n 5 -p 0 -l 64 -u 256 >receiver 2>&1 &
		until printf 'ps -a\nquit\n' | pvm | grep -q ' 4/c '; do sleep 0.05; done
		NPpvm -h localhost -n 5 -p 0 -l 64 -u 256
		wait
	END
	chmod +x pair
	unchanged without_numbers ./pair
	same "$(fact nodes) $(fact complete)" "2 yes"
	same "$(messages)" "6 1 4,230 1 64,30 1 96,30 1 128,30 1 192,30 1 256"
}
pvm_check netpipe-pvm netpipe

manual() {
	need master1 gexample
	sed -n 's/^\$ //p' "$ROOT/man/aimsfs-pvm.7" >commands
	limited bash -e -o pipefail commands >output
	grep -q '^program slave1$' output
	grep -q '^c1:matrix  *pvm_reduce' output
	grep -q '^pvm_pkint' output
}
pvm_check "the manual's examples run" manual

finish
