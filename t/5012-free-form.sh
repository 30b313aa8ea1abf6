#!/bin/bash
# xinstrument on modern Fortran: its constructs, names and sizes, and the builds that it is made with.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"
cp "$FIXTURES"/*.[fF]90 .
command -v gfortran >/dev/null || skip_rest 'gfortran is not installed'

# These tests name a routine without its module and host.
eval "scoped_$(declare -f paths)"
paths() {
	scoped_paths | sed -E 's/[a-z_.]*:://g' | sort
}

MODERN=(gfortran -fcoarray=single -fno-backtrace)
check 'every construct of Fortran 2018, and every way out' agrees modern.f90 "${MODERN[@]}" -O2
check 'under the standard that frowns on COMMON' agrees modern.f90 "${MODERN[@]}" -std=f2018
check 'directives and the preprocessor' agrees directives.F90 gfortran -fopenmp -fopenacc -foffload=disable -DLOUD -P

no_new_warnings() {
	local flags=(-std=f2018 -pedantic -Wall -Wextra -Wimplicit-interface -c modern.f90)
	"${MODERN[@]}" "${flags[@]}" 2>plain.err
	xinstrument -q -k all "${MODERN[@]}" "${flags[@]}" 2>&1 | diff plain.err -
	nm modern.o | grep aims_open
}
check 'the probes draw no warning' no_new_warnings

sed 's/$/\r/' modern.f90 >crlf.f
check 'lines that end in CRLF, and a flag that overrules the suffix' agrees crlf.f "${MODERN[@]}" -ffree-form

names() {
	xinstrument -q -l -k routine modern.f90 | cut -d ' ' -f 2- | sed -n '1p; 4,9p; $p' | diff - <(cat <<-END
		subroutines::area modern.f90:41-44
		subroutines::search modern.f90:56-69
		subroutines::search::first modern.f90:66-68
		subroutines::apart modern.f90:75-79
		subroutines.inner::hidden modern.f90:81-83
		subroutines::twice modern.f90:88-92
		modern modern.f90:95-$(wc -l <modern.f90)
		modern::fails modern.f90:207-214
	END
	)
	same "$(xinstrument -q -l -k routine,loop -n '*::SEARCH' -x '*::first' modern.f90 | awk '{ print $2 }' | xargs)" \
		'subroutines::search subroutines::search:loop@60'
}
check 'a routine is named after its module and host, and the main program once' names

as_in_paths() {
	printf '%s\n' 'module p' interface 'module subroutine a' end 'end interface' end 'submodule (p) c' contains \
		'module procedure a' 'call h' end 'subroutine h' 'call sleep(0)' end end 'use p' 'call a' end >parts.f90
	xinstrument -n main gfortran parts.f90 -o parts
	record ./parts
	aimsfs cat trace.aims tally/paths | grep -F 'p::a' | grep -F 'p.c::h'
	same "$(xinstrument -l parts.f90 | cut -d ' ' -f 2 | xargs)" 'p::a p.c::h main'
}
check "a submodule's routines have the same names in call paths" as_in_paths

# gfortran 12 cannot compile the original.
end_label() {
	printf '%s\n' 'call a' 'call a' end 'subroutine a' 'do' 'goto 9' 'end do' contains 'subroutine b' 'end subroutine' '9 end' >label.f90
	xinstrument -k routine,loop gfortran label.f90 -o label
	record ./label
	same "$(paths | xargs)" 'main 1 main/a 2 main/a/loop@5 2'
}
check 'a jump to the END after CONTAINS leaves the routine' end_label

# At -O3 gfortran inlines the start of f, and learns only then that its result is not used.
unused_result() {
	cat >unused.f90 <<-'END'
		module m
		contains
		   pure real function f(n)
		      intent(in) n
		      f = 0
		      if (n /= 5) return
		      do i = 1, n
		         f = f + sin(f*i)/cos(f + i) + exp(-f*i)*log(f + i) + sqrt(f*i)
		         if (f > 100) f = f/3 + tan(f) + atan(f*i) + cosh(f)
		         if (f < -100) f = f/7 + tan(f + 1) + atan(f - i) + sinh(f)
		      end do
		   end function
		   subroutine g(n, y)
		      integer :: squares(4)
		      squares = [(i*i, i=1, 4)]
		      t = f(n)
		      if (n > 99) print *, n
		      if (sum(squares) /= 30) y = t
		   end subroutine
		   real function twice(n)
		      twice = f(n) + f(n + 1)
		   end function
		end module
		use m
		do k = 1, 3
		   call g(command_argument_count() + 5, y)
		end do
		end
	END
	xinstrument -k routine gfortran -O3 "$@" unused.f90 -o unused
	record ./unused
	same "$(paths | grep -v /f | xargs)" 'main 1 main/g 3'
	same "$(calls m::g)" 3
}
check 'the optimizer drops both probes of a pure function, or neither' unused_result
check 'probes work under -fwhole-program' unused_result -fwhole-program

cat >sizes.f90 <<'END'
module sizes
   implicit none
   integer, parameter :: dims = 3, cells = dims*1000
   type grid
      real, allocatable :: u(:)
      real :: corner(dims)
   end type
contains
   elemental real function small_square(x)
      real, intent(in) :: x
      small_square = x*x
   end function
   pure subroutine small_vectors(g, a, b)
      type(grid), intent(inout) :: g
      real, intent(in) :: a(dims), b(0:dims - 1)
      integer :: i
      g%corner = a + b*sum(a)
      do i = 1, dims
         g%corner(i) = small_square(g%u(i))
      end do
   end subroutine
   subroutine small_text(text, n)
      character(*) :: text
      integer :: n
      text(1:n) = 'x'
   end subroutine
   pure subroutine large_loop(a)
      real, intent(inout) :: a(cells)
      integer :: i
      do i = 1, cells
         a(i) = small_square(a(i))
      end do
   end subroutine
   subroutine large_component(g)
      type(grid) :: g
      g%u = 2*g%u
   end subroutine
   real function large_sum(a)
      real :: a(:)
      large_sum = sum(a)
   end function
   real function large_caller(a)
      real :: a(:)
      large_caller = large_sum(a)
   end function
end module
END

# probed OPTION...: the constructs that get probes.
probed() {
	xinstrument "$@" sizes.f90 | grep -oE "sizes::[a-z_]+(:loop)?" | sed 's/sizes:://' | sort -u | xargs
}

by_size() {
	same "$(probed)" 'large_caller large_component large_loop large_sum'
	same "$(probed -d 1)" 'large_caller large_component large_loop large_loop:loop large_sum'
	same "$(probed -n '*small_square')" small_square
	gfortran -O3 -fopt-info-vec-optimized -c sizes.f90 2>&1 | grep -o '^sizes.f90:[0-9]*' | sort -u >plain.out
	xinstrument gfortran -O3 -fopt-info-vec-optimized -c sizes.f90 2>&1 | grep -o '^sizes.f90:[0-9]*' | sort -u | diff plain.out -
	grep -x sizes.f90:30 plain.out
}
check 'by default what is small has no probes, and loops are vectorized as before' by_size

cat >run.f90 <<'END'
module flow
contains
   subroutine relax(u)
      real :: u(:)
      call sweep
   contains
      subroutine sweep
         do i = 1, 100000
            u(i) = sqrt(u(i))
         end do
      end subroutine
   end subroutine
   subroutine idle(u)
      real :: u(:)
      u = 0
   end subroutine
end module
program run
   use flow
   real :: u(100000)
   call relax(u)
end program
END

# guided SITE SITE SITE: what --from chooses, by samples in sweep with the names that a trace has.
guided() {
	{
		echo "0 0 0 0 def path - - - - $1 routine=MAIN__,path=1"
		echo "0 0 0 0 def path - - - - $2 parent=1,routine=flow::relax,path=2"
		echo "0 0 0 0 def path - - - - - parent=2,routine=sweep,path=3"
		seq 0.004 0.004 8 | sed "s/$/ 0 0 0 sample sweep - - - - $3 period=4000000,path=3/"
	} >run
	xinstrument -q -l --from run run.f90 | awk '{ print $2 }' | xargs
}

by_run() {
	same "$(guided run.f90:21 run.f90:5 run.f90:9)" 'flow::relax flow::relax::sweep flow::relax::sweep:loop@8 run'
	same "$(guided - - -)" 'flow::relax flow::relax::sweep run'
}
check "--from finds a trace's routines by their lines, or else by their names" by_run

mkdir -p project/{src,include}
cat >project/src/grid.F90 <<'END'
module grid
   implicit none
#include "cells.h"
contains
   integer function total(n)
      integer, intent(in) :: n
      integer :: i, unused
      include 'start.inc'
      do i = 1, n*CELLS; total = total + 1.5; end do
   end function
end module
END
printf '#define CELLS 1\n#undef CELLS\n#define CELLS 2\n#warning cells\n' >project/include/cells.h
echo 'total = 0' >project/include/start.inc
printf '%s\n' 'program app' 'use grid' 'print *, total(2) + total(3)' end >project/src/app.f90

# leaves WAY ARGUMENT...: all that a compile says and writes, but the code.
leaves() {
	rm -rf out
	mkdir out
	"$1" gfortran -Iinclude -Iabsent -Jout -o out/grid.o "${@:2}" 2>&1 | sort || echo "status $?"
	find out -name '*.d' -exec cat {} + -o -name '*.mod' -exec zcat {} +
	[ ! -e out/grid.o ] || readelf --debug-dump=info out/grid.o | grep -E 'DW_AT_(name|comp_dir).*/' | sed 's/.*: //'
}

as_the_original() {
	cd project
	leaves env -g -Wall -MD -c src/grid.F90 >plain.out
	leaves xinstrument -g -Wall -MD -c src/grid.F90 | diff plain.out -
	nm out/grid.o | grep aims_routine
	grep 'src/grid.F90:9:' plain.out
	grep IMPLICIT_PURE plain.out
	leaves env -Wall -Werror -c src/grid.F90 >plain.out
	leaves xinstrument -Wall -Werror -c src/grid.F90 | diff plain.out -
	grep -x 'status 1' plain.out
}
check "messages, dependencies, module files and debug names are the original's" as_the_original

# by_cmake GENERATOR ARGUMENT...
by_cmake() {
	need cmake "$1"
	cd project
	cat >CMakeLists.txt <<-'END'
		cmake_minimum_required(VERSION 3.13)
		set(CMAKE_Fortran_COMPILER_WORKS 1)
		project(app Fortran)
		add_library(grid SHARED src/grid.F90)
		target_include_directories(grid PRIVATE include)
		add_executable(app src/app.f90)
		target_link_libraries(app grid)
	END
	FC=gfortran cmake -B "$1" -DCMAKE_Fortran_COMPILER_LAUNCHER='xinstrument;-k;routine,loop' "${@:2}" .
	MAKEFLAGS='' cmake --build "$1" -j 2 2>&1 | tee log
	refute grep -q '^xinstrument' log
	same "$(record "$1/app" | xargs) $(paths | xargs)" '10 app 1 app/total 2 app/total/loop@9 2'
	same "$(aimsfs cat trace.aims events | awk '$5 == "enter" { print $11 }' | sort -u | xargs)" 'app.f90:1 grid.F90:5 grid.F90:9'
}
check "it is CMake's launcher, with make" by_cmake make
check 'and with Ninja, which preprocesses apart' by_cmake ninja -G Ninja

# The parser does not know this extension of gfortran's.
unparsed() {
	printf '%s\n' 'integer k' 'inc&' "&lude 'project/include/start.inc'" 'print *, 7' end >odd.f90
	xinstrument gfortran -fdec-include odd.f90 -o odd 2>notes
	same "$(cat notes)" 'xinstrument: odd.f90:2: this is no statement of Fortran 2018; odd.f90 is compiled plain'
	same "$(./odd | xargs)" 7
	printf '%s\n' 'module m' contains 'integer k' end >wrong.f90
	must_fail 1 'wrong.f90:3: only routines may follow CONTAINS' xinstrument wrong.f90
	echo '#include "absent.h"' >wrong.F90
	must_fail 1 'wrong.F90: cannot preprocess it: .*absent.h' xinstrument wrong.F90
	printf '%s\n' 'subroutine s' contains >wrong.f90
	must_fail 1 'wrong.f90:1: this unit has no END' xinstrument wrong.f90
	printf '%s\n' block 'do' 'end block' end >wrong.f90
	must_fail 1 'wrong.f90:3: this ends no open block' xinstrument wrong.f90
}
check 'what cannot be parsed is compiled plain, with one line' unparsed

runtime_header() {
	printf '%s\n' 'program header' "include 'omp_lib.h'" 'print *, omp_get_thread_num()' end >header.f90
	same "$(xinstrument -l -k routine gfortran -fopenmp header.f90)" 'routine header header.f90:1-4'
	sed 's/include.*/#include "omp_lib.h"/' header.f90 >header.F90
	same "$(xinstrument -l -k routine gfortran -fopenmp header.F90)" 'routine header header.F90:1-4'
}
check "the compiler's own include files are found" runtime_header

finish
