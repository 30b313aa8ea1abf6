# shellcheck shell=bash
# Builds the programs of this folder. Source it after lib.sh. No daemon but a test's own can be reached from here on.
export PVM_ALLOW_ROOT=1 PVM_TMP=$SCRATCH/tmp
unset PVMSOCK PVM_VMID PVM_EXPORT

need_pvm() {
	need pvmd
	[ -x "$BUILD/lib/aimsfs/aims-courier" ] || skip "pvm-dev is not installed"
}

# build_task NAME: makes ./NAME from NAME.c.
build_task() {
	local built=$SCRATCH/$1.pvm
	[ -e "$built" ] || cc -D_GNU_SOURCE -w -g -O2 -o "$built" "$ROOT/t/pvm/$1.c" -lgpvm3 -lpvm3
	cp "$built" "$1"
}

# recorded_pvm NAME SCENE: into trace.aims.
recorded_pvm() {
	need_pvm
	build_task "$1"
	limited aimsfs record --pvm -- "./$1" "$2"
}
