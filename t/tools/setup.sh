#!/bin/sh
# Installs the Debian packages that are named and missing.
set -eu
if ! command -v apt-get >/dev/null; then
	echo "make setup needs Debian or Ubuntu; elsewhere, install the likes of: $*" >&2
	exit 1
fi
missing=
for package; do
	dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0
echo "installing:$missing"
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get -qq -o DPkg::Lock::Timeout=600 update
# shellcheck disable=SC2086 # one word a package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=600 --no-install-recommends \
	install $missing >/dev/null
