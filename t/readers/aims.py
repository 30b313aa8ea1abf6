"""A second reader of traces, which follows aims(5) and shares no code with the first.

    aims.py events|totals|facts TRACE

It checks every checksum, the index, and each field of a chunk's header against the rows.
"""
import ctypes
import struct
import sys
from typing import Iterator, List, NamedTuple, Optional, Tuple

KINDS = b"call send post recv done coll put get acc io enter leave flush def spawn mark count sample skip".split()
xxhash, lz4 = ctypes.CDLL("libxxhash.so.0"), ctypes.CDLL("liblz4.so.1")
xxhash.XXH3_64bits.restype = ctypes.c_uint64


class Header(NamedTuple):
    mark: bytes
    type: int
    packed: int
    size: int
    node: int
    thread: int
    rows: int
    kinds: int
    depth: int
    floor: int
    ordinal: int
    first: int
    last: int
    reach: int
    text: int
    payload_sum: int
    header_sum: int


def checksum(data: bytes) -> int:
    return xxhash.XXH3_64bits(data, ctypes.c_size_t(len(data)))


def with_sign(n: int) -> int:
    return -(n + 1) // 2 if n % 2 else n // 2


class Cursor:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def varint(self) -> int:
        value = shift = 0
        while True:
            byte = self.data[self.at]
            self.at, value, shift = self.at + 1, value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value

    def block(self) -> bytes:
        length = self.varint()
        self.at += length
        return self.data[self.at - length:self.at]

    def after(self, previous: int) -> int:
        return (previous + with_sign(self.varint()) + 2**63) % 2**64 - 2**63


class Bits:
    def __init__(self, data: bytes) -> None:
        self.text, self.at = "".join(f"{byte:08b}"[::-1] for byte in data), 0

    def take(self, count: int) -> int:
        self.at += count
        return int("0" + self.text[self.at - count:self.at][::-1], 2)

    def number(self, widths: List[int], which: int) -> int:
        zeros = self.text.index("1", self.at) - self.at
        self.at += zeros + 1
        widths[which] += with_sign(self.take(zeros) + 2**zeros - 1)
        return self.take(widths[which] - 1) + 2**(widths[which] - 1)


def chunks(data: bytes) -> Iterator[Tuple[Header, bytes]]:
    assert data[:8] == b"\211AIMS\r\n\032" and struct.unpack_from("<I", data, 8)[0] in (1, 2)
    assert data[12:16] == struct.pack("<Q", checksum(data[:12]))[:4]
    mark, index_at, trailer_sum = struct.unpack("<8sQQ", data[-24:])
    assert mark == b"\211AIMSEND" and trailer_sum == checksum(data[-24:-8])
    at, entries, index = 16, b"", b""
    while at < len(data) - 24:
        header = Header(*struct.unpack_from("<4s9I7Q", data, at))
        packed, payload = data[at + 96:at + 96 + header.packed], ctypes.create_string_buffer(header.size)
        assert header.mark == b"\211CHK" and (header.type == 3) == (at >= index_at)
        assert (header.header_sum, header.payload_sum) == (checksum(data[at:at + 88]), checksum(packed))
        assert lz4.LZ4_decompress_safe(packed, payload, header.packed, header.size) == header.size
        if header.type == 3:
            index += payload.raw
        else:
            entries += struct.pack("<Q", at) + data[at:at + 96]
        yield header, payload.raw
        at += 96 + header.packed
    assert index == entries


def token(word: Optional[bytes]) -> bytes:
    if not word:
        return b"-"
    escaped = b"".join(b"\\%03o" % c if c <= 32 or c in b"\177\\" else bytes([c]) for c in word)
    return b"\\%03o" % word[0] + escaped[1:] if word[:1] == b"#" or word == b"-" else escaped


def seconds(time: int) -> bytes:
    return b"%d.%09d" % divmod(time, 10**9)


def form_at(cursor: Cursor) -> List[int]:
    form = [cursor.varint() for _ in range(7)]
    return form + [cursor.varint() if form[1] & 64 else 0]


def rows(header: Header, payload: bytes) -> List[Tuple[int, int, int, int, bytes]]:
    cursor = Cursor(payload)
    words = [b""] + cursor.block().split(b"\0")
    tokens = [token(word) for word in words]
    forms = [form_at(cursor) for _ in range(cursor.varint())]
    form_column, *columns, values_column = (Cursor(cursor.block()) for _ in range(5))
    usual = Bits(cursor.block()), values_column
    values_apart, times_apart = (cursor.block() if cursor.at < len(payload) else b"" for _ in range(2))
    apart = Bits(times_apart), Cursor(values_apart)
    widths, latest = [[0, 0] for _ in forms], [[0] * 7 for _ in forms]
    time = reach = time_apart = header.first
    kinds, depth, floor, found = 0, header.depth, header.depth, []
    for ordinal in range(header.ordinal, header.ordinal + header.rows):
        form = form_column.varint()
        kind, flags, value_count, name, comm, site, attrs, path = forms[form]
        times, values_column = apart if flags & 128 else usual
        time = time_apart if flags & 128 else reach if flags & 1 else time
        time += times.number(widths[form], 0) if flags & 2 else 0
        time_apart = time if flags & 128 else time_apart
        duration = times.number(widths[form], 1) if flags & 4 else 0
        numbers, pairs = [b"-"] * 3, words[attrs] or b"-"
        for i, column in enumerate(columns):
            if flags & 8 << i:
                latest[form][i] = column.after(latest[form][i])
                numbers[i] = b"%d" % latest[form][i]
        for i in range(3, 3 + value_count):
            latest[form][i] = values_column.after(latest[form][i])
            pairs = pairs.replace(b"\1", b"%d" % latest[form][i], 1)
        if path:
            pairs = (pairs + b"," if attrs else b"") + b"path=%d" % path
        fields = [seconds(time), seconds(duration), b"%d" % header.node, b"%d" % header.thread, KINDS[kind],
                  tokens[name], *numbers, tokens[comm], tokens[site], pairs]
        found.append((time, header.node, header.thread, ordinal, b"\t".join(fields) + b"\n"))
        reach = max(reach, time if KINDS[kind] == b"leave" else time + duration)
        depth = max(0, depth + (KINDS[kind] == b"enter") - (KINDS[kind] == b"leave"))
        kinds, floor = kinds | 1 << kind, min(floor, depth)
    assert (found[0][0], time, reach, kinds, floor) == (header.first, header.last, header.reach, header.kinds, header.floor)
    assert sum(len(row[4]) for row in found) == header.text
    return found


def totals(payload: bytes) -> Iterator[bytes]:
    cursor = Cursor(payload)
    while cursor.at < len(payload):
        node, kind, name, site = cursor.varint(), cursor.varint(), token(cursor.block()), token(cursor.block())
        yield b"%d %d %s %s %d %d %d %d %d %d\n" % (node, kind, name, site, *(cursor.after(0) for _ in range(6)))


def main(what: str, path: str) -> None:
    with open(path, "rb") as file:
        found = list(chunks(file.read()))
    out = sys.stdout.buffer
    if what == "events":
        merged = sorted(row for header, payload in found if header.type == 1 for row in rows(header, payload))
        out.writelines(row[4] for row in merged)
    for header, payload in found:
        if what == "totals" and header.type == 6:
            out.writelines(totals(payload))
        if what == "facts" and header.type == 2 and payload.startswith(b"facts\0"):
            texts = payload.split(b"\0")[1:-1]
            out.writelines(b"%s %s\n" % pair for pair in zip(texts[::2], texts[1::2]))


main(*sys.argv[1:])
