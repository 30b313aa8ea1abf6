"""What a trace holds, worked out from its event lines alone, for comparison with what a reader finds."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Hashable, Iterable, Optional

Stack = tuple[tuple[bytes, bytes], ...]  # each frame's routine and site, the outermost first


def unescape(token: bytes) -> bytes:
    return re.sub(rb"\\([0-3][0-7]{2})", lambda match: bytes([int(match[1], 8)]), token)


def nanoseconds(text: bytes) -> int:
    whole, _, fraction = text.partition(b".")
    return int(whole) * 10**9 + int(fraction.ljust(9, b"0")[:9])


@dataclass(eq=False)
class Line:
    time: int
    dur: int
    node: int
    thread: int
    kind: str
    name: bytes
    peer: int
    tag: int
    size: int
    comm: bytes
    site: bytes
    attrs: dict[bytes, bytes]

    @property
    def end(self) -> int:
        return self.time + (0 if self.kind == "leave" else max(self.dur, int(self.attrs.get(b"over", 0))))


def parse_line(text: bytes) -> Line:
    time, dur, node, thread, kind, name, peer, tag, size, comm, site, attrs = text.split()
    numbers = [-1 if field == b"-" else int(field) for field in (peer, tag, size)]
    pairs = dict(pair.split(b"=", 1) for pair in attrs.split(b",") if b"=" in pair)
    return Line(nanoseconds(time), nanoseconds(dur), int(node), int(thread), kind.decode(), unescape(name), *numbers,
                unescape(comm), unescape(site), pairs)


class Trace:
    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:
            self.lines = [parse_line(text) for text in file if not text.startswith(b"#")]
        self.paths = {line.attrs[b"path"]: line for line in self.of("def") if line.name == b"path"}
        self.nodes = sorted({line.node for line in self.lines})
        self.start = self.lines[0].time
        self.end = max(line.end for line in self.lines)

    def of(self, *kinds: str) -> list[Line]:
        return [line for line in self.lines if line.kind in kinds]

    def file_operations(self, *operations: bytes) -> list[Line]:
        return [line for line in self.of("io") if line.attrs.get(b"op") in operations]

    def frames(self, number: Optional[bytes]) -> Stack:
        if not number:
            return ()
        line = self.paths[number]
        return (*self.frames(line.attrs.get(b"parent")), (unescape(line.attrs[b"routine"]), line.site))

    def stack(self, line: Line) -> Stack:
        """Of a call or a sample, down to where its thread stood."""
        path = self.frames(line.attrs.get(b"path"))
        if line.kind == "call" or b"call" in line.attrs:
            return (*path, (line.name, b"-" if path else line.site))
        callers = path or [(name, b"-") for name in unescape(line.attrs[b"stack"]).split(b";")]
        return (*callers[:-1], (line.name, line.site))

    def with_path(self, kind: str) -> list[Line]:
        return [line for line in self.of(kind) if b"path" in line.attrs]

    def messages(self) -> list[tuple[Line, Line]]:
        """The k-th send of a channel, with the k-th receive posted on it."""
        posts: dict[tuple[int, Optional[bytes]], int] = {}
        sends, receives = defaultdict(list), defaultdict(list)
        for place, line in enumerate(self.lines):
            request = (line.node, line.attrs.get(b"req"))
            if line.kind == "post":
                posts[request] = place
            elif line.kind == "send":
                sends[line.node, line.peer, line.tag, line.comm].append(line)
            elif line.kind == "skip":
                sends[line.node, line.peer, line.tag, line.comm] += [None] * int(line.attrs.get(b"send", 0))
                receives[line.peer, line.node, line.tag, line.comm] += [(place, None)] * int(line.attrs.get(b"recv", 0))
            elif line.kind == "recv" and b"cut" not in line.attrs:
                receives[line.peer, line.node, line.tag, line.comm].append((posts.pop(request, place), line))
        return [(send, receive) for channel in sends
                for send, (_, receive) in zip(sends[channel], sorted(receives[channel], key=lambda r: r[0]))
                if send and receive]

    def slices(self) -> list[tuple[Line, int]]:
        """Each call, flush and region with its end, which is no later than that of the one around it."""
        ends: dict[Line, int] = {}
        stacks: dict[tuple[int, int], list[Line]] = defaultdict(list)
        first = {node: min(line.thread for line in self.lines if line.node == node) for node in self.nodes}
        last: dict[tuple[int, int], int] = defaultdict(int)
        for line in self.lines:
            for thread in line.thread, first[line.node]:
                last[line.node, thread] = max(last[line.node, thread], line.end)
        for line in self.of("call", "flush", "enter", "leave"):
            stack = stacks[line.node, line.thread]
            if line.kind == "leave":
                while any(outer.kind == "enter" and outer.name == line.name for outer in stack):
                    inner = stack.pop()
                    ends[inner] = min(ends[inner], line.time)
                    if inner.kind == "enter" and inner.name == line.name:
                        break
                continue
            while stack and stack[-1].kind != "enter" and ends[stack[-1]] <= line.time:
                stack.pop()
            limit = ends[stack[-1]] if stack else last[line.node, line.thread]
            ends[line] = limit if line.kind == "enter" else min(limit, line.end)
            stack.append(line)
        return list(ends.items())

    def series(self) -> list[tuple[Line, bytes, float]]:
        return [(line, key if line.name == b"counters" else line.name, float(value)) for line in self.of("count")
                for key, value in line.attrs.items() if line.name == b"counters" or key == b"value"]

    def field(self, node: int, bins: int) -> tuple[list[float], list[float]]:
        """The share of each bin that the node's first thread spent outside calls, and the bytes that the node sent."""
        lines = [line for line in self.lines if line.node == node]
        span, thread = self.end - self.start, min(line.thread for line in lines)
        busy, sent = [0.0] * bins, [0.0] * bins

        def add(start: int, end: int, weight: float) -> None:
            first, last = ((time - self.start) * bins / span for time in (start, end))
            for index in range(int(first), min(int(last) + 1, bins)):
                busy[index] += weight * max(0, min(last, index + 1) - max(first, index))

        add(lines[0].time, max(line.end for line in lines), 1)
        covered = 0
        for line in lines:
            if line.kind in ("call", "flush") and line.thread == thread and line.end > covered and line.dur:
                add(max(line.time, covered), line.end, -line.dur / (line.end - line.time))
                covered = line.end
            elif line.kind == "send":
                sent[min((line.time - self.start) * bins // span, bins - 1)] += line.size
        return busy, sent


def same(what: str, found: Iterable[Hashable], expected: Iterable[Hashable]) -> None:
    """Compares without regard to order."""
    extra, missing = Counter(found), Counter(expected)
    extra, missing = extra - missing, missing - extra
    assert not extra and not missing, f"{what}: extra {str(list(extra)[:3])[:600]}, missing {str(list(missing)[:3])[:600]}"
