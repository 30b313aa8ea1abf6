#!/bin/bash
# carry.sh TREE PACKAGE...: makes an installed tree fit for other machines. It adds the libraries that a cluster is
# likely to lack, and the licences of those and of the PACKAGEs, which are linked in.
#
# Only a path inside our own programs leads to the libraries. No variable does, so a job never finds them; and that
# path comes before LD_LIBRARY_PATH, so the job's libraries never reach our programs. What runs inside a job or as a
# rank of one gets no such path.
set -eu -o pipefail
shopt -s extglob nullglob
export LC_ALL=C
licence=$(realpath "$(dirname "$0")/../LICENSE")
cd "$1"
shift
CARRIED=lib/aimsfs/carried DOCUMENTS=share/doc/aimsfs
GLIBC='@(ld-*|ld64|lib@(c|m|dl|rt|pthread)).so*'
ON_ANY_HOST="@($GLIBC|lib@(gcc_s|stdc++|z|tirpc).so*)"

die() {
	echo "make dist: $*" >&2
	exit 1
}

# carry_for FILE: copies what it needs, and what that needs.
carry_for() {
	local name path
	for name in $(patchelf --print-needed "$1"); do
		# shellcheck disable=SC2053 # a pattern
		[[ $name != $ON_ANY_HOST && ! -e $CARRIED/$name ]] || continue
		path=$(ldd "$1" | awk -v name="$name" '$1 == name { print $3 }')
		[[ $path == ?(/usr)/lib/* ]] || die "$name is not the system's, so its licence is not known: ${path:-no path}"
		install -D -m 644 "$path" "$CARRIED/$name"
		originals+=("*/$(basename "$(realpath "$path")")")
		carry_for "$path"
	done
}

# lead_to_carried PROGRAM PATH: from the program's own folder. An RPATH also holds for what its libraries need.
lead_to_carried() {
	carry_for "$1"
	patchelf --force-rpath --set-rpath "\$ORIGIN/$2" "$1"
}

# needs_only FILE PATTERN
needs_only() {
	local name
	for name in $(patchelf --print-needed "$1"); do
		# shellcheck disable=SC2053
		[[ $name == $2 ]] || die "$1 runs in jobs, and must not need $name"
	done
}

# Debian alone calls MPICH's library libmpich.so.12. The program gets the usual name, and an empty library of that name,
# which the loader tries after LD_LIBRARY_PATH, leads on to Debian's.
take_site_mpi() {
	needs_only "$1" "@($GLIBC|libmpi*)"
	patchelf --remove-rpath "$1"
	patchelf --print-needed "$1" | grep -x libmpich.so.12 >/dev/null || return 0
	mkdir lib/aimsfs/mpich
	$CC -shared -nostdlib -s -Wl,-soname,libmpi.so.12 -o lib/aimsfs/mpich/libmpi.so.12 -x c /dev/null
	patchelf --add-needed libmpich.so.12 lib/aimsfs/mpich/libmpi.so.12
	patchelf --replace-needed libmpich.so.12 libmpi.so.12 "$1"
	patchelf --set-rpath "\$ORIGIN/mpich" "$1"
}

# Debian's notices refer to the common licences by their paths.
add_licences() {
	local package common
	for package; do
		install -D -m 644 "/usr/share/doc/$package/copyright" "$DOCUMENTS/licences/$package"
	done
	for common in /usr/share/common-licenses/*; do
		! grep -rqE "$common([^-]|$)" $DOCUMENTS/licences || install -m 644 "$common" $DOCUMENTS/licences
	done
	install -m 644 "$licence" $DOCUMENTS
}

describe() {
	local glibc
	glibc=$(objdump -p "${binaries[@]}" "$CARRIED"/* | grep -oE 'GLIBC_[0-9.]+' | sort -V | tail -n 1)
	cat <<-END
		aimsfs tells you why your MPI or PVM program is slow, or where it hangs.

		This folder needs Linux on $(uname -m), with glibc ${glibc#GLIBC_} or later. It may be moved.

		    export PATH=\$PWD/bin:\$PATH    # or: module use \$PWD/share/modulefiles; module load aimsfs
		    aimsfs check                  # says what works on this machine
		    man aimsfs-tutorial aimsfs-install

		It holds these libraries of others, unchanged, in $CARRIED or linked in. Their licences are in
		$DOCUMENTS/licences. On $(sed -n 's/^PRETTY_NAME="\(.*\)"/\1/p' /etc/os-release), \`apt-get source\` with
		the last column gives their sources. You may replace a library in that folder with your own.

	END
	dpkg-query -W -f '    ${Package;-28} ${source:Package}=${source:Version}\n' "$@" | sort -u
}

command -v dpkg-query >/dev/null || die "the binary archive is made on Debian or Ubuntu; \`make dist-source\` works anywhere"
command -v patchelf >/dev/null || die "patchelf is missing; \`make setup dist\` installs it"
binaries=(bin/* lib/aimsfs/{aims-*,analyze-*,*.so}) originals=()
strip --strip-unneeded "${binaries[@]}"
for file in "${binaries[@]}"; do
	case $file in
	bin/*) lead_to_carried "$file" ../$CARRIED ;;
	*/aims-courier) lead_to_carried "$file" carried ;;
	*/analyze-*) take_site_mpi "$file" ;;
	*) needs_only "$file" "$GLIBC" ;;
	esac
done
owners=$(dpkg-query -S "${originals[@]}" | cut -d: -f1)
# shellcheck disable=SC2086 # one word a package
set -- $owners "$@"
add_licences "$@"
describe "$@" >README
