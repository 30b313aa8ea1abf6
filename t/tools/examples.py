#!/usr/bin/env python3
"""Runs the examples of a manual page or of the README in one shell, in the current folder.

A command starts with "$ " and goes on after "> ". If lines follow it, they are what it must print, white space apart.
In a page, the comment "$ COMMAND" is a command that the reader does not see, and the comment "file NAME" saves the
next display under that name.
"""
import argparse
import dataclasses
import pathlib
import re
import subprocess
import sys
import tempfile
import textwrap

COMMENT = '.\\" '
END_JOBS = "trap 'jobs -p | xargs -r kill' EXIT\n"


@dataclasses.dataclass
class Example:
    command: str
    shown: range = range(0)  # the numbers of its lines of output


class Page:
    """The lines of a manual page; display[n] is line n as the reader sees it, if it lies in a display."""
    width = 72

    def __init__(self, path):
        self.lines = path.read_text().split("\n")
        self.display = dict(self.displayed())

    def displayed(self):
        inside = False
        for number, line in enumerate(self.lines):
            if line.startswith((".Bd", ".Ed")):
                inside = line.startswith(".Bd")
            elif inside and not line.startswith(COMMENT):
                yield number, line.removeprefix("\\&").replace("\\e", "\\")

    def encode(self, line):
        return ("\\&" if line.startswith((".", "'")) else "") + line.replace("\\", "\\e")

    def run_of(self, start, belongs):
        end = start
        while end in self.display and belongs(self.display[end]):
            end += 1
        return range(start, end)

    def text(self, numbers):
        return "".join(self.display[number] + "\n" for number in numbers)

    def examples(self):
        for number, line in enumerate(self.lines):
            if line.startswith(COMMENT + "$ "):
                yield Example(line[len(COMMENT) + 2:])
            elif line.startswith(COMMENT + "file "):
                content = self.text(self.run_of(number + 2, lambda _: True))
                yield Example(f"cat >{line.split()[-1]} <<'END-OF-FILE'\n{content}END-OF-FILE")
            elif self.display.get(number, "").startswith("$ "):
                more = self.run_of(number + 1, lambda text: text.startswith("> "))
                command = "\n".join(self.display[each][2:] for each in range(number, more.stop))
                yield Example(command, self.run_of(more.stop, lambda text: not text.startswith("$ ")))


class Readme(Page):
    width = 110

    def displayed(self):
        inside = False
        for number, line in enumerate(self.lines):
            if line.startswith("```"):
                inside = not inside
            elif inside:
                yield number, line

    def encode(self, line):
        return line


def run(examples):
    """What each printed on standard output. Exits if one fails."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = [pathlib.Path(folder, str(number)) for number in range(len(examples))]
        script = "".join(f"{{ {each.command}\n}} >{output}\n" for each, output in zip(examples, outputs))
        status = subprocess.run(["bash", "-e", "-c", END_JOBS + script + "wait"], stdin=subprocess.DEVNULL,
                                check=False).returncode
        printed = [output.read_text(errors="replace") for output in outputs if output.exists()]
    if status:
        sys.exit(f"$ {examples[len(printed) - 1].command}\n{printed[-1]}exits with {status}")
    return printed


def fitted(printed, width):
    """Sentences are folded. Tables and timelines, whose cells are apart by several spaces, are not."""
    for line in printed.expandtabs().rstrip("\n").split("\n"):
        if len(line) <= width or line.startswith("#") or re.search(r"\S  +\S", line):
            yield line.rstrip()
        else:
            indent = " " * len(re.match(r" *(\d+\. )?", line)[0])
            yield from textwrap.wrap(line, width, subsequent_indent=indent, break_long_words=False,
                                     break_on_hyphens=False)


def matches(pattern, example):
    return pattern and re.search(pattern, example.command)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip", metavar="PATTERN", help="leave out the commands that match")
    parser.add_argument("--loose", metavar="PATTERN", help="let the commands that match print anything")
    parser.add_argument("--update", action="store_true", help="write what they print into the page")
    parser.add_argument("page", type=pathlib.Path)
    options = parser.parse_args()
    page = (Readme if options.page.suffix == ".md" else Page)(options.page)
    examples = [each for each in page.examples() if not matches(options.skip, each)]
    if not examples:
        sys.exit(f"{options.page} has no examples")
    stale = [(each, printed) for each, printed in zip(examples, run(examples))
             if each.shown and not matches(options.loose, each) and page.text(each.shown).split() != printed.split()]
    if options.update:
        for each, printed in reversed(stale):
            page.lines[each.shown.start:each.shown.stop] = map(page.encode, fitted(printed, page.width))
        options.page.write_text("\n".join(page.lines))
    elif stale:
        each, printed = stale[0]
        sys.exit(f"{options.page.name} shows\n$ {each.command}\n{page.text(each.shown)}but it prints\n{printed}"
                 "If that is right, run this test with UPDATE=1.")


main()
