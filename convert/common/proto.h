/* Protocol buffers, going out. A message is built in a buffer, one field after another. */
#pragma once

#include "filters/text/sink.h"

void proto_number(struct buffer *message, unsigned field, uint64_t value);
void proto_fixed(struct buffer *message, unsigned field, uint64_t value);

/* Moves the bytes of `part` into the message. */
void proto_part(struct buffer *message, unsigned field, struct buffer *part);

/* A string must be UTF-8, so other bytes read as `\ooo`. */
void proto_string(struct buffer *message, unsigned field, const char *text);

/* Moves fields of the outermost message to the file. */
void proto_write(struct sink *, struct buffer *fields);
