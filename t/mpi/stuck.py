# Both ranks receive first, while a second thread of each waits on a bare futex, and a third for an event.
import ctypes
import threading
import time

from mpi4py import MPI


def listen():
    time.sleep(0.01)
    libc, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(64)
    libc.mtx_lock(mutex)
    libc.mtx_lock(mutex)  # listens


def idle():
    threading.Event().wait()  # idles


def swap(comm):
    comm.recv(source=1 - comm.rank, tag=3)  # receives


threading.Thread(target=listen, daemon=True).start()
time.sleep(0.1)
threading.Thread(target=idle, daemon=True).start()
swap(MPI.COMM_WORLD)
