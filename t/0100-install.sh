#!/bin/bash
# The installed tree, the archive and the package, each used from outside the checkout.
. "$(dirname "$0")/mpi/lib.sh"

in_checkout() {
	local build
	build=$(realpath --relative-to="$ROOT" "$BUILD")
	limited make -s -o all -o "$build/dist/xinstrument" -C "$ROOT" B="$build" "$@"
}

# made GOAL: sets `product` to the path of what it makes.
made() {
	[[ $1 = dist-binary ]] || git -C "$ROOT" rev-parse HEAD >/dev/null 2>&1 || skip "this is not a git checkout"
	product=$(in_checkout "$1" | tail -n 1 | sed "s|^[^/]|$ROOT/&|")
}

# works_from PREFIX: with nothing of the build in PATH.
works_from() {
	PATH=$1/bin:${PATH#"$BUILD/bin:"}
	xinstrument mpicc.openmpi -g -O2 -o heat "$ROOT/t/mpi/heat.c"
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

# with_modules FOLDER SCRIPT: in a shell that has only the system's PATH, after `module use FOLDER`.
# shellcheck disable=SC2016 # for the inner shell
with_modules() {
	env -i HOME="$PWD" PATH=/usr/bin:/bin LMOD_IGNORE_CACHE=1 bash -ec \
		'. /usr/share/lmod/lmod/init/bash; unset MANPATH; module use "$1"; eval "$2"' - "$@"
}

# shellcheck disable=SC2016 # for the inner shell
loads_as_module() {
	[ -e /usr/share/lmod/lmod/init/bash ] || skip "Lmod is not installed"
	in_checkout install PREFIX="$PWD/first"
	mkdir -p {copied,linked}/aimsfs
	cp first/share/modulefiles/aimsfs/* copied/aimsfs
	same "$(with_modules "$PWD/copied" 'module load aimsfs; command -v aimsfs')" "$PWD/first/bin/aimsfs"
	mv first moved
	ln -s "$PWD"/moved/share/modulefiles/aimsfs/* linked/aimsfs
	same "$(with_modules "$PWD/linked" 'module load aimsfs; command -v aimsfs')" "$PWD/moved/bin/aimsfs"
	with_modules "$PWD/moved/share/modulefiles" '
		module load aimsfs
		realpath "$(pkg-config --variable=prefix aims)"
		echo "${LD_LIBRARY_PATH-none} ${MANPATH-none} $XDG_DATA_DIRS"
		set +e; . /usr/share/bash-completion/bash_completion; __load_completion aimsfs; set -e
		complete -p aimsfs | grep -o "F _aimsfs"
		module unload aimsfs
		echo "$PATH"
		export MANPATH=/site/man
		module load aimsfs
		echo "$MANPATH"' >said
	diff said - <<-END
		$PWD/moved
		none none $PWD/moved/share:/usr/local/share:/usr/share
		F _aimsfs
		/usr/bin:/bin
		$PWD/moved/share/man:/site/man
	END
}
check 'Lmod loads the module file where it is, through a link, as a copy, and after a move' loads_as_module

binary_archive() {
	need patchelf dpkg-query
	made dist-binary
	tar -xzf "$product"
	mv aimsfs-* "$SCRATCH/moved binary"
	PATH="$SCRATCH/moved binary/bin:${PATH#"$BUILD/bin:"}"
	compile endings
	record 2 ./endings
	agrees_with_ledgers
	limited "mpirun.$MPI" -n 2 aimsfs analyze trace.aims
	# With rubbish for each carried library ahead of the system's, a program starts only if it takes its own.
	mkdir rubbish
	for name in libfuse3.so.3 libdw.so.1 libelf.so.1 liblz4.so.1 $(ls "$SCRATCH/moved binary/lib/aimsfs/carried"); do
		echo rubbish >"rubbish/$name"
	done
	LD_LIBRARY_PATH=$PWD/rubbish aimsfs cat trace.aims tune/diagnosis tally/sites | grep 'endings\.c:[0-9]'
	for program in "$SCRATCH/moved binary"/bin/*; do
		LD_LIBRARY_PATH=$PWD/rubbish "$program" --help >/dev/null
	done
}
check 'the binary archive records and analyzes after a move, with its own libraries' under mpich binary_archive

keeps_libraries_from_jobs() {
	cd "$SCRATCH/moved binary" || skip "there is no binary archive"
	# shellcheck disable=SC2016 # for the job's shell
	echo 'int LZ4_versionNumber(void), system(); int main(void) { return !LZ4_versionNumber() || system("env; cat /proc/$PPID/maps"); }' |
		gcc -w -x c -o "$SCRATCH/job" - -llz4
	bin/aimsfs record -o "$SCRATCH/job.aims" -- "$SCRATCH/job" >"$SCRATCH/seen"
	grep -q 'moved binary/lib/aimsfs/libaims\.so' "$SCRATCH/seen"
	grep -q ' /usr/lib/.*/liblz4\.so' "$SCRATCH/seen"
	refute grep carried "$SCRATCH/seen"
	refute grep -E 'liblz4|carried' <(objdump -p lib/aimsfs/analyze-*)
}
check 'no carried library reaches a job' keeps_libraries_from_jobs

has_licences() {
	cd "$SCRATCH/moved binary" || skip "there is no binary archive"
	grep -q 'Lesser General Public\|LGPL' share/doc/aimsfs/licences/libfuse3-*
	grep -q 'GNU LESSER GENERAL' share/doc/aimsfs/licences/LGPL-2.1
	grep -q CLIPS share/doc/aimsfs/licences/libclips-dev
	grep -q ' elfutils=[0-9]' README
	[[ $(getconf GNU_LIBC_VERSION) != 'glibc 2.3'[456] ]] || grep 'glibc 2\.34 or later' README
}
check 'it has their licences, and needs no newer glibc than that of RHEL 9' has_licences

spack_recipe() {
	made dist-spack
	cp -R "$product" repository
	python3 -m compileall -q repository
	cd repository/packages/aimsfs || return
	grep -F "version(\"$(aimsfs --version | cut -d ' ' -f 2)\", sha256=\"$(sha256sum aimsfs-*.tar.gz | cut -c -64)\")" package.py
	grep -F "}/$(echo aimsfs-*.tar.gz)\"" package.py
	# What it can switch off is what the build can leave out, but for the MPIs and PVM.
	same "$(sed -n 's/^    "[a-z0-9]*": "\(.*\)",$/\1/p' package.py | sort | xargs)" \
		"$(grep -oP '(?<=-DHAVE_)\w+' "$BUILD/flags" | grep -vE 'MPI|PVM' | sort | xargs)"
}
check "Spack's recipe names the source archive beside it, and each optional library" spack_recipe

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
	made dist-source
	tar -xzf "$product"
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
check 'the source archive; without the optional libraries the core builds, records, and says what is left out' \
	under openmpi archives

# The replay needs a temporary file for a run this long, so without one only stored results can be served.
mended_build() {
	cd "$SCRATCH/bare" || skip "there is no tree from the archive"
	"$BUILD/t/bench/generate" 4 600000 old.aims
	build/bin/aimsfs analyze old.aims
	TMPDIR=/nowhere build/bin/aims-waits old.aims >stored
	echo '/* mended */' >>filters/replay/analysis/waits.c
	make_bare build/bin/aims-waits
	TMPDIR=/nowhere must_fail 1 'temporary file' build/bin/aims-waits old.aims
}
check 'a build from other sources, of the same version, does not serve stored analyses' under openmpi mended_build

finish
