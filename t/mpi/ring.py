"""Buffers and pickled objects through mpi4py, which loads MPI with dlopen."""

import pickle

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
following, previous = (rank + 1) % size, (rank - 1) % size
thing = {"numbers": list(range(50))}

world.Sendrecv(bytes(33), following, 1, bytearray(100), MPI.ANY_SOURCE, 1)
request = world.isend(thing, following, 2)
assert world.recv(source=previous, tag=2) == thing
request.wait()
world.Barrier()

with open(f"ledger.{rank}", "w", encoding="ascii") as ledger:
    for tag, length in (1, 33), (2, len(pickle.dumps(thing, MPI.pickle.PROTOCOL))):
        print("send", rank, following, tag, length, file=ledger)
        print("recv", rank, previous, tag, length, file=ledger)
    print("coll", rank, "MPI_Barrier -1 0 0", file=ledger)
