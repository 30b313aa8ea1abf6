#!/bin/sh
# deb.sh FOLDER VERSION: makes a Debian package, beside FOLDER, of the tree that is installed in FOLDER/debian/aimsfs.
set -eu
licence=$(dirname "$0")/../LICENSE
tree=debian/aimsfs
install -D -m 644 "$licence" "$1/$tree/usr/share/doc/aimsfs/copyright"
cd "$1"
binaries=$(find $tree -type f -exec sh -c 'head -c 4 "$1" | grep -q ELF' - {} \; -print)
# shellcheck disable=SC2086 # one word a file
strip --strip-unneeded $binaries
gzip -9nr $tree/usr/share/man
echo 'Source: aimsfs' >debian/control
# shellcheck disable=SC2086
depends=$(dpkg-shlibdeps -O $binaries 2>/dev/null | sed 's/^shlibs:Depends=//')
mkdir $tree/DEBIAN
cat >$tree/DEBIAN/control <<END
Package: aimsfs
Version: $2
Architecture: $(dpkg --print-architecture)
Maintainer: The aimsfs authors
Section: devel
Priority: optional
Depends: $depends
Recommends: fuse3
Description: performance traces of MPI and PVM programs, as plain files
 aimsfs records a run without recompiling it, and mounts the trace as a
 folder of profiles, messages, pictures and a diagnosis.
END
dpkg-deb --root-owner-group -Zgzip --build $tree ..
