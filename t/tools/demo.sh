#!/bin/bash
# `make demo`: records a small MPI program, mounts its trace, and shows the profile and the diagnosis.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
build=${BUILD:-$root/build}
export PATH=$build/bin:$PATH
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
folder=${1:-$build/demo}
mkdir -p "$folder/t"
cd "$folder"
rm -f flame.aims
cp "$root/man/flame.c" .

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

show mpicc -g -O2 -o flame flame.c
show aimsfs record -o flame.aims -- mpirun -n "$(($(nproc) >= 8 ? 4 : 2))" ./flame
if show aimsfs mount flame.aims t; then
	trap 'aimsfs umount t' EXIT
	show ls t
	show cat t/profile
	show cat t/tune/diagnosis
else
	echo "There is no FUSE here, so the demo goes on with \`aimsfs cat\`."
	show aimsfs cat flame.aims profile
	show aimsfs cat flame.aims tune/diagnosis
fi
printf '\nThe trace is %s/flame.aims. To go on: man -l %s/man/aimsfs-tutorial.7\n' "$PWD" "$root"
