#!/bin/bash
# The paths that are recorded for calls, against other unwinders.
. "$(dirname "$0")/mpi/lib.sh"
. "$ROOT/t/mpi/stacks.sh"

# The ledger's stacks in the words of paths_of, by addr2line. A stack that does not end in _start is cut.
symbolized() {
	local object
	tr ' ' '\n' <ledger | awk 'NF && !seen[$0]++' >addresses
	for object in ./paths ./one.so ./two.so; do
		sed -n "s|^$object+||p" addresses | addr2line -aifC -e "$object" | sed "s|^0x0*|$object+0x|"
	done >symbols
	awk 'FILENAME == "symbols" {
		if (/^\.\/.*\+0x/) { address = $0; next }
		name = $0
		getline
		sub(/ \(discr.*/, ""); sub(/.*\//, ""); sub(/\(.*/, "", name); sub(/^int /, "", name)
		frames[address] = name "@" $0 (frames[address] ? ";" frames[address] : "")
		next
	}
	!($0 in known) {
		whole = frames[$NF] ~ /^_start@/
		path = whole ? "" : "...@-"
		for (i = NF - whole; i > 0; i--)
			if (path || $i in frames)
				path = path (path ? ";" : "") ($i in frames ? frames[$i] : "runtime")
		known[$0] = path
	}
	{ print known[$0] }' symbols ledger
}

hard_cases() {
	need mpicxx.openmpi gfortran addr2line
	make_plugins
	cat >array.f90 <<-'END'
		subroutine with_stack_array(count, depth) bind(c)
		  integer, value :: count, depth
		  real, volatile :: room(4 * count)
		  interface
		    subroutine descend(depth) bind(c)
		      integer, value :: depth
		    end subroutine
		  end interface
		  call descend(depth)
		  room(1) = 0
		end subroutine
	END
	gfortran -c -g -O2 -fstack-arrays array.f90
	echo 'void descend(int); void without_tables(int depth) { descend(depth); }' >bare.c
	gcc -c -g -O0 -fno-asynchronous-unwind-tables -fno-unwind-tables bare.c
	mpicxx.openmpi -DOMPI_SKIP_MPICXX -g -O2 -fPIE -pie -o paths "$ROOT/t/mpi/paths.cc" array.o bare.o -ldl
	alone ./paths 100000
	symbolized >expected
	[ "$(wc -l <expected)" -ge 100000 ]
	paths_of MPI_Barrier | cmp - expected
	for frame in '^\.\.\.@-;without_tables' 'runtime;on_signal' 'throwing@[^;]*;shapes::guard::~guard' 'in_one@' 'in_two@'; do
		grep -q "$frame" expected
	done
}
check 'paths equal those of backtrace and addr2line in 100,000 hard calls' under openmpi hard_cases

too_deep() {
	cat >deep.c <<-'END'
		#include <mpi.h>
		static void down(int more) { if (more) down(more - 1); else MPI_Barrier(MPI_COMM_SELF); }
		int main(void) { MPI_Init(0, 0); down(1); down(5000); return MPI_Finalize(); }
	END
	mpicc.openmpi -g -o deep deep.c
	alone ./deep
	same "$(paths_of MPI_Barrier | sed 's/\(;down@deep.c:2\)\{200,\}$/;many/' | paste -sd ' ')" \
		'main@deep.c:3;down@deep.c:2;down@deep.c:2 ...@-;many'
	same "$(all_events | awk '$6 == "MPI_Barrier" { print $11 }' | sort -u)" deep.c:2
	rm trace.aims
	OPTIONS='--without samples' alone ./deep
	same "$(paths_of MPI_Barrier | head -n 1) $(sampled .)" 'main@deep.c:3;down@deep.c:2;down@deep.c:2 0'
	rm trace.aims
	OPTIONS='--without paths,samples' alone ./deep
	same "$(all_events | awk '/path/ || $5 == "sample" || $6 == "MPI_Barrier" { print $11 }' | sort -u)" deep.c:2
}
check 'a path that is too long is visibly cut, and --without leaves only the site' under openmpi too_deep

fortran() {
	need "mpif90.$MPI"
	cat >heat.f90 <<-'END'
		module halo
		  use mpi
		contains
		  subroutine exchange()
		    call MPI_Barrier(MPI_COMM_SELF, i)
		  end subroutine
		end module
		subroutine step()
		  use halo
		  call exchange()
		  call inner()
		contains
		  subroutine inner()
		    call exchange()
		  end subroutine
		end subroutine
		program heat
		  use mpi
		  call MPI_Init(i)
		  call step()
		  call MPI_Finalize(i)
		end program
	END
	"mpif90.$MPI" -g -O2 -fno-optimize-sibling-calls -o heat heat.f90
	alone ./heat
	same "$(paths_of MPI_Barrier | sed 's/^main@[^;]*;//; s/@heat.f90//g' | paste -sd ' ')" \
		'heat:20;step:10;halo::exchange:5 heat:20;step:11;inner:14;halo::exchange:5'
	rm trace.aims
	"mpif90.$MPI" -o heat heat.f90
	alone ./heat
	same "$(paths_of MPI_Barrier | sed 's/@[^;]*//g; 1q')" 'main;MAIN__;step;halo::exchange'
}
check "Fortran's routines have the names of the source, with -g and without" under openmpi fortran

owners() {
	cat >library.c <<-'END'
		#include <mpi.h>
		static void hidden(void) { MPI_Barrier(MPI_COMM_SELF); }
		void exported(void) { hidden(); }
	END
	cat >user.c <<-'END'
		#include <mpi.h>
		#include <time.h>
		void exported(void);
		static void meet(void) { exported(); }
		static void solve(void) { for (clock_t end = clock() + 50000; clock() < end;); meet(); }
		int main(void) { MPI_Init(0, 0); meet();
			solve();
			solve(); MPI_Finalize(); }
	END
	mpicc.openmpi -g -shared -fPIC -o library.so library.c
	mpicc.openmpi -g -o user user.c ./library.so
	start=$(nm library.so | awk '$3 == "hidden" { sub(/^0*/, ""); print $1 }')
	objcopy --only-keep-debug library.so library.debug
	strip library.so
	alone ./user
	marks() { all_events | awk '$6 == "path" && $11 != "-" && !/runtime|main/ { gsub(/(parent|routine)=|,path=.*|^parent=[0-9]*,/, "", $12); print $12 }' | sort -u | paste -sd ' '; }
	same "$(marks)" "exported,code=library,wrapper=1 library.so+0x$start,code=library,wrapper=1 meet,wrapper=1 solve"
	rm trace.aims
	objcopy --add-gnu-debuglink=library.debug library.so
	alone ./user
	same "$(paths_of MPI_Barrier | head -n 1)" 'main@user.c:6;meet@user.c:4;exported@library.c:3;hidden@library.c:2'
}
check 'a stripped library gives its exported names, its debug file all, and wrappers are marked' under openmpi owners

linked() {
	echo '#include <mpi.h>
	static void meet(void) { MPI_Barrier(MPI_COMM_SELF); }
	int main(void) { MPI_Init(0, 0); meet(); MPI_Finalize(); }' >linked.c
	link_statically gcc linked linked.c
	alone "${UNLOADED[@]}" ./linked
	same "$(paths_of MPI_Barrier)" 'main@linked.c:3;meet@linked.c:2'
}
check 'a program with the monitor linked in has paths' under mpich linked

python() {
	local python=${PYTHON:-/usr/bin/python3}
	"$python" -c 'import mpi4py' 2>/dev/null || skip "mpi4py is not installed"
	cp "$ROOT/t/mpi/paths.py" .
	alone "$python" paths.py
	paths_of MPI_Barrier | sed 's/Grid\.//g' | diff - ledger
	same "$(all_events | awk '$5 == "sample" && $6 == "spin" { print $11 }' | most_common)" \
		"paths.py:$(grep -n 'the hot line' paths.py | cut -d: -f1)"
	near "$(sampled '^<module>;spin')" 0.2
	near "$(sampled '^<module>;squeeze;(zlib_[a-z_]*;)*deflate')" 0.2
	aimsfs cat trace.aims tally/source/paths.py | grep -q 'the hot line'
}
check "Python's paths equal its own tracebacks, and samples find its lines and the native code below" under "${PYTHON_MPI:-openmpi}" python

finish
