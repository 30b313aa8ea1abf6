#!/bin/bash
# xinstrument on C++ and on the program's own headers: counts are gcov's, and nothing else changes.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"

# gcov counts a loop's turns, so each loop gets a line before it that runs once an entry. llvm-cov would count that
# line twice if it began an arm of the program's own `if`.
for file in shapes.cc shapes.hh stack.hh more.cc; do
	awk '/^\t*(for \(|while \(.*\)$|do$)/ { print "if (int outer" NR " = 0) {} else if (\nbool entry" NR " = false\n) (void)entry" NR "; else" } 1' \
		"$FIXTURES/$file" >"$file"
done

# by_gcov GCOV...: "FILE:LINE COUNT" for each function and loop that ran, but those that the compiler has made.
by_gcov() {
	local data
	for data in ./*.gcda; do
		"$@" -bt "$data"
	done | awk -F : '
		$3 == "Source" { file = $4; sub(/^\.\//, "", file); delete seen }
		/^function / && !/D0Ev|_GLOBAL__sub|__static_init|__cxx_global|__clang_call/ { split($0, word, " "); calls += word[4] }
		$2 + 0 > 0 {
			if (calls && !/= default|: *(struct|class) /) count[file ":" $2 + 0] += calls
			calls = 0
			if (/bool entry/ && !seen[$2]++) count[file ":" $2 + 2] += $1
		}
		END { for (site in count) if (site !~ /^\// && count[site]) print site, count[site] }' | sort
}

# like_gcov COMPILER GCOV...
like_gcov() {
	parses_c
	need "$1" "$2"
	rm -f ./*.gc??
	"$1" -std=c++17 -w --coverage shapes.cc more.cc -o plain
	./plain >plain.out
	by_gcov "${@:2}" >expected
	xinstrument -k routine,loop "$1" -std=c++17 -O1 -Wall -Wextra -Wshadow -Wno-{dangling-else,misleading-indentation,unused-variable} \
		-pedantic -Werror shapes.cc more.cc -o probed 2>notes
	same "$(cat notes)" ''
	./probed | cmp plain.out -
	record ./probed | cmp plain.out -
	aimsfs cat trace.aims events | awk '$5 == "enter" { count[$11]++ } END { for (site in count) print site, count[site] }' |
		sort | diff expected -
	paths >paths.txt
	# Exceptions have left the inner loop, which else would hold the handler's.
	same "$(matching -c '^main/thrown_through/loop/loop@[0-9]* 3$' paths.txt)" 2
}
check "routines and loops count as gcov's do, with g++" like_gcov g++ gcov
check 'and with clang++' like_gcov clang++ llvm-cov gcov

with_cxx() {
	parses_c
	need g++
	"$@"
}

cat >names.cc <<'END'
namespace outer { namespace {
template <class T> struct Box {
	Box() {}
	~Box() {}
	operator T *() { return 0; }
	int operator()(int n) { while (n) n--; return n; }
	template <class U> void put(U) {}
};
} }
auto global = [] {};
int main()
{
	[] { for (int i = 0; i < 2; i++) [i] {}(); [] {}(); }();
	return outer::Box<int>()(2);
}
END

names() {
	same "$(xinstrument -l names.cc | awk '{ print $2 }' | paste -sd ' ')" "outer::Box::Box outer::Box::~Box \
outer::Box::operator\\040T\\040* outer::Box::operator() outer::Box::operator():loop@6 outer::Box::put global:lambda@10 main \
main:lambda@13 main:lambda@13:loop@13 main:lambda@13:lambda@13 main:lambda@13:lambda@13.2"
	same "$(xinstrument -l -n put -n 'Box::~*' names.cc | awk '{ print $2 }' | xargs)" 'outer::Box::~Box outer::Box::put'
	xinstrument -k routine,loop g++ names.cc -o names
	record --regions 'outer::Box::operator()' ./names
	same "$(calls 'outer::Box::operator():loop@6') $(calls main)" '1 0'
	record --exclude-regions main ./names
	same "$(calls outer::Box::Box) $(calls main:lambda@13:lambda@13)" '1 0'
}
check 'names read as in the source, and choose what lies in them' with_cxx names

stays_legal() {
	cat >legal.cc <<-'END'
		constexpr int half(int n) { return n / 2; }
		static_assert(half(4) == 2, "");
		#if __cplusplus >= 202002
		#include <coroutine>
		struct Counter {
			struct promise_type {
				Counter get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
				std::suspend_always initial_suspend() { return {}; }
				std::suspend_always final_suspend() noexcept { return {}; }
				std::suspend_always yield_value(int) { return {}; }
				void return_void() {}
				void unhandled_exception() {}
			};
			std::coroutine_handle<> handle;
		};
		template <class T> Counter count(T n) { for (T i = 0; i < n; i++) co_yield i; }
		static void drain() { auto h = count(3).handle; while (!h.done()) h.resume(); h.destroy(); }
		#else
		static void drain() {}
		#endif
		int main(int argc, char **) { drain(); return half(argc); }
	END
	xinstrument -k all g++ -std=c++11 -pedantic-errors legal.cc -o legal 2>notes
	same "$(cat notes)" 'xinstrument: legal.cc:1: half is left alone: a probe in a constexpr function needs C++14, and gcc or clang 9'
	xinstrument -k all g++ -std=c++20 legal.cc -o legal 2>notes
	same "$(cat notes)" 'xinstrument: legal.cc:16: count is left alone: a coroutine may be suspended, and a region cannot'
	record ./legal
	same "$(paths | grep -e yield -e half | xargs)" 'main/drain/loop/Counter::promise_type::yield_value 3 main/half 1'
}
check 'constexpr functions and coroutines stay legal' with_cxx stays_legal

mkdir -p app api/detail library
printf '%s\n' '#pragma once' "#include \\" '"detail/sum.h" // the rest' 'inline const char *where() { return __FILE__; }' \
	'inline int line() { int unused; return __LINE__; }' >api/api.h
printf '%s\n' '#pragma once' '#include <theirs.h>' 'inline int sum(int n) { return theirs(n); }' >api/detail/sum.h
echo 'inline int theirs(int n) { return n; }' >library/theirs.h
echo 'inline int NAME() { return 1; }' >app/twice.h
cat >app/main.cc <<'END'
#include <api.h>
#include "../api/detail/sum.h"
#define NAME one
#include "twice.h"
#undef NAME
#define NAME two
#include "twice.h"
extern "C" int printf(const char *, ...);
int main() { printf("%s %d %d\n", where(), line(), sum(one()) + sum(two())); }
END
APP=(g++ -g -Wall -Iapi -isystem library -MMD -MP app/main.cc -o main)

dependencies() {
	sed 's/\\$//' main.d | xargs -n 1
}

headers() {
	"${APP[@]}" 2>plain.err
	./main >plain.out
	dependencies >expected
	xinstrument -k routine "${APP[@]}" 2>notes
	dependencies | diff expected -
	grep -v ^xinstrument notes | diff plain.err -
	same "$(grep ^xinstrument notes)" 'xinstrument: twice.h:1: one is left alone: its file is included more than once'
	refute grep -q "$TMPDIR" main
	record ./main | cmp plain.out -
	same "$(paths | xargs)" 'main 1 main/line 1 main/sum 2 main/where 1'
	xinstrument -k routine "${APP[@]}" -w -include api/detail/sum.h 2>notes
	grep 'sum.h:3: sum is left alone: the command line.* includes its header' notes
	record ./main | cmp plain.out -
	same "$(paths | xargs)" 'main 1 main/line 1 main/where 1'
}
check "the program's own headers get probes, and keep their names, messages and dependencies" with_cxx headers

buffers() {
	printf '%s\n' 'extern "C" int MPI_Send(const void *, int);' \
		'struct V { int *data(); int &operator[](int); void write(); } v;' \
		'template <class T> void f(T *out) { MPI_Send(out + 1, 1); }' \
		'void g() { MPI_Send(v.data(), 1); MPI_Send(static_cast<void *>(&v[1]), 1); v.write(); }' >buffers.cc
	xinstrument -k comm,io buffers.cc >written.cc
	same "$(grep -oE 'AIMS_(BUFFERS|SCOPE)[^"]*"[^ ]*' written.cc | cut -d '"' -f 2 | xargs)" \
		'f:MPI_Send@3 out g:MPI_Send@4 v g:MPI_Send@4.2 v'
	g++ -I"$BUILD/include" -fsyntax-only written.cc
}
check 'a message from a container has its name' with_cxx buffers

launched() {
	need cmake make gfortran
	mkdir launched
	printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(app CXX Fortran)' 'add_executable(solo solo.f90 work.f90)' 'add_library(part SHARED part.cc)' \
		'add_executable(app app.cc other.cc)' 'target_link_libraries(app part)' >launched/CMakeLists.txt
	echo 'inline int both() { return 0; }' >launched/both.h
	printf '#include "both.h"\nint part() { return both(); }\n' >launched/part.cc
	printf '#include "both.h"\nint other() { return both(); }\n' >launched/other.cc
	echo 'int part(), other(); int main() { return part() + other(); }' >launched/app.cc
	printf '%s\n' 'call work' end >launched/solo.f90
	printf '%s\n' 'subroutine work' end >launched/work.f90
	MAKEFLAGS='' cmake -S launched -B launched/out -DCMAKE_{CXX,Fortran}_COMPILER_LAUNCHER='xinstrument;-k;routine'
	MAKEFLAGS='' cmake --build launched/out -j 2
	record launched/out/app
	same "$(paths | xargs)" 'main 1 main/other 1 main/other/both 1 main/part 1 main/part/both 1'
	record launched/out/solo
	same "$(paths | xargs)" 'main 1 main/work 1'
	same "$(nm -D --defined-only launched/out/libpart.so | matching aims)" ''
}
check "CMake needs only its launcher for compilers" with_cxx launched

finish
