/* How much of a C++ function's demangled symbol is its name. */
#pragma once

#include <string.h>

/* Up to the parameters, which are the last brackets outside any others. */
static inline size_t length_without_parameters(const char *text)
{
	const char *at = strrchr(text, ')');
	for (int depth = 0; at && at > text; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			return (size_t)(at - text);
	}
	return strlen(text);
}
