#!/bin/bash
# Programs that were not written for xinstrument build with every construct instrumented, and still work.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"
EXAMPLES=/usr/share/doc/pvm-examples

# probed COMPILER ARGUMENT...: nothing is left alone.
probed() {
	xinstrument -k all "$@" 2>notes || { cat notes && return 1; }
	same "$(matching ^xinstrument notes)" ''
}

start_pvm() {
	export PVM_ALLOW_ROOT=1 PVM_TMP=$SCRATCH/pvm PVM_ROOT=/usr/lib/pvm3
	mkdir "$PVM_TMP"
	echo "localhost ep=$PWD" >hosts
	setsid timeout -k 5 170 pvmd -nlocalhost hosts >/dev/null 2>&1 </dev/null &
	at_exit kill $!
	for _ in {1..300}; do
		compgen -G "$PVM_TMP/pvmd.*" >/dev/null && return
		sleep 0.1
	done
	return 1
}

pvm_examples() {
	parses_c
	need pvmd gfortran
	[ -e "$EXAMPLES/examples.tar.gz" ] || skip 'pvm-examples is not installed'
	tar xzf "$EXAMPLES/examples.tar.gz"
	cd examples
	for name in master1 slave1; do
		probed gcc -w "$name.c" -o "$name" -lpvm3
		probed gfortran -std=legacy -w -I/usr/include "$name.f" -o "f$name" -lfpvm3 -lgpvm3 -lpvm3
	done
	start_pvm
	limited /usr/bin/master1 | grep 'I got' | sort >expected
	limited ./master1 | grep 'I got' | sort | diff expected -
	limited /usr/bin/fmaster1 </dev/null | grep 'I got' | sort | xargs >expected
	limited ./fmaster1 </dev/null | grep 'I got' | sort | xargs | diff expected -
}
check "PVM's examples in C and Fortran give what Debian's builds give" pvm_examples

# All of the project builds so, with `make CC="xinstrument -k all cc"`; this much of it is quick.
itself() {
	parses_c
	local flags=(-std=gnu11 -D_GNU_SOURCE -DVERSION='"0"' -DHAVE_LIBCLANG=0 -I"$ROOT" -Wall -Wextra -Wshadow -Werror)
	probed cc "${flags[@]}" -c "$ROOT"/xinstrument/fortran/*.c
	ar rc fortran.a ./*.o
	mkdir rest
	(cd rest && cc "${flags[@]}" -c "$ROOT"/xinstrument/{,common/}*.c)
	xinstrument cc rest/*.o fortran.a "$BUILD/obj/libtrace.a" -o again
	record ./again -k all "$FIXTURES/jumps.f" >again.f
	xinstrument -k all "$FIXTURES/jumps.f" | cmp again.f -
	same "$(calls blocks_read)" "$(grep -cE '^ +(PROGRAM|SUBROUTINE)' "$FIXTURES/jumps.f")"
	paths >paths.txt
}
check 'its own Fortran parser, instrumented, writes the same' itself

finish
