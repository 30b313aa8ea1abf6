#!/bin/bash
# `make cross`: builds for aarch64 in the folder $1, and runs the format's tests there under qemu-user.
set -eu
mkdir -p "$1"
folder=$(realpath "$1")
cd "$(dirname "$0")/../.."
ROOT=$folder/root
LIBRARIES=$ROOT/usr/lib/aarch64-linux-gnu
PROGRAMS=(bin/{aimsfs,aims-tally,aims-match} t/bench/generate t/unit/{trace,damage,helpers})

# With lists of its own, apt fetches a foreign architecture's packages and leaves the machine as it is.
fetch() (
	mkdir -p "$folder"/apt/{lists,archives}/partial
	cd "$folder/apt"
	own=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$PWD" -o "Dir::Cache=$PWD"
		-o Dir::State::status=/dev/null -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")
	apt-get "${own[@]}" update
	apt-get "${own[@]}" download "$@"
	for package in *.deb; do dpkg-deb -x "$package" "$ROOT"; done
)

# The tests run what they find under BUILD, so each program gets a stand-in there that starts the emulator.
emulate() {
	mkdir -p "$(dirname "$folder/emulated/$1")"
	printf '#!/bin/bash\nexec qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=%q %q "$@"\n' \
		"$LIBRARIES" "$folder/$1" >"$folder/emulated/$1"
	chmod +x "$folder/emulated/$1"
}

[ -d "$ROOT" ] || fetch liblz4-1 liblz4-dev libxxhash0 libxxhash-dev check libsubunit0 libsubunit-dev
# A cross compiler sees the machine's own headers too, so what is found by its header is turned off by name.
PKG_CONFIG_LIBDIR=$LIBRARIES/pkgconfig PKG_CONFIG_SYSROOT_DIR=$ROOT PKG_CONFIG_PATH='' \
	make -s --no-print-directory B="$1" CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar MPICC=false \
	HAVE_CLIPS= HAVE_LIBCLANG= HAVE_PVM= all "${PROGRAMS[@]/#/$1/}"
for program in "${PROGRAMS[@]}"; do emulate "$program"; done
echo "$(<"$folder/flags") emulated" >"$folder/emulated/flags"
BUILD=$folder/emulated CK_TIMEOUT_MULTIPLIER=10 t/run.sh 'unit/\(trace\|damage\|helpers\)$' promises 1020-lines 1030-format
