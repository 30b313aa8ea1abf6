"""Makes calls through several kinds of frames, and writes into `ledger` the stack that Python itself sees at each."""
import os
import time
import traceback

from mpi4py import MPI

NUMPYS = "<__array_function__ internals>"  # its frames are left out
ledger = open("ledger", "w", encoding="utf-8")


def noted():
    stack = [f for f in traceback.extract_stack()[:-1] if f.filename != NUMPYS]
    print(";".join("%s@%s:%d" % (f.name, os.path.basename(f.filename), f.lineno) for f in stack), file=ledger)
    return MPI.COMM_SELF


class Grid:
    def __init__(self, depth):
        if depth:
            Grid(depth - 1)
        noted().Barrier()


def steps():
    for _ in range(2):
        yield noted().Barrier()


def größe(_):
    noted().Barrier()


def spin():
    end = time.thread_time() + 0.2
    while time.thread_time() < end:
        for _ in range(20000): pass  # the hot line


def squeeze():
    import zlib
    end, data = time.thread_time() + 0.2, os.urandom(1 << 18)
    while time.thread_time() < end:
        zlib.compress(data)


for round in range(30):
    Grid(round % 3)
    list(steps())
    list(map(größe, [1]))
    exec(compile("\n" * round + "noted().Barrier()", "made%d.py" % round, "exec"))
exec(compile("größe(1)", NUMPYS, "exec"))
spin()
squeeze()
ledger.close()
