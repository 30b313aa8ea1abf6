# Both ranks receive first, while a second thread of each waits for an event.
import threading
import time

from mpi4py import MPI


def listen():
    time.sleep(0.01)
    threading.Event().wait()  # listens


def swap(comm):
    comm.recv(source=1 - comm.rank, tag=3)  # receives


threading.Thread(target=listen, daemon=True).start()
swap(MPI.COMM_WORLD)
