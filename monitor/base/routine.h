/* The parts of a routine's name, which C++ can make very long. */
#pragma once

#include "monitor/base/word.h"

/* A template's demangled symbol begins with its return type. */
const char *after_return_type(const char *symbol);

/* In a trace, a longer name is given <...> for its template arguments. */
enum { NAME_BYTES_MAX = 200 };
const struct word *name_without_arguments(const char *name);

/* What follows a routine's name in a sentence: "()", or nothing if it has its own, or is no function's name, as with
 * <module> and a.out+0x1230. */
const char *brackets_after(const char *routine);

/* With those brackets, and without template arguments if it would fill a line. It lasts for ever. */
const char *routine_in_sentence(const char *routine);
