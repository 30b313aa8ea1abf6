#include "monitor/base/routine.h"

#include <ctype.h>
#include <string.h>

#include "monitor/base/buffer.h"

enum { SENTENCE_NAME_BYTES_MAX = 80 };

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

const char *after_return_type(const char *text)
{
	const char *name = text;
	struct brackets depth = {0};
	for (const char *at = text; *at && (depth.round || depth.angle || !is_operator(text, at)); at++) {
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

const char *brackets_after(const char *routine)
{
	bool is_function = !strstr(routine, "+0x") && (!strchr("<(.", *routine) || strstr(routine, "::"));
	return is_function && !strchr(strrchr(routine, ':') ?: routine, ')') ? "()" : "";
}

const char *routine_in_sentence(const char *routine)
{
	const char *name =
		strlen(routine) > SENTENCE_NAME_BYTES_MAX ? word_text(name_without_arguments(routine)) : routine;
	return word_text(word_format("%s%s", name, brackets_after(name)));
}
