#include "convert/importer.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "convert/otf2/import.h"
#include "convert/otf2/missing.h"
#include "monitor/base/privacy.h"

static int is_anchor(const struct dirent *entry)
{
	return entry->d_type != DT_DIR && ends_with(entry->d_name, ".otf2");
}

/* `path` itself, unless it is a folder. NULL with a fault. */
static const char *find_anchor(const char *path)
{
	struct dirent **entries;
	int count = scandir(path, &entries, is_anchor, alphasort);
	if (count < 0)
		return path;
	const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
	const char *anchor = count == 1 ? word_format("%s%s%s", path, slash, entries[0]->d_name)->text : NULL;
	if (count == 0)
		fault("%s is not a trace: it is a folder with no NAME.otf2 in it", path);
	else if (count > 1)
		fault("%s holds %d OTF2 archives; name one, such as %s", path, count, entries[0]->d_name);
	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
	return anchor;
}

int archive_import(const char *path, struct writer *writer)
{
	const char *anchor = find_anchor(path);
	if (!anchor)
		return -1;
	privacy_note_path(anchor);
	return HAVE_OTF2 ? otf2_import(anchor, writer) : fault("cannot read %s: " OTF2_MISSING, anchor);
}
