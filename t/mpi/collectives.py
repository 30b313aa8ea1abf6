"""mpi4py's collectives, which pick their MPI calls by what the library has. Prints what they give."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
results = [MPI.get_vendor(), MPI.Get_version()]
results += [world.bcast("all" if rank == 0 else None), world.gather(rank), world.allgather(rank)]
results += [world.scatter(range(size)), world.alltoall([rank] * size), world.allreduce(rank), world.scan(rank)]

# Those on buffers make one call each, which the test counts.
copy = world.Dup()
copy.Set_name("buffers")
one, total, many = array("i", [rank]), array("i", [0]), array("i", [0] * size)
copy.Allreduce(one, total)
copy.Allgather(one, many)
copy.Bcast(one, root=1)
copy.Ibarrier().Wait()
results += [list(one), list(total), list(many)]

for line in world.gather(results) or []:
    print(line)
