#include "filters/text/quote.h"

#include <string.h>

size_t utf8_length(const char *text, size_t available)
{
	static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
	const unsigned char *bytes = (const unsigned char *)text;
	if (bytes[0] < 0x80)
		return 1;
	size_t length = bytes[0] < 0xc0 ? 0 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : bytes[0] < 0xf8 ? 4 : 0;
	if (!length || length > available)
		return 0;
	uint32_t code = bytes[0] & 0x7fu >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	return code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : length;
}

void quote_json(struct sink *sink, const char *text, size_t length)
{
	size_t plain_from = 0;
	sink_text(sink, "\"");
	for (size_t i = 0; i < length;) {
		unsigned char c = (unsigned char)text[i];
		size_t step = utf8_length(text + i, length - i);
		if (step && c >= ' ' && c != '"' && c != '\\' && c != '<' && c != 0x7f) {
			i += step;
			continue;
		}
		sink_bytes(sink, text + plain_from, i - plain_from);
		sink_print(sink, !step ? "\\\\%03o" : c == '"' || c == '\\' ? "\\%c" : "\\u%04x", c);
		plain_from = ++i;
	}
	sink_bytes(sink, text + plain_from, length - plain_from);
	sink_text(sink, "\"");
}

bool looks_like_formula(const char *text, size_t length)
{
	size_t start = 0;
	while (start < length && (text[start] == ' ' || text[start] == '\''))
		start++;
	return start < length && strchr("=+-@\t\r\n", text[start]);
}

void quote_csv(struct sink *sink, const char *text, size_t length)
{
	bool quoted = length && (text[0] == ' ' || text[length - 1] == ' ');
	for (size_t i = 0; i < length; i++)
		quoted |= (unsigned char)text[i] < ' ' || text[i] == '"' || text[i] == ',' || text[i] == ';';
	sink_text(sink, quoted ? "\"" : "");
	sink_text(sink, looks_like_formula(text, length) ? "'" : "");
	for (const char *quote; (quote = memchr(text, '"', length)); text = quote + 1) {
		sink_bytes(sink, text, (size_t)(quote - text));
		sink_text(sink, "\"\"");
		length -= (size_t)(quote + 1 - text);
	}
	sink_bytes(sink, text, length);
	sink_text(sink, quoted ? "\"" : "");
}
