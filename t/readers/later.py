"""Writes a trace as a later version might, by aims(5): one row of kind 25, between two calls."""
import ctypes
import struct
import sys

xxhash, lz4 = ctypes.CDLL("libxxhash.so.0"), ctypes.CDLL("liblz4.so.1")
xxhash.XXH3_64bits.restype = ctypes.c_uint64


def checksum(data):
    return struct.pack("<Q", xxhash.XXH3_64bits(data, ctypes.c_size_t(len(data))))


def chunk(type, payload, rows=0, kinds=0, text=0):
    room = ctypes.create_string_buffer(1000)
    size = lz4.LZ4_compress_default(payload, room, len(payload), 1000)
    header = struct.pack("<4s9I5Q", b"\211CHK", type, size, len(payload), 0, 0, rows, kinds, 0, 0, 0, 0, 0, 0, text)
    header += checksum(room.raw[:size])
    return header + checksum(header) + room.raw[:size]


forms = bytes([2, 0, 0, 0, 1, 0, 0, 0, 25, 0, 0, 2, 0, 0, 0])
line = len("0.000000000 0.000000000 0 0 call f - - - - - -\n")
events = chunk(1, b"\4f\0g\0" + forms + bytes([3, 0, 1, 0, 0, 0, 0, 0, 0]), 3, 1 | 1 << 25, 3 * line)
start = b"\211AIMS\r\n\032" + struct.pack("<I", 2)
end = b"\211AIMSEND" + struct.pack("<Q", 16 + len(events))
index = chunk(3, struct.pack("<Q", 16) + events[:96])
sys.stdout.buffer.write(start + checksum(start)[:4] + events + index + end + checksum(end))
