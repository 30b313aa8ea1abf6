#!/bin/bash
# The examples of the README and the manual run, and print what is shown. t/manual/ has the tutorial's traces, from
# which all that is shown is made. With UPDATE=1, the pages get what their examples print now.
. "$(dirname "$0")/mpi/lib.sh"

# Scripts stand in for Slurm and the container. With REAL_SLURM=1, those for Slurm give way to a cluster at hand.
mkdir bin
cp "$ROOT"/t/manual/bin/* bin
[ -z "${REAL_SLURM:-}" ] || rm bin/srun bin/sbatch
export PATH=$PWD/bin:$PATH PKG_CONFIG_PATH=$BUILD/lib/pkgconfig BUILD
unset MAKEFLAGS

# examples PAGE [OPTION...]: in a folder with the tutorial's files. Its `app` is a short run of flame.
examples() {
	! grep -q '^\$ .*aimsfs mount' "$ROOT/$1" || [ -w /dev/fuse ] || skip 'FUSE is not available'
	[[ $1 != *xinstrument* ]] || need cmake make
	[[ $1 != *record* ]] || need mpicc.mpich gfortran
	at_exit fusermount3 -uz "$PWD/t"
	cp "$ROOT"/t/manual/*.aims "$ROOT/man/flame.c" .
	[[ $1 == *cookbook* ]] || cp slow.aims trace.aims
	[ -e ../flame ] || mpicc.openmpi -g -o ../flame flame.c
	printf '#!/bin/sh\nexec %s 32 20\n' "$SCRATCH/flame" >app
	chmod +x app
	limited "$ROOT/t/tools/examples.py" ${UPDATE:+--update} "${@:2}" "$ROOT/$1"
}

# t/0110-tutorial.sh runs the commands that make the traces.
MAKES_TRACES='^(mpicc|mpirun|aimsfs record|sed|kill|wait|until) ?'
for page in README.md man/aimsfs-tutorial.7; do
	check "$page" under openmpi examples "$page" --skip "$MAKES_TRACES"
done

# The pages on PVM and on atopg have their tests beside those of their subjects.
mapfile -t pages < <(cd "$ROOT" && grep -l '^\$ ' man/*.[1-7] | grep -vE 'tutorial|pvm|atopg')
for page in "${pages[@]}"; do
	check "$page" under openmpi examples "$page"
done

finish
