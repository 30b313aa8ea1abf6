/* What the page opens on. */
#pragma once

#include "filters/text/sink.h"
#include "monitor/trace/trace.h"

/* The diagnosis and the efficiency, as the JSON of a Report in page/model.d.ts. -1 with a fault. */
int report_write(struct trace *, struct sink *);

/* A member of a JSON object, with a comma after it. NULL is the empty text. */
void json_text_member(struct sink *, const char *key, const char *text);
