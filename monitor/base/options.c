#include "monitor/base/options.h"

#include <assert.h>
#include <getopt.h>

#include "monitor/base/buffer.h"
#include "monitor/base/word.h"

enum { FIRST_LONG_CODE = 256 };

static int refuse(int code, const char *argument)
{
	if (code == ':')
		return fault("%s needs a value", argument);
	if (optopt > 0 && optopt < FIRST_LONG_CODE)
		return fault("there is no option -%c", optopt);
	return fault("there is no option %s", argument);
}

int option_next(int argc, char **argv, const struct option_row *rows, enum option_order order)
{
	struct option longs[OPTIONS_MAX + 1] = {0};
	char letters[2 * OPTIONS_MAX + sizeof "+:"] = "+:", *end = letters + 2;
	int count = 0;
	for (; rows[count].name; count++) {
		assert(count < OPTIONS_MAX);
		longs[count] = (struct option){rows[count].name, !!rows[count].argument, NULL, FIRST_LONG_CODE + count};
		if (rows[count].letter)
			*end++ = rows[count].letter;
		if (rows[count].letter && rows[count].argument)
			*end++ = ':';
	}
	int code = getopt_long(argc, argv, letters + (order == OPTIONS_ANYWHERE), longs, NULL);
	for (int i = 0; i < count; i++)
		if (code == longs[i].val || code == rows[i].letter)
			return i;
	return code == -1 ? OPTIONS_END : refuse(code, argv[optind - 1]);
}

static const struct word *form_of(const struct option_row *row)
{
	return word_format("%s --%s %s", row->letter ? word_format("-%c,", row->letter)->text : "   ", row->name,
			   row->argument ?: "");
}

const char *options_describe(const struct option_row *rows)
{
	struct buffer text = {0};
	uint32_t width = 0;
	for (const struct option_row *row = rows; row->name; row++)
		width = row->help ? GREATER(width, form_of(row)->length) : width;
	for (const struct option_row *row = rows; row->name; row++)
		if (row->help)
			buffer_print(&text, "  %-*s  %s\n", (int)width, form_of(row)->text, row->help);
	return text.length ? word_take(&text)->text : "";
}
