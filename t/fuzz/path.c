/* Paths in the tree, with their views, on the trace that FUZZ_TRACE names. */
#include <string.h>

#include "fs/tree/file.h"
#include "fs/tree/namespace.h"
#include "t/fuzz/fuzz.h"

static void ignore(void *context, const char *name, enum entry_type type)
{
	(void)context, (void)name, (void)type;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	static struct name_space *space;
	char *trace = getenv("FUZZ_TRACE");
	if (!space && !(trace && (space = namespace_open(&trace, 1))))
		abort();
	char *path = strndup((const char *)bytes, length);
	struct entry entry;
	int type = entry_walk(space, path, &entry);
	struct sink sink = {.drain = discard};
	if (type == ENTRY_FOLDER)
		entry_list(&entry, ignore, NULL);
	else if (type > ENTRY_FOLDER)
		file_write(&entry, &sink);
	if (type > ENTRY_ABSENT)
		entry_free(&entry);
	sink_close(&sink);
	free(path);
	return 0;
}
