"""readers.py FILE EVENTS: holds a converted file against the event lines of its trace.

Where another project's reader exists, it reads the file. The other formats are parsed by their grammars.
"""

import json
import os
import re
import struct
import subprocess
import sys
from collections import Counter, defaultdict
from decimal import Decimal
from itertools import pairwise
from typing import Any, Callable, Sequence
from urllib.parse import unquote_to_bytes

from events import Line, Stack, Trace, nanoseconds, same

BINS = 100


def run(*command: str, source: str = os.devnull) -> bytes:
    with open(source, "rb") as file:
        done = subprocess.run(command, stdin=file, capture_output=True, check=False)
    assert done.returncode == 0 and not done.stderr, done.stderr[:2000]
    return done.stdout


def lines_of(path: str) -> list[bytes]:
    with open(path, "rb") as file:
        text = file.read()
    text.decode("utf-8")
    assert text.endswith(b"\n")
    return text[:-1].split(b"\n")


def short(name: bytes) -> bytes:
    """The old formats cut long names, so only their starts are compared."""
    return name[:900]


def plain(text: bytes) -> bytes:
    assert not re.search(rb'["\\\x00-\x1f]', text), text
    return short(unquote_to_bytes(text))


def as_utf8(name: bytes) -> str:
    return re.sub("[\udc80-\udcff]", lambda byte: f"\\{ord(byte[0]) & 0xff:03o}", name.decode(errors="surrogateescape"))


def pablo(path: str, trace: Trace) -> None:
    string = rb'\[(\d+)\] \{ "([^"]*)" \}'
    record = re.compile(rb'"(\w+)\(0\)" \{ ([\d.]+), ([\d.]+), (\d+), (\d+), %s, (-?\d+), (-?\d+), (-?\d+), %s, %s, %s \};;'
                        % (string, string, string, string))
    found = []
    for match in filter(None, map(record.fullmatch, lines_of(path))):
        assert all(int(match[size]) == len(match[size + 1]) + 1 for size in (6, 11, 13, 15))
        found.append((match[1].decode(), nanoseconds(match[2]), nanoseconds(match[3]),
                      *(int(match[i]) for i in (4, 5, 8, 9, 10)), *(plain(match[i]) for i in (7, 12, 14))))
    same("records", found, ((e.kind, e.time, e.dur, e.node, e.thread, e.peer, e.tag, e.size, short(e.name), short(e.comm),
                             short(e.site)) for e in trace.lines if (e.kind, e.name) != ("def", b"path")))
    assert not any(b"path=" in line for line in lines_of(path))


# The numbers of fields at entry and at exit.
PICL_FIELDS = {-21: (3, 0), -22: (3, 0), -27: (3, 1), -30: (1, 0), -31: (1, 0), -51: (2, 3), -52: (2, 3), -57: (2, 1),
               -60: (1, 3), -61: (1, 3), -402: (1, 0), -782: (2, 0), -785: (3, 1), -790: (3, 1)}
PICL_COLLECTIVES = {-402, -780, -782, -783, -785, -786, -790, -791, -792, -793}


def paragraph(path: str, trace: Trace) -> None:
    stacks: dict[tuple[int, int], list[int]] = defaultdict(list)
    flying: dict[tuple[int, ...], int] = defaultdict(int)
    sends, receives, entries, alive, comms, now = [], [], [], set(), {-1}, 0
    for text in lines_of(path):
        assert re.fullmatch(rb"-\d+ -?\d+ \d+\.\d{6} -?\d+ -?\d+ (0|[1-9]\d* 2( -?\d+)+)", text), text
        words = text.split()
        record, event, node, thread, count, *fields = (int(word) for word in words[:2] + words[3:6] + words[7:])
        assert count == len(fields) and nanoseconds(words[2]) >= now, text
        now = nanoseconds(words[2])
        if record == -202:
            comms.add(fields[0])
        elif event == -901:
            assert (node in alive) == (record == -4), text
            alive ^= {node}
        elif record == -3:
            assert node in alive and count == PICL_FIELDS.get(event, (0, 0))[0], text
            assert all(outer >= 0 for outer in stacks[node, thread]), f"operations nest at {text!r}"
            assert event not in PICL_COLLECTIVES or not fields or fields[-1] in comms, text
            stacks[node, thread].append(event)
            entries.append((node, event))
            if event in (-21, -22, -27):
                sends.append((node, fields[2], fields[1], fields[0]))
                flying[sends[-1]] += 1
        elif record == -4:
            assert node in alive and stacks[node, thread].pop() == event, text
            assert count == PICL_FIELDS.get(event, (0, 0))[1], text
            if event in (-51, -52, -60, -61):
                receives.append((fields[2], node, fields[1], fields[0]))
                flying[receives[-1]] -= 1
                assert flying[receives[-1]] >= 0, f"received before it is sent: {text!r}"
    assert not alive and not any(stacks.values())
    same("sends", sends, ((e.node, e.peer, e.tag, e.size) for e in trace.of("send") if e.peer in trace.nodes))
    same("receives", receives, ((e.peer, e.node, e.tag, e.size) for _, e in trace.messages()))
    same("collectives", (node for node, event in entries if event in PICL_COLLECTIVES), (e.node for e in trace.of("coll")))
    same("transfers", (node for node, event in entries if event in (-221, -251)), (e.node for e in trace.file_operations(b"read", b"write")))


def upshot(path: str, trace: Trace) -> None:
    header: dict[int, list[int]] = {}
    names: dict[int, tuple[str, bytes]] = {}
    found, now = [], 0
    for text in lines_of(path):
        *numbers, comment = (text.split(b" ", 6) + [b""])[:7]
        event, process, task, data, cycle, clock = map(int, numbers)
        assert 0 <= clock < 2**31, text
        if event == -13:
            assert re.match(rb"\w+:\w+ ", comment), text
            name = plain(comment.split(b" ", 1)[1])
            names[task], names[data] = ("begin", name), ("end", name)
        elif event == -9:
            names[data] = ("mark", plain(comment))
        elif -100 < event < 0:
            header[event] = [data, cycle, clock]
        else:
            time = cycle * header[-11][2] + clock
            assert time >= now and process < header[-3][0] and task < header[-4][0] and cycle < header[-8][0], text
            now = time
            found.append((time, process, task, *(names[event] if event > 0 else (event, data, *map(int, comment.split())))))
    assert header[-2][0] == len(found) and header[-7][1] * header[-11][2] + header[-7][2] == trace.end // 1000
    expected: list[tuple[Any, ...]] = [(e.time // 1000, e.node, e.thread, "mark", short(e.name)) for e in trace.of("mark")]
    for e, end in trace.slices():
        expected += [(time // 1000, e.node, e.thread, edge, short(e.name)) for time, edge in ((e.time, "begin"), (end, "end"))]
    expected += [(e.time // 1000, e.node, e.thread, -101 if e.kind == "send" else -102, e.peer, e.tag, e.size)
                 for e in trace.of("send", "recv")]
    same("events", found, expected)


def paje(path: str, trace: Trace) -> None:
    lines_of(path)
    rows = [row.split(b", ") for row in run("pj_dump", "--float-precision=9", path).split(b"\n")]

    def thread(name: bytes) -> tuple[int, ...]:
        return tuple(map(int, name.split()[1].split(b".")))

    same("states", ((*thread(r[1]), nanoseconds(r[3]), nanoseconds(r[4]), plain(b", ".join(r[7:]))) for r in rows
                    if r[0] == b"State"),
         ((e.node, e.thread, e.time, end, short(e.name)) for e, end in trace.slices()))
    same("links", ((nanoseconds(r[3]), nanoseconds(r[4]), plain(r[6]), *thread(r[7]), *thread(r[8])) for r in rows
                   if r[0] == b"Link"),
         ((s.time, r.time, short(s.comm), s.node, s.thread, r.node, r.thread) for s, r in trace.messages()))
    linked = {line for pair in trace.messages() for line in pair}
    same("events", ((*thread(r[1]), r[2].decode(), nanoseconds(r[3]), plain(r[4])) for r in rows if r[0] == b"Event"),
         ((e.node, e.thread, e.kind, e.time, short(e.name)) for e in trace.lines if e not in linked
          and e.kind in "send recv coll put get acc io spawn mark".split()))
    same("variables", ((plain(r[2].split(b": ", 1)[1]), nanoseconds(r[3]), float(r[6])) for r in rows if r[0] == b"Variable"),
         ((short(name), e.time, value) for e, name, value in trace.series()))


def compare_timeline(trace: Trace, slices: list[Any], flows: dict[int, dict[str, Any]], sizes: list[Any],
                     values: list[Any]) -> None:
    same("slices", slices, ((e.node, e.thread, e.time, end, as_utf8(e.name)) for e, end in trace.slices()))
    same("flows", ((*flow["s"], *flow["f"]) for flow in flows.values()),
         ((s.node, s.thread, s.time, r.node, r.thread, r.time) for s, r in trace.messages()))
    same("sizes", sizes, ((e.kind, e.time, e.size, as_utf8(e.comm)) for e in trace.of("send", "recv", "coll", "put", "io")))
    same("values", values, ((e.time, value) for e, _, value in trace.series()))


def texts_of(stack: Stack) -> tuple[tuple[str, str], ...]:
    return tuple((as_utf8(routine), as_utf8(site)) for routine, site in stack)


def compare_stacks(trace: Trace, calls: list[Any], samples: list[Any], sampled: list[Line]) -> None:
    same("paths of calls", calls,
         ((e.node, e.thread, e.time, texts_of(trace.stack(e)[:-1])) for e in trace.with_path("call")))
    same("samples", samples, ((e.node, e.thread, e.time, texts_of(trace.stack(e))) for e in sampled))


SIZED = ("send", "recv", "coll", "put", "io")


def chrome(path: str, trace: Trace) -> None:
    with open(path, encoding="utf-8") as file:
        whole = json.load(file, parse_float=Decimal)
    events, samples = whole["traceEvents"], whole.get("samples", [])

    def stack(number: Any) -> tuple[tuple[str, str], ...]:
        frame = whole["stackFrames"][str(number)]
        return (*(stack(frame["parent"]) if "parent" in frame else ()), (frame["name"], frame["category"]))

    threads = {e["tid"]: (e["pid"], int(e["args"]["name"].split()[-1])) for e in events if e["name"] == "thread_name"}
    assert not any(e["tid"] in threads for e in events if e["ph"] != "M")
    compare_stacks(trace, [(e["pid"], e["tid"], int(e["ts"] * 1000), stack(e["sf"])) for e in events if "sf" in e],
                   [(*threads[s["tid"]], int(s["ts"] * 1000), stack(s["sf"])) for s in samples], trace.of("sample"))
    same("weights", (s["weight"] * 1000 for s in samples), (int(e.attrs.get(b"period", 0)) for e in trace.of("sample")))
    assert not any(e.get("cat") == "sample" for e in events)
    assert int(run("jq", '[.traceEvents[] | select(.ph == "s")] | length', path)) == len(trace.messages())
    slices, sizes, values = [], [], []
    flows: dict[int, dict[str, Any]] = defaultdict(dict)
    for e in events:
        time = int(e.get("ts", 0) * 1000)
        if e["ph"] == "X":
            slices.append((e["pid"], e["tid"], time, time + int(e["dur"] * 1000), e["name"]))
        elif e["ph"] in "sf":
            assert e["ph"] not in flows[e["id"]]
            flows[e["id"]][e["ph"]] = (e["pid"], e["tid"], time)
        elif e["ph"] == "C":
            values.append((time, float(e["args"]["value"])))
        elif e.get("cat") in SIZED:
            sizes.append((e["cat"], time, e["args"].get("bytes", -1), e["args"].get("comm", "-")))
    compare_timeline(trace, slices, flows, sizes, values)


def decode(path: str, schema: str, message: str) -> dict[str, Any]:
    """protoc's text as dictionaries of lists. It checks the strings for UTF-8, and shows unknown fields as numbers."""
    here = os.path.dirname(__file__)
    stack: list[dict[str, Any]] = [defaultdict(list)]
    for row in run("protoc", f"--decode={message}", f"-I{here}", f"{here}/{schema}.proto", source=path).splitlines():
        key, _, value = row.strip().decode().partition(" ")
        assert not key[0].isdigit(), row
        if key == "}":
            stack.pop()
        elif value == "{":
            stack[-1][key].append(defaultdict(list))
            stack.append(stack[-1][key][-1])
        elif value[0] == '"':
            stack[-1][key[:-1]].append(value[1:-1].encode().decode("unicode_escape").encode("latin-1").decode())
        else:
            stack[-1][key[:-1]].append(float(value) if key.startswith("double") else int(value))
    return stack[0]


def perfetto(path: str, trace: Trace) -> None:
    run("protoc", "--decode_raw", source=path)
    texts, lanes, slices, sizes, values = {}, {}, [], [], []
    flows: dict[int, dict[str, Any]] = defaultdict(dict)
    stacks = defaultdict(list)
    calls: list[Any] = []
    samples: list[Any] = []

    def frame(number: int) -> tuple[str, str]:
        entry = texts["frames", number]
        site = [texts["source_paths", file] for file in entry["source_path_iid"]] + list(map(str, entry["line_number"]))
        return texts["function_names", entry["function_name_id"][0]], ":".join(site) or "-"

    for packet in decode(path, "perfetto", "Trace")["packet"]:
        for interned in packet["interned_data"]:
            texts.update({(table, entry["iid"][0]): (entry["name"] or [entry])[0] for table in interned for entry in interned[table]})
        for track in packet["track_descriptor"]:
            if match := re.match(r"node (\d+)(?: thread (\d+))?", track["name"][0]):
                lanes[track["uuid"][0]] = (int(match[1]), int(match[2] or 0))
        for e in packet["track_event"]:
            (time,), (kind,), lane = packet["timestamp"], e["type"], lanes[e["track_uuid"][0]]
            notes = {texts["debug_annotation_names", note["name_iid"][0]]:
                     (note["int_value"] or note["string_value"] or [texts["debug_annotation_string_values", note["string_value_iid"][0]]])[0]
                     for note in e["debug_annotations"]}
            for number in e["callstack_iid"]:
                (calls if kind == 1 else samples).append((*lane, time, tuple(map(frame, texts["callstacks", number]["frame_ids"]))))
            if kind == 1:
                stacks[lane].append((time, texts["event_names", e["name_iid"][0]]))
            elif kind == 2:
                start, name = stacks[lane].pop()
                slices.append((*lane, start, time, name))
            elif kind == 4:
                values.append((time, e["double_counter_value"][0]))
            elif (category := texts["event_categories", e["category_iids"][0]]) in SIZED:
                sizes.append((category, time, notes.get("bytes", -1), notes.get("comm", "-")))
            for end, field in (("s", "flow_ids"), ("f", "terminating_flow_ids")):
                for flow in e[field]:
                    flows[flow][end] = (*lane, time)
    compare_timeline(trace, slices, flows, sizes, values)
    compare_stacks(trace, calls, samples, trace.of("sample"))


def pprof(path: str, trace: Trace) -> None:
    profile = decode(path, "pprof", "Profile")
    strings = profile["string_table"]
    assert strings[0] == "" and profile["duration_nanos"] == [trace.end - trace.start]
    assert [strings[kind["type"][0]] for kind in profile["sample_type"]] == ["calls", "samples", "sampled", "time"]
    functions = {f["id"][0]: (strings[f["name"][0]], strings[f["filename"][0]]) for f in profile["function"]}
    places = {place["id"][0]: (*functions[line["function_id"][0]], line["line"][0])
              for place in profile["location"] for line in place["line"]}
    found: Counter[Any] = Counter()
    expected: Counter[Any] = Counter()
    for sample in profile["sample"]:
        stack = tuple(places[number] for number in reversed(sample["location_id"]))
        found.update({(stack, column): value for column, value in enumerate(sample["value"])})
    calls = trace.of("call")
    nested = any(outer.end > inner.time for outer, inner in pairwise(sorted(
        trace.of("call", "enter"), key=lambda e: (e.node, e.thread))) if (outer.node, outer.thread) == (inner.node, inner.thread))
    for e in calls + trace.of("sample"):
        stack = tuple((name, *((match[1], int(match[2])) if (match := re.fullmatch(r"(?s)(.+):([1-9]\d*)", site)) else ("", 0)))
                      for name, site in texts_of(trace.stack(e)))
        period = int(e.attrs.get(b"period", 0))
        outside = b"path" in e.attrs and b"call" not in e.attrs
        values = (int(e.attrs.get(b"repeat", 1)), 0, 0, e.dur) if e.kind == "call" else (0, 1, period, period * outside)
        expected.update({(stack, column): value for column, value in enumerate(values)})
    # The time of a call that holds others is less theirs, which only the tidy traces spare us from working out.
    same("values", *([item for item in (+sums).items() if item[0][1] < 3 or not nested] for sums in (found, expected)))


def otf2_stacks(path: str) -> dict[int, tuple[tuple[str, str], ...]]:
    """The calling contexts, from otf2-print's list of definitions."""
    parts = re.split(rb"\n([A-Z_]+) +(\d*) +", run("otf2-print", "-G", path))
    rows = list(zip(parts[1::3], parts[2::3], parts[3::3]))
    sites = {int(match[1]): match[2] for kind, _, rest in rows if kind == b"CALLING_CONTEXT_PROPERTY"
             if (match := re.search(rb'(?s)<(\d+)>, Name: "aims:site".*Value: "(.*)" <\d+>', rest))}
    stacks: dict[int, tuple[tuple[str, str], ...]] = {}
    for kind, number, rest in rows:
        if kind == b"CALLING_CONTEXT":
            routine, site, parent = re.findall(
                rb'(?s)Region: "(.*)" <\d+>, Source code location: (?:UNDEFINED|"(.*)" <\d+>), Parent: (?:UNDEFINED|.* <(\d+)>)', rest)[0]
            frame = (routine, site or sites.get(int(number), b"-"))
            stacks[int(number)] = (*(stacks[int(parent)] if parent else ()), *texts_of((frame,)))
    return stacks


def otf2(path: str, trace: Trace) -> None:
    """otf2-print shows a name as it is, line ends and all, so records are told apart by how they start."""
    text = run("otf2-print", "-Werror", path)
    parts = re.split(rb"\n([A-Z_]+) +(\d+) +(\d+) +", text)
    edges, messages, others, calls, samples = [], [], [], [], []
    contexts = otf2_stacks(path)
    for record, location, time, rest in zip(parts[1::4], parts[2::4], parts[3::4], parts[4::4]):
        place = (int(location) % 2**32, int(location) >> 32, int(time))
        if record in (b"ENTER", b"LEAVE"):
            edges.append((*place, record, re.findall(rb'(?s)Region: "(.*?)" <\d+>', rest)[0]))
            calls += [(*place, contexts[int(number)]) for number in re.findall(rb'(?s)CALLING_CONTEXT; ".*?" <(\d+)>', rest)]
        elif record == b"CALLING_CONTEXT_SAMPLE":
            samples.append((*place, contexts[int(re.findall(rb"<(\d+)>, Unwind", rest)[0])]))
        elif record in (b"MPI_SEND", b"MPI_ISEND", b"MPI_RECV", b"MPI_IRECV"):
            peer, tag, size = map(int, re.findall(rb"(?s)<(\d+)>\), Comm.*?, Tag: (\d+), Length: (\d+)", rest)[0])
            messages.append((*place, record[-4:].lower().decode(), peer, tag, size))
        elif record in (b"MPI_COLLECTIVE_END", b"NON_BLOCKING_COLLECTIVE_COMPLETE"):
            others.append((place[0], "coll", int(re.findall(rb", Sent: (\d+)", rest)[0])))
        elif kind := {b"RMA_PUT": "put", b"RMA_GET": "get", b"RMA_ATOMIC": "acc", b"IO_OPERATION_BEGIN": "io"}.get(record):
            others.append((place[0], kind, int(re.findall(rb"(?:Bytes|Sent|Request): (\d+)", rest)[0])))
    same("regions", edges, ((e.node, e.thread, time, record, e.name) for e, end in trace.slices() if e.kind != "flush"
                            for time, record in ((e.time, b"ENTER"), (end, b"LEAVE"))))
    same("messages", messages, ((e.node, e.thread, e.time, e.kind, e.peer, e.tag % 2**32, e.size)
                                for e in trace.of("send", "recv") if e.peer in trace.nodes))
    compare_stacks(trace, calls, samples, trace.with_path("sample"))
    assert b'Value: "path"' not in text
    same("transfers", others, ((e.node, e.kind, max(e.size, 0)) for e in trace.of("coll", "put", "get", "acc")
                               + trace.file_operations(b"read", b"write", b"sync", b"flush")))


def compare_field(trace: Trace, busy: Sequence[float], sent: Sequence[float]) -> None:
    def single(value: float) -> float:
        return float(struct.unpack("f", struct.pack("f", value))[0])

    assert len(busy) == len(sent) == BINS * len(trace.nodes)
    for row, node in enumerate(trace.nodes):
        for index, (share, size) in enumerate(zip(*trace.field(node, BINS)), row * BINS):
            assert abs(busy[index] - share) < 2e-6, f"cell {index}: busy {busy[index]}, expected {share}"
            assert single(sent[index]) == single(size), f"cell {index}: sent {sent[index]}, expected {size}"


def avs_cells(path: str, trace: Trace) -> None:
    from vtkmodules.vtkIOGeometry import vtkAVSucdReader

    reader = vtkAVSucdReader()
    reader.SetFileName(path)
    reader.Update()
    grid = reader.GetOutput()
    cells = range(grid.GetNumberOfCells())
    busy, sent, nodes = ([grid.GetCellData().GetArray(name).GetValue(cell) for cell in cells]
                         for name in ("busy", "sent", "Material Id"))
    compare_field(trace, busy, sent)
    assert nodes[::BINS] == trace.nodes
    left, right, bottom, top, _, _ = grid.GetCell(cells[-1]).GetBounds()
    assert abs(right * 1e9 / trace.end - 1) < 1e-6 and left < right and (bottom + 1, top) == (len(trace.nodes),) * 2


def avs_field(path: str, trace: Trace) -> None:
    from pymol import cmd

    cmd.load(path, "field", format="fld")
    field = cmd.get_volume_field("field")
    compare_field(trace, *(field[:, :, layer].T.flatten().tolist() for layer in (0, 1)))


def explorer(path: str, trace: Trace) -> None:
    first, *rest = lines_of(path)
    assert first == b"#!/usr/explorer/bin/explorer cxLattice plain 1.0"
    numbers = [float(word) for line in rest for word in line.split()]
    assert numbers[:7] == [2, BINS, len(trace.nodes), 2, 4, 0, 1]
    assert trace.start / 1e9 < numbers[7] < numbers[8] < trace.end / 1e9
    compare_field(trace, numbers[11::2], numbers[12::2])


READERS: dict[str, Callable[[str, Trace], None]] = {
    ".sddf": pablo, ".trf": paragraph, ".alog": upshot, ".paje": paje, ".json": chrome, ".pftrace": perfetto,
    ".pprof": pprof, ".otf2": otf2, ".inp": avs_cells, ".fld": avs_field, ".lat": explorer,
}

if __name__ == "__main__":
    READERS[os.path.splitext(sys.argv[1])[1]](sys.argv[1], Trace(sys.argv[2]))
