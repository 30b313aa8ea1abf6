#!/bin/bash
# What sentences call a process: a rank, a task, or a node where neither is sure.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/paper.sh"

# late ATTRS...: a node for each. The last computes for 4 s in node(), and the others wait for it.
late() {
	local node=0 attrs
	for attrs; do
		line 0 0 "$node" def node - - - "$attrs"
		if [ "$node" = $(($# - 1)) ]; then
			region "$node" 0 4 node
			coll "$node" 4 5 MPI_Allreduce
		else
			coll "$node" 1 5 MPI_Allreduce
		fi
		node=$((node + 1))
	done >run
}

# says NOUN [VIEW]: for the nodes 0 and 1, in each kind of text. The routine's name and the columns stay.
says() {
	local view=${2:-}
	aimsfs cat run "${view}tune/diagnosis" | grep -F "a $1) is lost to uneven work on $1 1, in node() at node.c:1."
	aimsfs cat run "${view}now" | grep -F ": 2 $1s"
	aimsfs cat run "${view}view/timeline.txt" | grep -F "on $1 0 at"
	aimsfs cat run "${view}view/profile.svg" | grep -F "Profile by $1"
	aimsfs cat run "${view}tune/waits" | grep -E '^#pattern +node '
}

ranks() {
	late rank=0 rank=1
	says rank
	says rank time/0-5/corrected/
	aimsfs pack -o run.aims run
	aimsfs check run.aims | grep 'on 2 ranks$'
}
check 'in one MPI world a node is a rank' ranks

tasks() {
	late tid=t40001 tid=t40002
	says task
}
check 'under PVM it is a task' tasks

crowded_tasks() {
	late tid=t40001,host=a,cores=1 tid=t40002,host=a,cores=1
	aims-diagnose run | tee said | grep '2 tasks share 1 core'
	refute grep -w 'ranks\?' said
}
check 'also where they share a core' crowded_tasks

neither() {
	late host=a host=a
	says node
	late rank=0 tid=t40002
	says node
}
check 'it stays a node in a trace of neither, or of both' neither

other_worlds() {
	late rank=0 rank=0
	says node
	late rank=0 rank=1
	line 5 0 0 spawn MPI_Comm_spawn 2 >>run
	says node
}
check 'and where a number may not be a rank: with a second world, or a spawn' other_worlds

hidden_world() {
	late rank=0 rank=1
	line 0 0 2 def node - - - rank=0 >>run
	COMM=c1 line 5 0 0 def comm - - - rank=0,size=1,remote=1,side=0 >>run
	says node only/0-1/
}
check 'also in a view that leaves out the world to which it is connected' hidden_world

released() {
	aimsfs check "$ROOT/t/released/1/mpi.aims" | grep 'on 4 ranks$'
	aimsfs check "$ROOT/t/released/1/pvm.aims" | grep 'on 3 tasks$'
	aimsfs check "$ROOT/t/released/1/regions.aims" | grep 'on 1 node$'
}
check 'the traces of the last release get their words' released

finish
