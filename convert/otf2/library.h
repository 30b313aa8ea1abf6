/* What reading and writing OTF2 share: the library's errors, and how this program's own archives are marked. */
#pragma once

#include <otf2/otf2.h>

/* An archive with this creator holds each line at its own time. What a record lacks is in attributes named
 * OWN_PREFIX KEY, and a line that has no record is a parameter named OWN_PREFIX KIND. */
#define OWN_CREATOR "aimsfs"
#define OWN_PREFIX "aims:"

#define WORLD_NAME "MPI_COMM_WORLD"

/* Score-P's name for the attribute that holds a site. */
#define SITE_ATTRIBUTE "SOURCE_CODE_LOCATION"

/* The attribute that holds a call's path, and the properties for what a calling context cannot say of its frame. */
#define PATH_ATTRIBUTE "CALLING_CONTEXT"
#define SITE_PROPERTY OWN_PREFIX "site"
#define FLAGS_PROPERTY OWN_PREFIX "flags"

/* The attributes that are no key of `attrs`. Their names have a second colon, which a key's name never starts with. */
enum line_column {
	COLUMN_DUR,
	COLUMN_NAME,
	COLUMN_PEER,
	COLUMN_TAG,
	COLUMN_BYTES,
	COLUMN_COMM,
	COLUMN_SITE,
	COLUMN_IMPLIED
};
enum { COLUMNS = COLUMN_IMPLIED + 1 };
extern const char *const column_attributes[COLUMNS];

/* Keeps the library from printing, and forgets this thread's earlier error. */
void library_listen(void);

/* The library's first complaint on this thread since library_listen, or NULL. */
const char *library_error(void);
