#!/bin/bash
# What xinstrument chooses by itself: by size, and by an invented run.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"

with_c() {
	parses_c
	"$@"
}

# probes ARGUMENT...: the names in the source that it writes.
probes() {
	xinstrument "$@" 2>notes | matching -oE 'AIMS_(ROUTINE|SCOPE)[^"]*"[^ ]*' | cut -d '"' -f 2 | xargs
}

cat >sizes.c <<'END'
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
int MPI_Barrier(int);
double a[4096];
double at(int i) { assert(i >= 0); if (i > 4095) { for (int k = 0; k < 9; k++) puts("no"); abort(); } return a[i]; }
double norm(void) { double s = 0; for (int i = 0; i < 3; i++) s += at(i) * at(i); return sqrt(s); }
int length(const char *s) { int n = 0; while (s[n]) n++; return n; }
int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
void scale(int n) { for (int i = 0; i < n; i++) for (int k = 0; k < 2; k++) a[i] *= 2; }
void step(void) { scale(9); }
void meet(int rank) { if (rank) MPI_Barrier(0); }
static inline void relay(int n) { scale(n); if (n) for (int i = 0; i < n; i++) a[i] = 0; }
static inline void clear(int n) { for (int i = 0; i < n; i++) a[i] = 0; }
int main(void) { return 0; }
END

by_size() {
	same "$(probes sizes.c)" 'scale step meet clear main'
	same "$(probes -d 2 sizes.c)" 'scale scale:loop@11 step meet relay:loop@14 clear clear:loop@15 main'
	same "$(probes -n at sizes.c)" at
	same "$(probes -k routine sizes.c)" 'at norm length fib scale step meet relay clear main'
	same "$(probes --min-size 0 sizes.c)" 'at norm length fib scale step meet relay clear main'
	same "$(probes -k loop --min-size 1000 sizes.c)" 'scale:loop@11 relay:loop@14 clear:loop@15'
}
check 'what is small gets no probes, unless it is asked for' with_c by_size

vectorizes() {
	need g++
	printf '%s\n' 'struct Field { double v[4096]; double &at(int i) { return v[i]; } };' >field.h
	printf '%s\n' '#include "field.h"' 'void scale(Field &f)' '{' 'for (int i = 0; i < 4096; i++) f.at(i) *= 2;' '}' >field.cc
	g++ -O3 -fopt-info-vec -c field.cc 2>expected
	grep -q 'field.cc:4:.*vectorized' expected
	xinstrument g++ -O3 -fopt-info-vec -c field.cc 2>&1 | diff expected -
	same "$(strings field.o | matching 'field\.[ch]*:[0-9]' | cut -d ' ' -f 1)" scale
}
check 'so a loop over accessors is vectorized as before' with_c vectorizes

# The loop carries a value from turn to turn in a register. gcc is apt to lose that where code before and after it has
# tests that agree.
same_loop() {
	need g++
	local way
	for way in env xinstrument; do
		$way g++ -O2 -S "$FIXTURES/accessor.cc"
		awk '/^_ZL5relax/, /cfi_endproc/ { if (/^\.L/) body = ""; body = body " " $1; if (/^\t[jb]/ && body ~ /mul/) exit }
			END { print split(body, words) }' accessor.s >"$way.length"
	done
	grep -q aims_probe accessor.s
	cmp env.length xinstrument.length
}
check 'and the probes around a loop add no instruction to it' with_c same_loop

# The linker keeps one copy of an inline function, so all must have probes, or none.
one_definition() {
	printf '%s\n' 'void work(int);' 'template <class T> void relay(T) { work(9); }' >relay.h
	printf '%s\n' '#include "relay.h"' 'int a[9]; void work(int n) { for (int i = 0; i < n; i++) a[i]++; }' >work.cc
	same "$(xinstrument -l -k routine --min-size 1000 work.cc | cut -d ' ' -f 2)" work
}
check "the size of a header's routine does not depend on the source that includes it" with_c one_definition

cat >run.c <<'END'
int MPI_Barrier(int);
double a[4096];
double dot(int n)
{
	double sum = 0;
	for (int i = 0; i < n; i++)
		sum += a[i];
	return sum;
}
void relax(int n, int m)
{
	for (int i = 0; i < n; i++)
		for (int j = 0; j < m; j++)
			a[i] += a[j];
}
void rare(int n)
{
	for (int i = 0; i < n; i++)
		a[i] = 0;
}
void points(int n)
{
	for (int i = 0; i < n; i++)
		a[i] = dot(i % 4);
}
int main(int n, char **words)
{
	while (n--) {
		relax(n, n);
		rare(n);
		points(n);
		MPI_Barrier(0);
	}
}
END

# invent: the file `run`, from lines "SAMPLES FRAME..." in which a frame is ROUTINE@SITE. A sample is 4 ms.
invent() {
	awk '{
		parent = ""
		for (i = 2; i <= NF; i++) {
			split($i, frame, "@")
			print 0, 0, 0, 0, "def path - - - -", i < NF ? frame[2] : "-", parent "routine=" frame[1] ",path=" ++paths
			parent = "parent=" paths ","
		}
		for (i = 0; i < $1; i++)
			print ++samples * 0.004, 0, 0, 0, "sample", frame[1], "- - - -", frame[2], "period=4000000,path=" paths
	}' | sort -s -k1,1n >run
}

# Half of the run is in relax(), whose outer loop's head shows that the inner one is short. dot() has much time outside
# its loop, so it is entered very often.
RUN='940 main@run.c:29 relax@run.c:14
60 main@run.c:29 relax@run.c:12
10 main@run.c:30 rare@run.c:19
600 main@run.c:31 points@run.c:24 dot@run.c:7
290 main@run.c:31 points@run.c:24 dot@run.c:8
100 main@run.c:31 points@run.c:23'

lines_table() {
	invent <<<"$RUN"
	same "$(aimsfs cat run tally/lines | head -n 3 | xargs)" "#site samples time frames \
run.c:14 940 3.760000000 main@run.c:29;relax@run.c:14 run.c:7 600 2.400000000 main@run.c:31;points@run.c:24;dot@run.c:7"
}
check 'tally/lines has the samples by line and path' lines_table

by_run() {
	invent <<<"$RUN"
	same "$(probes --from run run.c)" 'relax relax:loop@12 points points:loop@23 main main:loop@28'
	grep -x 'xinstrument: run.c:10: chose relax, 50% of the run' notes
	grep 'run.c:13: left out relax:loop@13, 47% of the run: its probes could add' notes
	grep 'run.c:3: left out dot, 44% ' notes
	refute grep -e rare -e samples notes
	same "$(probes --from run -k routine -x main run.c)" 'relax points'
	same "$(xinstrument -q -l --from run --overhead 100% run.c | matching -c relax:loop@13)" 1
	sed '1i \\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n' run.c >"$TMPDIR/run.c"
	xinstrument -l --from run "$TMPDIR/run.c" 2>&1 | grep 'run.c has changed since run was recorded'
}
check '--from takes what mattered, as far as the overhead allows, and says so' with_c by_run

# By its own line alone, the time loop would seem to turn millions of times.
counts_decide() {
	invent <<<$'1900 main@run.c:29 relax@run.c:14\n100 main@run.c:28'
	same "$(probes --from run -k routine run.c)" main
	echo '9 0.001 0 0 call MPI_Barrier - - - world run.c:32 -' >>run
	same "$(probes --from run -k routine run.c)" 'relax main'
	echo '10 0 0 0 count relax:loop@13 - - - - run.c:13 skipped=500000000' >>run
	same "$(probes --from run -n relax run.c)" 'relax relax:loop@12'
}
check "counts of calls and regions overrule the samples, and a changed trace is read again" with_c counts_decide

# Node 1 waits for node 0 at a barrier in rare(), in which no sample fell.
blamed() {
	invent <<<'200 main@run.c:29 relax@run.c:14'
	same "$(probes --from run -k routine run.c)" 'relax main'
	echo '0 0 1 0 mark start' | cat - run >begun
	awk 'BEGIN {
		for (step = 1; step <= 20; step++)
			for (node = 1; node >= 0; node--) {
				at = step + (node ? 0.1 : 0.9)
				print at, step + 0.901 - at, node, 0, "call MPI_Barrier - - - world run.c:19 -"
				print at, 0, node, 0, "coll MPI_Barrier - - 0 world run.c:19 -"
			}
	}' | cat begun - >run
	aimsfs cat run tune/findings | grep run.c:19
	same "$(probes --from run -k routine run.c)" 'relax rare main'
}
check 'a routine that a finding blames is chosen too' with_c blamed

without_lines() {
	invent <<<'200 main@main+0x10 relax@-'
	same "$(probes --from run run.c)" 'relax main'
	grep 'chose relax.*build with -g' notes
	grep 'run has 200 samples; to keep within 1% for sure, record 1200' notes
}
check 'a short run without debug information gives routines, and warnings' with_c without_lines

in_fortran() {
	printf '      %s\n' 'CALL WORK(9)' 'CALL REST' END 'SUBROUTINE WORK(N)' 'DO I = 1, N' 'X = X + I' 'END DO' END \
		'SUBROUTINE REST' END >run.f
	invent <<<'2000 MAIN__@run.f:1 work@run.f:6'
	same "$(xinstrument -l --from run run.f 2>notes | awk '{ print $2 }' | xargs)" 'main work work:loop@5'
}
check '--from serves Fortran' in_fortran

bad_input() {
	must_fail 2 'overhead needs --from' xinstrument --overhead 2 run.c
	must_fail 2 'must be a percentage' xinstrument --from run --overhead nan run.c
	must_fail 2 'size must be a number' xinstrument --min-size big run.c
	must_fail 1 'absent.aims: No such file' xinstrument --from absent.aims gcc -c run.c
	must_fail 1 'run.c' xinstrument --from run.c gcc -c run.c
	echo '0 0 0 0 mark start' >run
	must_fail 1 'run has no samples' xinstrument --from run gcc -c run.c
}
check 'bad input gets one line with its cause' bad_input

finish
