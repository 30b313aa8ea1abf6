#include "convert/common/text.h"

#include <math.h>
#include <stdio.h>

#include "filters/text/quote.h"
#include "monitor/base/decimal.h"
#include "monitor/trace/event/event.h"

enum { CHARACTER_MAX = 4 };

size_t plain_text(char *to, const char *token, size_t length)
{
	char *out = to;
	const char *end = token + length;
	while (token < end && out - to <= PLAIN_MAX - CHARACTER_MAX - (int)strlen("...")) {
		char octal[4];
		bool escaped = *token == '\\' && end - token >= 4 && token_unescape(octal, token, 4) == 1;
		unsigned char byte = (unsigned char)(escaped ? octal[0] : *token);
		size_t size = escaped || byte < 0x80 ? 1 : utf8_length(token, (size_t)(end - token));
		if (size > 1)
			out = mempcpy(out, token, size);
		else if (byte == ' ' || (!escaped && byte > ' ' && byte < 0x7f && !strchr("\"%\\", byte)))
			*out++ = (char)byte;
		else
			out += sprintf(out, "%%%02X", byte);
		token += escaped ? 4 : GREATER(size, 1);
	}
	out = stpcpy(out, token < end ? "..." : "");
	return (size_t)(out - to);
}

void sink_plain(struct sink *sink, const char *token)
{
	char *room = sink_room(sink, PLAIN_MAX + 1);
	sink_advance(sink, room + plain_text(room, token, strlen(token)));
}

void sink_integers(struct sink *sink, const int64_t *numbers, size_t count)
{
	char *out = sink_room(sink, count * (DECIMAL_ROOM + 1));
	for (size_t i = 0; i < count; i++) {
		*out++ = ' ';
		out = integer_put(out, numbers[i]);
	}
	sink_advance(sink, out);
}

void sink_fixed(struct sink *sink, int64_t units, unsigned decimals)
{
	int64_t one = (int64_t)powers_of_ten[decimals];
	char *out = integer_put(sink_room(sink, 2 * DECIMAL_ROOM), units / one);
	*out++ = '.';
	sink_advance(sink, digits_put(out, (uint32_t)(units % one), decimals));
}

void sink_real(struct sink *sink, double value)
{
	if (fabs(value) < (double)TIME_MAX && value == floor(value))
		sink_integer(sink, (int64_t)value);
	else
		sink_print(sink, "%.17g", value);
}
