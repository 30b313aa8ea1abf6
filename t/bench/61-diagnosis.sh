#!/bin/bash
# The first diagnosis beside `otf2-print --silent`, with its floors and its parts, and what later files cost.
# Each time is the best of RUNS.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/lib/measuring.sh"
set -e
unset OMPI_MCA_mpi_yield_when_idle
ROUNDS=${ROUNDS:-2000000} STEPS=${STEPS:-30000} EVENTS=${EVENTS:-4000000} RUNS=${RUNS:-3}

# over TITLE NAME OTHER [REMARK]
over() {
	ratio "$1" "$(seconds_of "$2")" "$(seconds_of "$3")" "${4:-}"
}

# first NAME: of NAME.aims, and of the archive in NAME.otf2.
first() {
	rm -f measures
	for _ in $(seq "$RUNS"); do
		measured peer otf2-print --silent "$(find "$1.otf2" -name '*.otf2' -type f)"
		measured diagnosis aimsfs cat "$1.aims" tune/diagnosis
		measured pass "$BUILD/t/bench/pass" "$1.aims"
		measured least "$BUILD/t/bench/least" "$1.aims"
		measured graph aimsfs cat "$1.aims" tune/coverage
		measured replay aimsfs cat "$1.aims" tune/efficiency
	done
	over "tune/diagnosis of $1, over otf2-print --silent" diagnosis peer 'target 1'
	over '  floor: one bare pass over the events, on one core' pass peer
	over '  floor: pairing the messages, and a walk each way, on one core' least peer
	over '  of our own: the graph' graph peer
	over '  of our own: that, the model and one replay' replay peer
	ratio "  of our own: all the work, spread evenly over $(nproc) cores" \
		"$(cpu_of diagnosis | awk -v cores="$(nproc)" '{ print $1 / cores }')" "$(seconds_of peer)"
}

# recorded NAME RANKS COMMAND...
recorded() {
	measured ours aimsfs record -o "$1.aims" -- mpirun.openmpi -n "${@:2}"
	measured peer mpirun.openmpi -n "$2" eztrace -t openmpi -o "$1.otf2" "${@:3}"
	first "$1"
}

# In one mount, after the diagnosis. A prediction moves every event, so all must be written anew.
later() {
	local whatifs phase
	mapfile -t whatifs < <(aimsfs cat ring.aims tune/findings | awk 'NR > 1 && $7 != "-" { print "whatif/" $7 "/info" }')
	phase=step/1-$(($(aimsfs cat ring.aims tally/steps | wc -l) / 4))/tune
	rm -f measures
	mounted ring.aims t
	for _ in $(seq "$RUNS"); do
		measured alone aimsfs cat ring.aims "${whatifs[1]}"
		measured pass "$BUILD/t/bench/pass" ring.aims
		measured copy aimsfs pack -o - ring.aims
		measured diagnosis cat t/tune/diagnosis
		measured first cat "t/${whatifs[0]}"
		measured second cat "t/${whatifs[1]}"
		measured matched cat "t/$phase/coverage"
		measured own cat "t/$phase/diagnosis"
		aimsfs umount t
		aimsfs mount ring.aims t
	done
	over "a second finding's whatif/, over the same as a first file" second alone 'target: only what differs'
	over '  floor: one bare pass over the events, on one core' pass alone
	over '  of our own: copying the events, with no replay, on one core' copy alone
	ratio "the diagnosis of a quarter of the steps, over the whole's" \
		"$(echo "$(seconds_of matched) $(seconds_of own)" | awk '{ print $1 + $2 }')" "$(seconds_of diagnosis)" \
		'target: only what differs'
	over '  of our own: its passes, once it is cut out and matched' own diagnosis
}

mpicc.openmpi -O2 -g -o self "$ROOT/t/bench/self-mpi.c"
recorded loop 1 ./self "$ROUNDS"
small_melt "$STEPS" >in.melt
recorded melt 2 lmp -in in.melt -log none
# More nodes than the graph has threads, which share real messages.
small_melt $((STEPS / 4)) >in.melt8
OMPI_MCA_mpi_yield_when_idle=1 recorded melt8 8 lmp -in in.melt8 -log none
"$BUILD/t/bench/generate" 16 "$EVENTS" ring.aims 2
atopg -f otf2 -o ring.otf2 ring.aims 2>/dev/null
first ring
later
