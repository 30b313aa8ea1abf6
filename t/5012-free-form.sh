#!/bin/bash
# xinstrument on modern Fortran: its constructs, names and sizes, and the builds that it is made with.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"
cp "$FIXTURES"/*.[fF]90 .
command -v gfortran >/dev/null || skip_rest 'gfortran is not installed'

# These tests name a routine without its module and host.
eval "scoped_$(declare -f paths)"
paths() {
	scoped_paths | sed -E 's/[a-z_]*:://g' | sort
}

MODERN=(gfortran -fcoarray=single -fno-backtrace)
check 'every construct of Fortran 2018, and every way out' agrees modern.f90 "${MODERN[@]}" -O2
check 'what meets the standard still does' agrees modern.f90 "${MODERN[@]}" -std=f2018 -pedantic -Wimplicit-procedure
check 'directives and the preprocessor' agrees directives.F90 gfortran -fopenmp -fopenacc -foffload=disable -DLOUD

finish
