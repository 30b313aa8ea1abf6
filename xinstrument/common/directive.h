/* What a C pragma or a Fortran directive asks of the statements after it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	DIRECTIVE_BINDS = 1,	/* nothing may come between it and its statement */
	DIRECTIVE_SEALS = 2,	/* no call may be added inside its statement */
	DIRECTIVE_OFFLOADS = 4, /* its code may run on a device */
	DIRECTIVE_DECLARES = 8,
	DIRECTIVE_ENDS = 16,
	DIRECTIVE_OPENMP = 32,
};

struct directive {
	unsigned traits;
	int nest; /* how many loops, one directly in the other, it takes as a whole */
};

/* Reads what follows `#pragma`, or the comment sign and `$`: the prefix, and then the text. Blanks and letter case mean
 * nothing. */
struct directive directive_read(const char *prefix, const char *text, size_t length);
