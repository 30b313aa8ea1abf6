#!/bin/bash
# xinstrument on Fortran 77: every construct is entered and left as often as the program says, and nothing else changes.
. "$(dirname "$0")/lib.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"
cp "$FIXTURES"/*.[fF] "$FIXTURES"/*.inc .
FC=(gfortran -std=legacy -w)

check 'every way into and out of a construct' agrees jumps.f "${FC[@]}" -O2
check 'fixed form as it is really written' agrees cards.f "${FC[@]}"
check 'directives and the preprocessor' agrees openmp.F "${FC[@]}" -fopenmp -DLOUD

finish
