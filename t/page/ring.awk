# Invents a ring of `nodes` that takes `steps` steps of 1,000 us, in eight lines for each node and step.
#
# In a step each node works for 200 us, and node `slow` for 800. It then sends 4,096 bytes to the right in 10 us,
# and receives from the left, 50 us after the later of its own call and that send. An allreduce ends the step.
# So node slow + 1 waits 590 us for its message, and all wait in the allreduce until node slow joins it at 860 us.
#
# With `probe`, each call costs the monitor so many nanoseconds. With `mark`, node 0 marks that step as "checkpoint".
function line(time, dur, kind, name, rest)
{
	printf "%.6f %.6f %d 0 %s %s %s\n", (step * 1000 + time) / 1e6, dur / 1e6, node, kind, name, rest
}

function work(number)
{
	return (number + nodes) % nodes == slow ? 800 : 200
}

BEGIN {
	for (step = 0; step < steps; step++)
		for (node = 0; node < nodes; node++) {
			if (step == 0 && probe)
				line(0, 0, "def", "probe", "- - - - - call=" probe)
			if (node == 0 && mark && step == mark)
				line(0, 0, "mark", "checkpoint", "- - - - ring.c:3")
			sent = work(node)
			received = (work(node - 1) > sent ? work(node - 1) : sent + 10) + 50
			line(0, 0, "enter", "work", "- - - - ring.c:4")
			line(sent, sent, "leave", "work", "- - - - ring.c:4")
			line(sent, 10, "call", "MPI_Bsend", "- - - world ring.c:5")
			line(sent, 0, "send", "MPI_Bsend", (node + 1) % nodes " 7 4096 world ring.c:5")
			line(sent + 10, received - sent - 10, "call", "MPI_Recv", "- - - world ring.c:6")
			line(received, 0, "recv", "MPI_Recv", (node + nodes - 1) % nodes " 7 4096 world ring.c:6")
			line(received, 1000 - received, "call", "MPI_Allreduce", "- - - world ring.c:7")
			line(received, 0, "coll", "MPI_Allreduce", "- - 8 world ring.c:7 in=8")
		}
}
