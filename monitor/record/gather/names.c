#include "monitor/record/gather/names.h"

#include <ctype.h>
#include <stdlib.h>

#include "monitor/base/buffer.h"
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

static bool is_operator(const char *text, const char *at)
{
	return starts_with(at, "operator") && (at == text || at[-1] == ' ' || at[-1] == ':') &&
	       !isalnum((unsigned char)at[strlen("operator")]) && at[strlen("operator")] != '_';
}

/* How deep in brackets a text is. Within round ones, < and > may be operators. */
struct brackets {
	int round, angle;
};

static void pass_letter(struct brackets *depth, char letter)
{
	depth->round += (letter == '(' || letter == '{') - (letter == ')' || letter == '}');
	if (!depth->round)
		depth->angle += (letter == '<') - (letter == '>');
}

/* A template's symbol begins with its return type. */
static char *after_return_type(char *text)
{
	char *name = text;
	struct brackets depth = {0};
	for (char *at = text; *at && (depth.round || depth.angle || !is_operator(text, at)); at++) {
		pass_letter(&depth, *at);
		if (*at == ' ' && !depth.round && !depth.angle && !starts_with(at, " const::"))
			name = at + 1;
	}
	return name;
}

const struct word *name_without_arguments(const char *text)
{
	struct buffer kept = {0};
	struct brackets depth = {0};
	const char *at = text;
	for (; *at && (depth.round || depth.angle || !is_operator(text, at)); at++) {
		int before = depth.angle;
		pass_letter(&depth, *at);
		if (!before)
			buffer_print(&kept, depth.angle ? "%c...>" : "%c", *at);
	}
	buffer_print(&kept, "%.*s", NAME_BYTES_MAX, at);
	return word_take(&kept);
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
