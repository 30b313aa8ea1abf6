#!/bin/bash
# xinstrument's list, the ways to choose, the source that it writes, and what it leaves alone.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"

cat >grid.c <<'END'
#include <stdio.h>
static void smooth(int n)
{
	for (int i = 0; i < n; i++)
		for (int j = 0; j < n; j++)
			if (i == j)
				putchar('x');
}
int main(void)
{
	for (int i = 0; i < 2; i++) smooth(3); for (;;) return 0;
}
END

with_c() {
	parses_c
	"$@"
}

lists() {
	xinstrument -l grid.c | diff - <(
		cat <<-'END'
			routine smooth grid.c:2-8
			  loop smooth:loop@4 grid.c:4-7
			    loop smooth:loop@5 grid.c:5-7
			      if smooth:if@6 grid.c:6-7
			        io smooth:putchar@7 grid.c:7-7
			routine main grid.c:9-12
			  loop main:loop@11 grid.c:11-11
			  loop main:loop@11.2 grid.c:11-11
		END
	)
}
check 'the list is a tree of kind, name and lines' with_c lists

listed() {
	xinstrument -l "$@" grid.c | awk '{ print $2 }' | xargs
}

options_choose() {
	same "$(listed -k routine,io)" 'smooth smooth:putchar@7 main'
	same "$(listed -k loop -d 1)" 'smooth:loop@4 main:loop@11 main:loop@11.2'
	same "$(listed -n 'sm*' -x '*:loop@*')" 'smooth smooth:if@6 smooth:putchar@7'
	same "$(listed -x smooth -x '*.2')" 'main main:loop@11'
	xinstrument -d 1 -n smooth gcc grid.c -o grid
	record ./grid
	same "$(paths | xargs)" 'smooth 2 smooth/loop@4 2'
}
check 'options choose by kind, name and depth' with_c options_choose

file_chooses() {
	{
		printf '\xef\xbb\xbf# chosen\r\n\r\nroutine main\r\nloop smooth:loop@99 grid.c:99-99\nroutine smooth other.c:1-2\n'
		xinstrument -l grid.c | grep 'loop@5'
	} >chosen
	xinstrument -s chosen gcc grid.c -o grid 2>notes
	same "$(cat notes)" 'xinstrument: chosen:4: grid.c has no smooth:loop@99; list it again'
	record ./grid
	same "$(paths | xargs)" 'main 1 main/loop@5 6'
}
check 'the list, cut down, is a selection file' with_c file_chooses

any_case() {
	need gfortran
	printf '      %s\n' 'CALL WORK' 'CALL REST' END 'SUBROUTINE WORK' END 'SUBROUTINE REST' END >cases.f
	echo 'routine Work cases.f' >chosen
	local choice
	for choice in '-n WORK' '-x R* -x MAIN' '-s chosen'; do
		read -ra choice <<<"$choice"
		xinstrument -k routine "${choice[@]}" gfortran cases.f -o cases 2>notes
		record ./cases
		same "$(paths) $(cat notes)" 'work 1 '
	done
}
check "Fortran's names match in any case" any_case

# says TEXT ARGUMENT...: the command succeeds, with that on standard error.
says() {
	xinstrument "${@:2}" >/dev/null 2>notes
	same "$(sed 's/^xinstrument: //' notes)" "$1"
}

# shellcheck disable=SC2016
chooses_nothing() {
	echo 'int other(void) { return 0; }' >other.c
	echo 'routine absent' >chosen
	says 'nothing in grid.c matches -n SMOOTH, -x rough' -n SMOOTH -n main -x rough gcc -c grid.c
	says 'nothing in grid.c matches -n rough' -l -n rough grid.c
	says 'nothing in grid.c matches absent (chosen:1)' -s chosen gcc -c grid.c
	says 'the options choose nothing in other.c; `xinstrument -l` lists what there is' -k io gcc -c other.c
	says '' -n smooth -n other gcc grid.c other.c -o both
	says '' -q -n rough gcc -c grid.c
	says '' -n rough gcc grid.o other.o -o both
}
check 'a name or option that chooses nothing gets a message, and the build goes on' with_c chooses_nothing

not_parsed() {
	echo 'int other(void) { return 0; }' >other.i
	says 'other.i: preprocessed C, CUDA and named pipes are not parsed; other.i is compiled plain' -n other gcc -c other.i
	nm other.o | grep -w other
}
check 'so does a source that is not parsed' not_parsed

stays_private() {
	umask 022
	printf '      END\n' >secret.f
	chmod 600 secret.f
	touch old.f
	xinstrument -o new.f secret.f
	xinstrument -o old.f secret.f
	xinstrument secret.f >shown.f
	same "$(stat -c %a new.f old.f shown.f | xargs)" "600 600 600"
}
check 'the source that it writes is as private as the original' stays_private

# written FILE COMPILER...
written() {
	need "$2" pkg-config
	cp "$FIXTURES"/{"$1",*.inc} .
	xinstrument -k all -o "written.${1##*.}" "$1"
	# shellcheck disable=SC2046 # flags
	"${@:2}" "written.${1##*.}" $(PKG_CONFIG_PATH=$BUILD/lib/pkgconfig pkg-config --cflags --libs aims) -o written
	record ./written || same $? 3
	paths | diff - <(expected_paths "$1")
}
check 'the C that it writes builds by itself' with_c written jumps.c gcc
check 'so does the Fortran' written cards.f gfortran -std=legacy -w

lines_stay() {
	xinstrument -k all grid.c | tail -n +3 >written.c
	same "$(wc -l <written.c)" "$(wc -l <grid.c)"
	same "$(sed -n 4p written.c)" '	{ AIMS_SCOPE(1, "smooth:loop@4 grid.c:4"); for (int i = 0; i < n; i++)'
}
check 'that C keeps its lines' with_c lines_stay

leaves_c_alone() {
	cat >hard.c <<-'END'
		#include <stdio.h>
		#define DEFINE(name) static int name(void) { return 1; }
		#define MAYBE(n) do { if (n) while (n--); } while (0)
		DEFINE(one) DEFINE(uno)
		__attribute__((no_instrument_function)) static int two(void) { return 2; }
		static int outer(int n)
		{
			int inner(void) { return n; }
			while (n < 3) n++;
			return inner();
		}
		int main(void)
		{
			int n = 3;
			MAYBE(n);
			return printf("%s", (char[]){'0' + one() + two() + outer(0), 0}) < 0;
		}
		#define SEMICOLON ;
		void unused(int n)
		{
			while (n) n-- SEMICOLON
		}
	END
	xinstrument -k all gcc hard.c -o hard 2>notes
	cat notes
	grep 'hard.c:4: one is left alone, like 1 more after it: .*macro' notes
	grep 'hard.c:5: two is left alone: an attribute' notes
	grep 'hard.c:9: outer:loop@9 is left alone: libclang' notes
	grep 'hard.c:15: main:loop@15 is left alone: .*macro' notes
	grep 'hard.c:16: main:printf@16 is left alone: .*compound literal' notes
	grep 'hard.c:21: unused:loop@21 is left alone: a macro hides where it ends' notes
	same "$(record ./hard)" 6
	same "$(paths | xargs)" 'main 1 main/outer 1'
	same "$(xinstrument -q -k all gcc hard.c -o hard 2>&1)" ''
}
check 'what is not safe in C is left alone, with where and why' with_c leaves_c_alone

leaves_fortran_alone() {
	need gfortran
	printf '      %s\n' 'PURE FUNCTION K(N)' 'INTENT(IN) N' 'K = N' END 'INTEGER A(2)' 'DO CONCURRENT (I = 1:2)' \
		'IF (I .GT. 0) A(I) = I' 'END DO' 'CALL F(K(A(2)))' END >pure.f
	printf '      %s\n' 'SUBROUTINE F(N)' 'CALL G' CONTAINS 'SUBROUTINE G' 'PRINT *, N' 'END SUBROUTINE' END >inner.f
	xinstrument -k all gfortran pure.f inner.f -o pure 2>notes
	cat notes
	same "$(cat notes)" 'xinstrument: pure.f:7: main:if@7 is left alone: the turns of DO CONCURRENT may run in any order'
	same "$(record ./pure | xargs)" 2
	same "$(paths | xargs)" 'main 1 main/f 1 main/f/f::g 1 main/f/f::g/print@5 1 main/k 1 main/loop@6 1'
}
check 'so it is in Fortran' leaves_fortran_alone

bad_input() {
	must_fail 2 'name a compiler or a source' xinstrument
	must_fail 2 "no kind is called 'loops'" xinstrument -k loops grid.c
	must_fail 2 'depth must be a number' xinstrument -d -1 grid.c
	must_fail 2 'no option --bogus' xinstrument --bogus grid.c
	must_fail 2 'name one source' xinstrument a.f b.f
	must_fail 1 'absent.f: No such file' xinstrument absent.f
	must_fail 1 'CUDA .* not parsed' xinstrument -l x.cu
	must_fail 1 'grid.c:2: expected a kind and a name' xinstrument -s grid.c grid.c
	printf '      END\n' >end.f
	must_fail 1 'never overwritten' xinstrument -o ./end.f end.f
	must_fail 1 'No space left' xinstrument -o /dev/full end.f
	printf '      DO 10 I = 1, 2\n      END\n' >open.f
	must_fail 1 'open.f:1: this block has no end' xinstrument open.f
	printf 'program free\nend\n' >free.f
	must_fail 1 'free.f:1: this .*' xinstrument free.f
	printf "      INCLUDE 'self.f'\n" >self.f
	must_fail 1 'more than 32 deep' xinstrument self.f
	printf '      DO\n%.0s' {1..1001} >deep.f
	echo '      END' >>deep.f
	must_fail 1 'deep.f:1001: blocks lie more than 1000 deep' xinstrument deep.f
}
check 'bad input gets one line with its cause' bad_input

finish
