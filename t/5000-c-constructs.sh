#!/bin/bash
# xinstrument on C: every construct is entered and left as often as the program says, and nothing else changes.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"
cp "$FIXTURES"/*.c .

in_c() {
	parses_c
	agrees "$@"
}
check 'every way into and out of a construct, with gcc' in_c jumps.c gcc -O2 -Wall -Wextra -Wshadow -Werror
check 'the same in C89, not optimized' in_c jumps.c gcc -std=gnu89 -Wall -Wdeclaration-after-statement -Werror
check 'the same with clang' in_c jumps.c clang -O2 -Wall -Wextra -Wshadow -Werror
check 'loops under OpenMP pragmas stay valid' in_c openmp.c gcc -O2 -fopenmp -Wall -Werror

cat >asm.c <<'END'
#include <stdio.h>
int main(void) /* = main 1 */
{
	for (;;) /* = main/loop@ 1 */
#ifdef __x86_64__
		__asm__ goto("jmp %l0" : : : : out);
#else
		__asm__ goto("b %l0" : : : : out);
#endif
out:
	return puts("out") < 0; /* = main/puts@ 1 */
}
END
check 'asm goto leaves a loop' in_c asm.c gcc

cat >arms.c <<'END'
#include <stdio.h>
int main(void) /* = main 1 */
{
#ifdef _OPENMP
#pragma omp parallel for
	for (int i = 0; i < 2; i++)
		;
#else
	for (int i = 0; i < 2; i++) /* = main/loop@ 1 */
		;
#endif
	return puts("out") < 0; /* = main/puts@ 1 */
}
END
check 'a pragma in another arm of an #if binds nothing' in_c arms.c gcc

finish
