#!/bin/bash
# The binary archive, the source archive and a clone by URL: each is installed outside the checkout by a user who is not
# root, and records and diagnoses LAMMPS. That takes two full builds, so CI does not run it.
#
# Run it as root after `make dist`: it becomes the user nobody, and hides libraries in a mount namespace of its own.
# CC and WERROR reach the builds. On busy cores the diagnosis cannot name the routine, so there let PRIORITY be a command
# to come before the run of LAMMPS, such as `nice -n -19`.
. "$(dirname "$0")/../lib/harness.sh"
[ "$(id -u)" = 0 ] || skip_rest "it needs root, to become another user"
version=$(aimsfs --version | cut -d ' ' -f 2)
LIMIT=3600
cp "$BUILD/aimsfs-$version"{,-linux-*}.tar.gz "$ROOT/t/mpi/slab.lammps" .
git clone -q --bare "$ROOT" aimsfs.git
chown -R nobody .

# as_user COMMAND...: in a home of its own, with nothing of the checkout in PATH. $SHIFT is a command to come first.
as_user() {
	# shellcheck disable=SC2086
	limited ${SHIFT:-} setpriv --reuid=nobody --regid=nogroup --clear-groups \
		env HOME="$PWD" PATH="${prefix:+$prefix/bin:}/usr/bin:/bin" "$@"
}

new_home() {
	need lmp mpirun.openmpi
	install -d -o nobody "$1"
	cd "$1" || return
}

records() {
	as_user aimsfs check
	SHIFT="${PRIORITY:-} ${SHIFT:-}" as_user aimsfs record -- \
		mpirun.openmpi -n 2 lmp -in ../slab.lammps -var steps 200 -log none >/dev/null
}

# The left rank has three quarters of the atoms, whose forces take most of the time.
diagnoses() {
	as_user aimsfs cat trace.aims tune/diagnosis | tee "$SCRATCH/diagnosis"
	as_user aimsfs cat trace.aims tune/findings | grep -E 'imbalance.*PairLJCut::compute'
	grep -qE 'uneven work on (node|rank) 0' "$SCRATCH/diagnosis"
}

# hide LIBRARY...: from now on, the user's commands run where the system lacks them.
hide() {
	local layer system name file
	layer=$(mktemp -d -p "$SCRATCH") system=$(dirname "$(realpath "$(gcc -print-file-name=libc.so.6)")")
	chmod 755 "$layer"
	for name; do
		for file in "$system/$name" "$(realpath "$system/$name")"; do
			[ -e "$layer/${file##*/}" ] || mknod "$layer/${file##*/}" c 0 0
		done
	done
	printf '%s\n' "mount -t overlay -o lowerdir=$layer:$system none $system && exec \"\$@\"" >"$layer.sh"
	SHIFT="unshare -m sh $layer.sh"
	for name; do
		refute as_user test -e "$system/$name"
	done
}

binary_archive() {
	new_home binary
	as_user tar -xzf "../aimsfs-$version"-linux-*.tar.gz
	as_user mv aimsfs-* moved
	prefix=$PWD/moved
	# shellcheck disable=SC2046 # one word a library
	hide $(ls moved/lib/aimsfs/carried)
	records
	diagnoses
}
check 'the binary archive, moved, where the system lacks its libraries' binary_archive

# from_source FOLDER: it is deleted once it is installed.
from_source() {
	as_user make -s -C "$1" -j "$(nproc)" install PREFIX="$PWD/.local" >/dev/null
	rm -rf "$1"
	prefix=$PWD/.local
	records
	diagnoses
}

source_archive() {
	new_home source
	as_user tar -xzf "../aimsfs-$version.tar.gz"
	from_source "aimsfs-$version"
}
check 'the source archive' source_archive

clone() {
	new_home clone
	as_user git clone -q "file://$SCRATCH/aimsfs.git"
	from_source aimsfs
}
check 'a clone by URL' clone

[ ! -e diagnosis ] || sed 's/^/# /' diagnosis
finish
