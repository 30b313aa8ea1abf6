#!/bin/bash
# xinstrument in a compiler's place: a build cannot tell the difference, but for the probes.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"

mkdir -p 'my src' lib include
echo '#define FACTOR 3' >include/factor.h
echo 'static const char *const header = __FILE__;' | tee here.h >'my src/near.h'
cat >'my src/main.c' <<'END'
#include <stdio.h>
#include "near.h"
int scale(int);
int main(void)
{
	printf("%d %s:%d %s %s\n", scale(2) + scale(OFFSET), __FILE__, __LINE__, header, __BASE_FILE__);
	return 0;
}
END
printf '#include "factor.h"\nint scale(int n) { return FACTOR * n; }\n' >lib/scale.c
FLAGS=(-Iinclude -D OFFSET=5)

# The routines here are small.
xinstrument() {
	command xinstrument --min-size 0 "$@"
}

with_c() {
	parses_c
	"$@"
}

builds_with_make() {
	need make gfortran g++
	mkdir project
	cd project
	cat >Makefile <<-'END'
		app: main.o libsum.a twice.o free.o ; $(FC) -o $@ main.o -L. -lsum twice.o free.o -lstdc++
		libsum.a: sum.o ; $(AR) rcs $@ $^
		%.o: %.f90 ; $(FC) -c $<
	END
	printf '      PRINT *, KSUM(2), KSUM(3), KFREE(4)\n      END\n' >main.f
	echo 'int twice(int); int ksum_(int *n) { return twice(*n) + 1; }' >sum.c
	printf '%s\n' '#include <vector>' 'namespace math { struct Two { int times(int n) { return 2 * n; } }; }' \
		'extern "C" int twice(int n) { std::vector<int> v(1, n); return math::Two().times(v[0]); }' >twice.cc
	printf '%s\n' 'module grid' 'contains' 'integer function half(n)' 'half = n / 2' 'end function' 'end module' \
		'function kfree(n)' 'use grid' 'kfree = half(n)' 'end' >free.f90
	cksum ./*.[cf]* >before
	MAKEFLAGS='' make CC='xinstrument -k routine gcc' FC='xinstrument -k routine gfortran' CXX='xinstrument -k routine g++'
	cksum ./*.[cf]* | cmp before -
	same "$(./app | xargs)" '5 7 2'
	record ./app
	same "$(paths | xargs)" "main 1 main/kfree 1 main/kfree/grid::half 1 main/ksum_ 2 main/ksum_/twice 2 \
main/ksum_/twice/math::Two::times 2"
	record --exclude-regions 'math::*,kfree' ./app
	same "$(calls math::Two::times) $(calls kfree) $(calls twice) $(calls grid::half)" '0 0 2 1'
}
check 'make builds a project of C, C++ and both forms of Fortran' with_c builds_with_make

compiles_and_links() {
	gcc "${FLAGS[@]}" 'my src/main.c' lib/scale.c -o plain
	xinstrument gcc "${FLAGS[@]}" 'my src/main.c' lib/scale.c -oprobed
	same "$(./probed)" "$(./plain)"
	record ./probed
	same "$(paths | xargs)" 'main 1 main/scale 2'
	same "$(aimsfs cat trace.aims events | awk '$5 == "enter" { print $11 }' | xargs)" 'main.c:4 scale.c:2 scale.c:2'
	same "$(ls "$TMPDIR")" ''
}
check 'several sources in several folders are compiled and linked at once' with_c compiles_and_links

shared_library() {
	xinstrument gcc "${FLAGS[@]}" -fPIC -shared lib/scale.c -o libscale.so
	gcc "${FLAGS[@]}" 'my src/main.c' ./libscale.so -o dynamic
	record ./dynamic
	same "$(calls scale)" 2
	same "$(nm -D --defined-only libscale.so | awk '{ print $3 }')" scale
}
check 'a shared library is recorded, and exports no more than before' with_c shared_library

# both_ways COMPILER ARGUMENT...: status, messages and dependency files are the same with xinstrument.
both_ways() {
	local way status
	for way in env xinstrument; do
		rm -f ./*.d
		status=0
		$way "$@" >"$way.out" 2>&1 || status=$?
		echo "status $status" >>"$way.out"
		find . -maxdepth 1 -name '*.d' -print -exec cat {} \; | sed 's/\\$//' | xargs -r -n 1 |
			grep -v '/aims\.h' >>"$way.out" || true
	done
	diff env.out xinstrument.out
}

dependencies() {
	both_ways gcc "${FLAGS[@]}" -MD -MP -c 'my src/main.c' -o main.o
	grep -x 'my src/near.h:' env.out
	both_ways gcc "${FLAGS[@]}" -MMD -MF other.d -MT target -c ./lib/scale.c
	both_ways gcc "${FLAGS[@]}" -Wp,-MMD,passed.d -c lib/scale.c
	both_ways gcc "${FLAGS[@]}" -MMD -c 'my src/main.c' lib/scale.c
	gcc "${FLAGS[@]}" -c lib/scale.c
	both_ways gcc "${FLAGS[@]}" -MMD 'my src/main.c' scale.o -o program
	both_ways gcc "${FLAGS[@]}" -M lib/scale.c
	both_ways gcc "${FLAGS[@]}" -E lib/scale.c
}
check 'dependency files and preprocessing are those of the original' with_c dependencies

diagnostics() {
	need "$1"
	printf '#include "here.h"\nint f(int n) { int unused;\n\tfor (;;) { if (n = 1) break; }\n}\n' >warns.c
	both_ways "$1" -Wall -c warns.c
	grep 'warns.c:3:' env.out
	nm warns.o | grep aims_probe
	xinstrument -k all "$1" -Wall -c warns.c 2>&1 | grep -v '^xinstrument' | diff - <(grep -v ^status env.out)
	both_ways "$1" -Wall -Werror -c warns.c
	printf 'int f(void)\n{\n\treturn 1 +;\n}\n' >wrong.c
	both_ways "$1" -c wrong.c lib/scale.c
	grep -x 'status 1' env.out
	both_ways "$1" -c absent.c
	both_ways "$1" --version
	both_ways "$1"
}
check "gcc's warnings, errors and status are its own, to the column" with_c diagnostics gcc
check "so are clang's" with_c diagnostics clang

fortran_diagnostics() {
	need gfortran
	echo '      INTEGER K' >include/k.inc
	printf "      SUBROUTINE F\n      INCLUDE 'k.inc'\n      DO 10 I = 1, 2000\n   10 K = 1.5\n      END\n" >warns.F
	both_ways gfortran -std=legacy -Wconversion -Iinclude -MD -c warns.F
	grep 'warns.F:4:' env.out
	grep -x include/k.inc env.out
	nm warns.o | grep aims_routine
	printf '      X = (1\n      END\n' >wrong.f
	both_ways gfortran -c wrong.f
	grep -x 'status 1' env.out
}
check "so are gfortran's" fortran_diagnostics

debug_lines() {
	printf '#include <stdio.h>\n#include "here.h"\nint main(void)\n{\n\treturn puts(header) < 0;\n}\n' >lines.c
	xinstrument -k all gcc -g -c lines.c
	xinstrument gcc lines.o -o lines
	same "$(./lines)" here.h
	readelf --debug-dump=decodedline lines.o | grep -E '^lines\.c +5 '
	refute grep -q "$TMPDIR" lines.o
	mv lines.o first.o
	xinstrument -k all gcc -g -c lines.c
	cmp first.o lines.o
}
check 'debug lines name the original, and an object is the same each time' with_c debug_lines

compilers_macros() {
	printf '%s\n' '#include <limits.h>' '#include <math.h>' '#include <stdatomic.h>' '#include <stdlib.h>' \
		'#if defined __OPTIMIZE__ && !defined __clang__' 'static atomic_int n;' \
		'int main(void) { while (atomic_fetch_add(&n, 1) < PATH_MAX) atomic_store(&n, atomic_load(&n)); }' \
		'#endif' >macros.c
	xinstrument -k all gcc -O1 -D_GNU_SOURCE macros.c -o macros 2>notes
	same "$(cat notes)" ''
	record ./macros
	same "$(paths | xargs)" 'main 1 main/loop@7 1'
}
check "C is parsed with the real compiler's macros and headers" with_c compilers_macros

strict_c89() {
	printf 'int main(void)\n{\n\tint i;\n\tfor (i = 0; i < 2; i++)\n\t\t;\n\treturn i - 2;\n}\n' >strict.c
	xinstrument -k all gcc -ansi -pedantic-errors -Wall -Wextra -Werror strict.c -o strict 2>notes
	same "$(cat notes)" ''
	./strict
}
check 'pedantic C89 stays so' with_c strict_c89

# The copy's compile searches the source's folder for "x.h", which must not change what a header elsewhere gets.
shadowed_header() {
	mkdir -p shadow/{src,api,config}
	echo '#define VALUE 1' >shadow/src/config.h
	echo '#define VALUE 2' >shadow/config/config.h
	echo '#include "config.h"' >shadow/api/api.h
	printf '#include "api.h"\nint main(void) { return VALUE - 2; }\n' >shadow/src/main.c
	xinstrument gcc -Ishadow/api -Ishadow/config shadow/src/main.c -o shadowed 2>notes
	grep 'another config.h.*main.c is compiled plain$' notes
	./shadowed
}
check 'a header never gets another file of the same name' with_c shadowed_header

# The copy is compiled somewhere under TMPDIR.
includes_from_above() {
	need gfortran
	mkdir -p above/a/b
	echo '#define VALUE 0' >above/value.h
	echo '#define VALUE 1' >"$TMPDIR/value.h"
	echo '      K = 0' >above/value.inc
	echo '      STOP 1' >"$TMPDIR/value.inc"
	printf '#include "../../value.h"\nint main(void) { return VALUE; }\n' >above/a/b/main.c
	printf '      %s\n' 'K = 1' "INCLUDE '../../value.inc'" END >above/a/b/main.f
	xinstrument gcc above/a/b/main.c -o above/c
	xinstrument gfortran above/a/b/main.f -o above/f
	rm "$TMPDIR"/value.*
	above/c
	above/f
}
check 'nor does an include that climbs out of its folder' with_c includes_from_above

includes_itself() {
	cat >twice.c <<-'END'
		#ifndef NAME
		#define NAME one
		#include "twice.c"
		#undef NAME
		#define NAME two
		#endif
		int NAME(void) { return 0; }
		#if !__INCLUDE_LEVEL__
		int main(void) { return one() + two() + two(); }
		#endif
	END
	xinstrument gcc twice.c -o twice 2>notes
	same "$(cat notes)" 'xinstrument: twice.c includes itself, so one text would need several probes; twice.c is compiled plain'
	xinstrument gcc -finstrument-functions twice.c -o twice
	record ./twice
	same "$(calls one) $(calls two)" "1 2"
}
check 'a source that includes itself is compiled plain, or with the hooks that the command asks for' with_c includes_itself

other_spellings() {
	cp lib/scale.c scale.txt
	echo "-c -Iinclude -x c 'scale.txt'" >arguments
	xinstrument env gcc @arguments -o spelled.o
	nm spelled.o | grep aims_probe
	xinstrument gcc -Iinclude -x c -c - -o piped.o <lib/scale.c
	nm piped.o | grep -w scale
	must_fail 127 'cannot run no-such-compiler' xinstrument no-such-compiler -c lib/scale.c
}
check 'response files, -x, standard input and a missing compiler' with_c other_spellings

cat >count.c <<'END'
#include <stdio.h>
#include "here.h"
static int work(int n) { return n + 1; }
int main(void) { return printf("%s %s %d\n", __FILE__, header, work(work(0))) < 0; }
END

standard_input() {
	need gfortran g++
	gcc -x c - -o plain <count.c
	xinstrument gcc -x c - -o piped < <(cat count.c)
	same "$(record ./piped) $(calls work)" "$(./plain) 2"
	xinstrument gcc -I. -x c <(cat count.c) -o piped
	record ./piped
	same "$(calls work)" 2
	xinstrument g++ -x c++ - -o piped < <(cat count.c)
	record ./piped
	same "$(calls work)" 2
	printf '      %s\n' 'CALL WORK' END 'SUBROUTINE WORK' END | xinstrument -k routine gfortran -ffixed-form -x f77 - -o piped
	record ./piped
	same "$(calls work)" 1
	echo 'int main(void) { return unknown; }' | refute xinstrument gcc -x c - 2>notes
	grep '<stdin>:1.*unknown' notes
}
check 'a source on standard input gets its probes' with_c standard_input

counts_once() {
	"$@" -o once
	record ./once
	same "$(paths | xargs)" 'main 1 main/work 2'
}

wrapped_twice() {
	printf '%s\n' '#!/bin/sh' 'exec xinstrument -k routine gcc "$@"' >inner-cc
	chmod +x inner-cc
	counts_once xinstrument xinstrument gcc count.c
	counts_once xinstrument -q xinstrument -k routine gcc count.c
	counts_once xinstrument ./inner-cc count.c
	counts_once xinstrument gcc -finstrument-functions count.c
	xinstrument -o written.c count.c
	counts_once xinstrument gcc written.c
	must_fail 1 'written.c was written by xinstrument' xinstrument written.c
}
check 'xinstrument within xinstrument counts each call once' with_c wrapped_twice

# side_files COMPILER OUTPUT SOURCE...: the plain compiler is the reference.
side_files() {
	need "$1"
	local folder
	for folder in plain probed; do
		rm -rf "side-$folder"
		mkdir -p "side-$folder/bin"
		cp -r count.c here.h lib include "side-$folder"
	done
	local words=("$1" -Iinclude -g -gsplit-dwarf --coverage -o "${@:2}")
	[ "$1" = clang ] || words+=(-fstack-usage)
	(cd side-plain && "${words[@]}" && "./$2") >plain.out
	(cd side-probed && xinstrument "${words[@]}" && record "./$2" && same "$(calls work)" 2 && rm trace.aims record.err) |
		diff plain.out -
	(cd side-plain && find . | sort) >expected
	grep -q dwo expected
	(cd side-probed && find . | sort) | diff expected -
}

one_step() {
	side_files gcc count count.c
	side_files gcc bin/app count.c lib/scale.c
	(cd side-probed && gcov -bt bin/app-count.gcda) | grep '^function work called 2 '
	side_files clang bin/app count.c lib/scale.c
	side_files g++ count count.c
}
check 'a one-step build keeps the files of --coverage and -gsplit-dwarf' with_c one_step

# shellcheck disable=SC2016
killed() {
	printf '%s\n' '#!/bin/sh' 'case "$*" in *" -c "*) kill -KILL $PPID; exit ;; esac' 'exec gcc "$@"' >deadly-cc
	chmod +x deadly-cc
	local status=0
	TMPDIR=$(mktemp -d)
	xinstrument ./deadly-cc -c count.c 2>&1 | cat || status=$?
	same "$status $(ls -A "$TMPDIR")" "137 "
}
check 'kill -9 leaves no copy of the source' with_c killed

finish
