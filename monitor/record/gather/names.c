#include "monitor/record/gather/names.h"

#include <ctype.h>
#include <stdlib.h>

#include "monitor/part/symbol.h"

#if HAVE_DW
char *__cxa_demangle(const char *name, char *room, size_t *length, int *status);

/* A name may end in its version, as in clock_gettime@@GLIBC_2.17. */
const struct word *function_of_symbol(const char *symbol)
{
	char *plain = starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
	const struct word *word = plain ? word_intern(plain, length_without_parameters(plain))
					: word_intern(symbol, strcspn(symbol, "@"));
	free(plain);
	return word;
}

static void remove_all(char *text, const char *start, char last)
{
	for (char *at, *end; (at = strstr(text, start)) && (end = strchr(at + strlen(start) - 1, last));)
		memmove(at, end + 1, strlen(end + 1) + 1);
}

static const struct word *routine_of_mangled(const char *symbol)
{
	char *plain = __cxa_demangle(symbol, NULL, NULL, NULL);
	if (!plain)
		return NULL;
	remove_all(plain, "(anonymous namespace)::", ':');
	remove_all(plain, "[abi:", ']');
	plain[length_without_parameters(plain)] = 0;
	const char *name = after_return_type(plain);
	const struct word *word = strlen(name) > NAME_BYTES_MAX ? name_without_arguments(name) : word_of(name);
	free(plain);
	return word;
}

const struct word *routine_of_symbol(const char *symbol, bool may_be_fortran)
{
	if (!*symbol)
		return NULL;
	/* A submodule's name has a dot in it. */
	const char *own = (starts_with(symbol, "__") ? strstr(symbol, "_MOD_") : NULL) ?: symbol + 1;
	const struct word *name = word_intern(symbol, own - symbol + strcspn(own, ".@"));
	const char *text = name->text, *module_end = starts_with(text, "__") ? strstr(text + 2, "_MOD_") : NULL;
	if (starts_with(text, "_Z"))
		return routine_of_mangled(text);
	if (module_end)
		return word_format("%.*s::%s", (int)(module_end - text - 2), text + 2, module_end + strlen("_MOD_"));
	bool is_fortran = may_be_fortran && islower((unsigned char)*text) && ends_with(text, "_");
	return is_fortran ? word_intern(text, name->length - 1) : name;
}
#endif
