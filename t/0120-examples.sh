#!/bin/bash
# The examples of the README and the manual run, and print what is shown. t/manual/ has the tutorial's traces, from
# which all that is shown is made. With UPDATE=1, the pages get what their examples print now.
. "$(dirname "$0")/mpi/lib.sh"

# examples PAGE [OPTION...]
examples() {
	! grep -q '^\$ .*aimsfs mount' "$ROOT/$1" || [ -w /dev/fuse ] || skip 'FUSE is not available'
	at_exit fusermount3 -uz "$PWD/t"
	cp "$ROOT"/t/manual/* "$ROOT/man/flame.c" .
	limited "$ROOT/t/tools/examples.py" ${UPDATE:+--update} "${@:2}" "$ROOT/$1"
}

# t/0110-tutorial.sh runs the commands that make the traces.
MAKES_TRACES='^(mpicc|mpirun|aimsfs record|sed|kill|wait|until) ?'
for page in README.md man/aimsfs-tutorial.7; do
	check "$page" under openmpi examples "$page" --skip "$MAKES_TRACES"
done

finish
