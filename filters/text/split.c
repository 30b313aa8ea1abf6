#include "filters/text/split.h"

#include "monitor/base/fault.h"

const char *const column_names[COLUMNS] = {"time", "dur", "node",  "thread", "kind", "name",
					   "peer", "tag", "bytes", "comm",   "site", "attrs"};

int field_fault(const struct field *fields, enum column column, const char *cause)
{
	struct field field = fields[column];
	return fault("the field %s is \"%.*s%s\", %s", column_names[column], (int)LESSER(field.length, 40u), field.text,
		     field.length > 40 ? "..." : "", cause);
}

int kind_fault(const struct field *fields)
{
	return field_fault(fields, KIND, "not one of the kinds in aims-events(5), such as call, send and recv");
}
