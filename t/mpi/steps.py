"""Thirty steps, each with a loop over two sides and a sum, and a report every tenth."""
from mpi4py import MPI

world = MPI.COMM_WORLD
for setting in range(8):
    world.bcast(setting)
for step in range(30):
    for side in (-1, 1):
        world.sendrecv(step, (world.rank + side) % world.size, source=(world.rank - side) % world.size)
    world.allreduce(sum(i * i for i in range(20000)))
    if step % 10 == 9:
        world.gather(step)
