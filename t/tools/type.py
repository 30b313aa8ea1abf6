#!/usr/bin/env python3
"""type.py SETUP LINE...: types each line into an interactive bash, tabs and all, and prints the words that aimsfs got.

The shell first runs SETUP. The words of a line are joined by |."""
import os
import pty
import sys

# Bash reads the keys in order, so nothing here waits. Only Enter runs the function: completion finds the program.
keys = [sys.argv[1], """report() { local IFS='|'; printf '%s\\n' "${*:2}" >&9; }"""]
keys += [line + "\x01report " for line in sys.argv[2:]] + ["exit", ""]
os.dup2(1, 9)
shell, terminal = pty.fork()
if not shell:
    os.environ.update(TERM="dumb", INPUTRC=os.devnull, HISTFILE=os.devnull)
    os.execlp("bash", "bash", "--norc", "--noprofile", "-i")
os.write(terminal, "\n".join(keys).encode())
try:
    while os.read(terminal, 4096):
        pass
except OSError:  # the terminal has closed
    pass
os.waitpid(shell, 0)
