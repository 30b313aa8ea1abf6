#!/bin/bash
# `make page-check`: the page against the files at sizes that are too large for `make test`, and on recorded runs.
# It speaks TAP. $PAGE_BROWSER chooses the browser, and $ONLY some of the runs.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/page/lib.sh"
set -e

# A thinner slab soon makes more events than a page holds.
lammps() {
	sed "s/0 12 0 12/0 ${SIDE:-12} 0 ${SIDE:-12}/" "$ROOT/t/mpi/slab.lammps" >slab.lammps
	limited aimsfs record -o "$1" -- "${@:2}" mpirun.openmpi --oversubscribe -n 4 lmp -in slab.lammps \
		-var steps "$STEPS" -log none >/dev/null
}

make_trace() {
	case $1 in
	nodes-512) ring 512 300 300 | aimsfs pack -o "$1.aims" ;;
	nodes-65536) ring 65536 3 40000 | aimsfs pack -o "$1.aims" ;;
	killed-512) mixed "$1.aims" 512 60 threaded=8 killed=1 ;;
	lammps) STEPS=300 lammps "$1.aims" ;;
	lammps-long) SIDE=4 STEPS=2500 lammps "$1.aims" ;;
	lammps-killed) STEPS=1000000 lammps "$1.aims" timeout 25 || true ;;
	esac
}

pages=()
for name in nodes-512 nodes-65536 killed-512 lammps lammps-long lammps-killed; do
	[[ $name == *"${ONLY-}"* ]] || continue
	make_trace $name
	page_of $name
	echo "# $name.html has $(wc -c <$name.html) bytes"
	pages+=("$name:50")
done
EXACT=${pages[*]} LIMIT=3600 in_browser exact
