#include "xinstrument/common/directive.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/base/buffer.h"

#include "monitor/base/word.h"

struct directive_keyword {
	const char *text;
	unsigned traits;
};

enum { DEVICE = DIRECTIVE_BINDS | DIRECTIVE_SEALS | DIRECTIVE_OFFLOADS };

/* A directive's name is a run of these. Where one begins another, the longer comes first. */
static const struct directive_keyword openmp[] = {
	{"end", DIRECTIVE_ENDS},
	{"begin", 0},
	{"declare", DIRECTIVE_DECLARES},
	{"threadprivate", DIRECTIVE_DECLARES},
	{"requires", DIRECTIVE_DECLARES},
	{"parallel", 0},
	{"master", 0},
	{"masked", 0},
	{"for", DIRECTIVE_BINDS},
	{"do", DIRECTIVE_BINDS},
	{"taskloop", DIRECTIVE_BINDS},
	{"distribute", DIRECTIVE_BINDS},
	{"unroll", DIRECTIVE_BINDS},
	{"tile", DIRECTIVE_BINDS | DIRECTIVE_SEALS},
	{"simd", DIRECTIVE_BINDS | DIRECTIVE_SEALS},
	{"loop", DIRECTIVE_BINDS | DIRECTIVE_SEALS},
	{"atomic", DIRECTIVE_BINDS | DIRECTIVE_SEALS},
	{"workshare", DIRECTIVE_SEALS},
	{"target", DEVICE},
	{"teams", DEVICE},
};

/* Other directives. One that is not here is taken for a hint about the next loop. */
static const struct directive_keyword others[] = {
	{"accroutine", DIRECTIVE_DECLARES | DIRECTIVE_OFFLOADS},
	{"accdeclare", DIRECTIVE_DECLARES},
	{"accend", DIRECTIVE_ENDS | DEVICE},
	{"acc", DEVICE},
	{"attributes", DIRECTIVE_DECLARES},
	{"gccdiagnostic", 0},
	{"clangdiagnostic", 0},
	{"stdc", 0},
};

static const struct directive_keyword *keyword_at(const char *text, const struct directive_keyword *keywords,
						  size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (starts_with(text, keywords[i].text))
			return &keywords[i];
	return NULL;
}

/* A count that is no plain number may be any. */
static int clause_count(const char *text, const char *clause)
{
	const char *found = strstr(text, clause);
	if (!found)
		return 1;
	char *end;
	long count = strtol(found + strlen(clause), &end, 10);
	return *end == ')' && count > 0 && count < INT_MAX ? (int)count : INT_MAX;
}

static struct directive read_openmp(const char *text)
{
	struct directive directive = {DIRECTIVE_OPENMP,
				      GREATER(clause_count(text, "collapse("), clause_count(text, "ordered("))};
	for (const struct directive_keyword *keyword; (keyword = keyword_at(text, openmp, COUNT(openmp)));) {
		directive.traits |= keyword->traits;
		text += strlen(keyword->text);
	}
	return directive;
}

struct directive directive_read(const char *prefix, const char *text, size_t length)
{
	char *squeezed = allocate(strlen(prefix) + length + 1, 1), *to = stpcpy(squeezed, prefix);
	for (size_t i = 0; i < length; i++)
		if (!isspace((unsigned char)text[i]) && text[i] != '\\')
			*to++ = (char)tolower((unsigned char)text[i]);
	const struct directive_keyword *other = keyword_at(squeezed, others, COUNT(others));
	struct directive directive = {other ? other->traits : DIRECTIVE_BINDS, 1};
	if (!strncmp(squeezed, "omp", 3))
		directive = read_openmp(squeezed + 3);
	free(squeezed);
	return directive;
}
