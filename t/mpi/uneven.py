"""Rank 1 has 15 times the work in relax(), while advect() is hotter and even."""
from mpi4py import MPI


def relax(count):
    total = 0
    for i in range(count):
        total += i * i % 7
    return total


def advect(count):
    total = 0
    for i in range(count):
        total += i % 5
    return total


for step in range(70):
    relax(300000 if MPI.COMM_WORLD.rank else 20000)
    advect(230000)
    MPI.COMM_WORLD.Barrier()  # the wait
