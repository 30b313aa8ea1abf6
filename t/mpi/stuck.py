# Both ranks receive first. A second thread of each reads the pipe `fifo`, and then waits on a bare futex. A third waits
# for an event.
import ctypes
import os
import threading
import time

from mpi4py import MPI


def listen():
    time.sleep(0.01)
    os.read(os.open("fifo", os.O_RDWR), 1)  # listens
    libc, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(64)
    libc.mtx_lock(mutex)
    libc.mtx_lock(mutex)


def idle():
    threading.Event().wait()  # idles


def swap(comm):
    comm.recv(source=1 - comm.rank, tag=3)  # receives


threading.Thread(target=listen, daemon=True).start()
time.sleep(0.1)
threading.Thread(target=idle, daemon=True).start()
swap(MPI.COMM_WORLD)
