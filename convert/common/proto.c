#include "convert/common/proto.h"

#include <string.h>

#include "filters/text/quote.h"
#include "monitor/base/varint.h"

enum wire { WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES };

void proto_number(struct buffer *message, unsigned field, uint64_t value)
{
	varint_put(message, field << 3 | WIRE_VARINT);
	varint_put(message, value);
}

void proto_fixed(struct buffer *message, unsigned field, uint64_t value)
{
	varint_put(message, field << 3 | WIRE_FIXED64);
	fixed_put(must_alloc(buffer_extend(message, 8)), value, 8);
}

void proto_part(struct buffer *message, unsigned field, struct buffer *part)
{
	varint_put(message, field << 3 | WIRE_BYTES);
	varint_put(message, part->length);
	buffer_add(message, part->data ?: "", part->length);
	message->failed |= part->failed;
	part->length = 0;
}

void proto_string(struct buffer *message, unsigned field, const char *text)
{
	struct buffer string = {0};
	for (const char *end = text + strlen(text); text < end;) {
		size_t size = utf8_length(text, (size_t)(end - text));
		if (size)
			buffer_add(&string, text, size);
		else
			buffer_print(&string, "\\%03o", (unsigned char)*text);
		text += GREATER(size, 1);
	}
	proto_part(message, field, &string);
	buffer_free(&string);
}

void proto_write(struct sink *sink, struct buffer *fields)
{
	sink_bytes(sink, must_alloc(fields->failed ? NULL : fields->data ?: ""), fields->length);
	fields->length = 0;
}
