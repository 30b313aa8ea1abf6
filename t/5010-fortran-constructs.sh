#!/bin/bash
# xinstrument on Fortran 77: every construct is entered and left as often as the program says, and nothing else changes.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"
cp "$FIXTURES"/*.[fF] "$FIXTURES"/*.inc .
FC=(gfortran -std=legacy -w)

check 'every way into and out of a construct' agrees jumps.f "${FC[@]}" -O2
check 'fixed form as it is really written' agrees cards.f "${FC[@]}"
check 'directives and the preprocessor' agrees openmp.F "${FC[@]}" -fopenmp -DLOUD

mkdir crlf long
sed 's/$/\r/' cards.f >crlf/cards.f
check 'lines that end in CRLF' agrees crlf/cards.f "${FC[@]}" -I.

cat >long/lines.f <<'DECK'
      PROGRAM LINES ! = lines 1
      CALL JUMP(1,                                                              *10) ! = lines/jump 1
      STOP 9
   10 PRINT *, 'a constant that is padded to column 132
     &, not 72' ! = lines/print@-1 1
      END
      SUBROUTINE JUMP(K, *)
      IF (K .EQ. 1)                                                             RETURN 1 ! = lines/jump/if@ 1
      END
DECK
check 'long lines' agrees long/lines.f "${FC[@]}" -ffixed-line-length-132
check 'flags that change sizes and symbols' agrees jumps.f "${FC[@]}" -fdefault-integer-8 -fno-underscoring

finish
