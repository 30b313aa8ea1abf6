# Invents `steps` steps of 1,000 us on `nodes`, with all that a profile must mind. lib.sh has its source.
#
# In a step a node computes in solve(), with a sample each 100 us: for 300 us on node 1, and for 100 on the others. It
# then enters the region `level` twice, one in the other, and sends to the right in there. It polls and writes in folded
# lines, receives from the left in MPI_Sendrecv, and meets the others in MPI_Allreduce. The first `threaded` nodes have a
# second thread, which works in pack() in every third step. Node 1 keeps 1 MB a step.
#
# With `killed`, each node then enters an MPI_Recv that never returns. Node 0 is last seen as it enters; the others
# live for 5 ms more. With `even`, node 1 is like the others.
function line(time, dur, kind, name, rest)
{
	printf "%.6f %.6f %d %d %s %s %s\n", (step * 1000 + time) / 1e6, dur / 1e6, node, thread, kind, name, rest
}

function sample(time, name, site, path)
{
	line(time, 0, "sample", name, "- - - - mixed.c:" site " stack=main;" name ",period=100000,path=" path)
}

function start()
{
	line(0, 0, "def", "node", "- - - - - program=mixed,rank=" node)
	line(0, 0, "def", "path", "- - - - mixed.c:14 routine=main,path=1")
	line(0, 0, "def", "path", "- - - - - parent=1,routine=solve,path=2")
	line(0, 0, "def", "path", "- - - - mixed.c:15 routine=main,path=3")
	line(0, 0, "def", "path", "- - - - - parent=3,routine=pack,path=4")
	line(0, 0, "def", "path", "- - - - mixed.c:19 routine=main,path=5")
}

function exchange(time, jitter)
{
	line(time, 0, "enter", "level", "- - - - mixed.c:15")
	line(time + 10, 0, "enter", "level", "- - - - mixed.c:15")
	sample(time + 15, "pack", 9, 4)
	line(time + 20, 10 + jitter, "call", "MPI_Send", "- - - world mixed.c:16")
	line(time + 20, 0, "send", "MPI_Send", (node + 1) % nodes " 7 " 100 + node + step " world mixed.c:16")
	line(time + 50, 40, "leave", "level", "- - - - mixed.c:15")
	line(time + 60, 60, "leave", "level", "- - - - mixed.c:15")
	line(time + 60, 0, "count", "level", "- - - - mixed.c:15 skipped=3")
	line(time + 70, 40 + jitter, "call", "MPI_Test", "- - - - mixed.c:17 repeat=700,over=70000")
	line(time + 150, 90, "call", "write", "- - - - mixed.c:17 file=out,repeat=2")
	line(time + 150, 0, "io", "write", "- - 4096 - mixed.c:17 file=out,op=write,repeat=2")
	line(time + 245, 5, "flush", "flush", "- - - - -")
	line(time + 260, 30, "call", "MPI_Sendrecv", "- - - world mixed.c:18")
	line(time + 290, 0, "recv", "MPI_Sendrecv", left " 7 " 100 + left + step " world mixed.c:18")
	line(time + 300, 700 - time, "call", "MPI_Allreduce", "- - - world mixed.c:19 path=5")
	line(time + 300, 0, "coll", "MPI_Allreduce", "- - 8 world mixed.c:19 in=8")
}

function second_thread()
{
	thread = 1
	if (step == 0)
		line(40, 0, "def", "track", "- - - - - kind=thread,name=helper")
	sample(150, "pack", 9, 4)
	line(200, 120, "call", "fsync", "- - - - mixed.c:10 file=log")
	line(200, 0, "io", "fsync", "- - - - mixed.c:10 file=log,op=sync")
	sample(420, "pack", 9, 4)
	thread = 0
}

BEGIN {
	for (step = 0; step < steps; step++)
		for (node = 0; node < nodes; node++) {
			left = (node + nodes - 1) % nodes
			work = node == 1 && !even ? 300 : 100
			if (step == 0)
				start()
			line(0, 0, "count", "(resident)", "- - - - - value=" 1e7 + (node == 1) * step * 1e6)
			for (time = 50; time < work; time += 100)
				sample(time, "solve", 4, 2)
			exchange(work, (7 * node + 3 * step) % 11)
			if (node < threaded && step % 3 == 0)
				second_thread()
		}
	for (node = 0; killed && node < nodes; node++) {
		life = node ? 5000 : 0
		line(100, life, "call", "MPI_Recv", (node + 1) % nodes " 9 - world mixed.c:21 unfinished=1")
		line(100 + life, 0, "def", "end", "- - - - - complete=no,cause=job")
	}
}
