"""Python's buffered and raw files."""
import os
from mpi4py import MPI

with open("data/text", "w") as text:
    for i in range(20000):
        print(i, file=text)
with open("data/raw", "wb", buffering=0) as raw:
    for i in range(100):
        raw.write(b"x" * i)
    os.fsync(raw.fileno())
with open("data/text") as text:
    assert sum(1 for line in text) == 20000
assert not os.path.exists("data/none")
os.replace("data/raw", "data/kept")
os.remove("data/kept")
