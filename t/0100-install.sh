#!/bin/bash
# The installed tree, the archive and the package, each used from outside the checkout.
. "$(dirname "$0")/mpi/lib.sh"

in_checkout() {
	limited make -s -o all -C "$ROOT" B="$(realpath --relative-to="$ROOT" "$BUILD")" "$@"
}

# works_from PREFIX: with nothing of the build in PATH.
works_from() {
	PATH=$1/bin:${PATH#"$BUILD/bin:"}
	xinstrument mpicc.openmpi -g -O2 -o heat "$ROOT/man/heat.c"
	record 2 ./heat
	same "$(rows profile | awk '$1 == "smooth" || $1 == "MPI_Allreduce" { print $2 }' | xargs)" "300 300"
	aims-diagnose trace.aims | grep -q .
	mounted trace.aims t
	aimsfs cat trace.aims profile | cmp - t/profile
	aimsfs umount t
}

installs() {
	in_checkout install DESTDIR="$PWD/stage" PREFIX=/opt/tools
	cp -a stage/opt/tools 'moved away'
	in_checkout uninstall DESTDIR="$PWD/stage" PREFIX=/opt/tools
	same "$(find stage ! -type d -o -name aimsfs)" ""
	[ -s 'moved away/share/man/man1/aimsfs-record.1' ]
	works_from "$PWD/moved away"
}
check 'make install and uninstall; the tree works after it is moved' under openmpi installs

packages() {
	need dpkg-deb dpkg-shlibdeps
	in_checkout deb
	dpkg-deb --field "$BUILD"/aimsfs_*.deb Depends | grep -q liblz4
	dpkg-deb -x "$BUILD"/aimsfs_*.deb root
	works_from "$PWD/root/usr"
}
check 'make deb' under openmpi packages

# An empty PKG_CONFIG_LIBDIR hides the optional libraries, but for those that have only a header to show.
make_bare() {
	LIMIT=600 PKG_CONFIG_LIBDIR=/nowhere MAKEFLAGS='' limited make -s -j2 CFLAGS=-O0 MPICC=mpicc.openmpi WERROR=1 "$@"
}

archives() {
	git -C "$ROOT" rev-parse HEAD >/dev/null 2>&1 || skip "this is not a git checkout"
	tar -xzf "$(in_checkout dist | sed "s|^[^/]|$ROOT/&|")"
	mv aimsfs-* "$SCRATCH/bare"
	cd "$SCRATCH/bare" || return
	make_bare >said
	grep -q 'left out: aimsfs mount (install libfuse3-dev' said
	grep -q 'left out: recording under MPICH' said
	PATH=$PWD/build/bin:$PATH
	compile endings
	record 2 ./endings
	agrees_with_ledgers
	mkdir empty
	must_fail 1 'libfuse3' aimsfs mount trace.aims empty
}
check 'make dist; without the optional libraries the core builds, records, and says what is left out' \
	under openmpi archives

# The replay needs a temporary file for a run this long, so without one only stored results can be served.
mended_build() {
	cd "$SCRATCH/bare" || skip "there is no tree from the archive"
	"$BUILD/t/bench/generate" 4 200000 old.aims
	build/bin/aimsfs analyze old.aims
	TMPDIR=/nowhere build/bin/aims-waits old.aims >stored
	echo '/* mended */' >>filters/replay/analysis/waits.c
	make_bare build/bin/aims-waits
	TMPDIR=/nowhere must_fail 1 'temporary file' build/bin/aims-waits old.aims
}
check 'a build from other sources, of the same version, does not serve stored analyses' under openmpi mended_build

finish
