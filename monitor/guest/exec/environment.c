#include "monitor/guest/exec/environment.h"

#include <unistd.h>

#include "monitor/base/buffer.h"
#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/probe.h"
#include "monitor/part/environment.h"
#include "monitor/part/part.h"

enum { PRELOAD, SANITIZER, SEARCH_PATH, LISTS };

/* A variable that lists things with colons. `item` is added unless `mark` is in it. */
static struct list {
	const char *prefix, *mark, *item;
} lists[LISTS] = {
	[PRELOAD] = {"LD_PRELOAD=", LIBRARY_NAME, NULL},
	[SANITIZER] = {"ASAN_OPTIONS=", SANITIZER_OPTION, SANITIZER_OPTION},
	[SEARCH_PATH] = {"LD_LIBRARY_PATH=", NULL, NULL},
};

static const char *library;    /* NULL outside a recorded job */
static struct buffer settings; /* of char *: NAME=VALUE, as this process got them */

static void decode_settings(void)
{
	char *rest = getenv(ENCODED_VARIABLE) ? strdup(getenv(ENCODED_VARIABLE)) : NULL;
	if (rest)
		unsetenv(ENCODED_VARIABLE);
	for (char *entry; (entry = strsep(&rest, ","));) {
		char *to = entry;
		for (const char *from = entry; *from; from++, to++) {
			bool escaped = *from == '%' && from[1] && from[2];
			*to = escaped ? (char)strtol((char[]){from[1], from[2], 0}, NULL, 16) : *from;
			from += escaped ? 2 : 0;
		}
		*to = 0;
		putenv(entry);
	}
}

/* The entries are copied, since a program may write its title over them. */
__attribute__((constructor)) static void remember_settings(void)
{
	KEEP_ERRNO;
	decode_settings();
	const char *path = SETTING("FOLDER") ? module_path((uintptr_t)remember_settings) : NULL;
	if (!path || *path != '/')
		return;
	for (char **entry = environ; *entry; entry++) {
		char *copy = is_setting(*entry) ? strdup(*entry) : NULL;
		if (copy)
			buffer_add(&settings, &copy, sizeof copy);
	}
	lists[PRELOAD].item = strchr(path, ' ') ? LIBRARY_NAME : path;
	if (strchr(path, ' '))
		lists[SEARCH_PATH].mark = lists[SEARCH_PATH].item = strndup(path, (size_t)(strrchr(path, '/') - path));
	library = path;
}

/* Of two with one name, the loader takes the last. */
static const char *value_in(char *const *environment, const char *name_and_more)
{
	size_t length = strcspn(name_and_more, "=") + 1;
	const char *value = NULL;
	for (; environment && *environment; environment++)
		if (strncmp(*environment, name_and_more, length) == 0)
			value = *environment + length;
	return value;
}

static bool lacks_item(char *const *environment, const struct list *list)
{
	return list->item && !strstr(value_in(environment, list->prefix) ?: "", list->mark);
}

/* One that names a folder has its settings, perhaps those of another run. */
static bool lacks_setting(char *const *environment, const char *setting)
{
	return !value_in(environment, "AIMSFS_FOLDER=") && !value_in(environment, setting);
}

static size_t pointers_needed(char *const *environment)
{
	size_t count = BUFFER_COUNT(&settings, char *) + LISTS + 1;
	for (; environment && *environment; environment++)
		count++;
	return count;
}

size_t environment_room(char *const *environment)
{
	KEEP_ERRNO;
	if (!library || value_in(environment, "AIMSFS_KEEP_ENV="))
		return 0;
	size_t text = 0;
	for (const struct list *list = lists; list < lists + LISTS; list++)
		if (lacks_item(environment, list))
			text += strlen(list->prefix) + strlen(value_in(environment, list->prefix) ?: "") + sizeof ":" +
				strlen(list->item);
	if ((!text && value_in(environment, "AIMSFS_FOLDER=")) || access(library, R_OK) < 0)
		return 0;
	return pointers_needed(environment) * sizeof(char *) + text;
}

static bool is_replaced(char *const *environment, const char *entry)
{
	for (const struct list *list = lists; list < lists + LISTS; list++)
		if (starts_with(entry, list->prefix))
			return lacks_item(environment, list);
	return false;
}

char **environment_complete(char *const *environment, void *room)
{
	char **next = room, *text = (char *)(next + pointers_needed(environment));
	for (char *const *entry = environment; entry && *entry; entry++)
		if (!is_replaced(environment, *entry))
			*next++ = *entry;
	BUFFER_EACH (&settings, char *, setting)
		if (lacks_setting(environment, *setting))
			*next++ = *setting;
	for (const struct list *list = lists; list < lists + LISTS; list++)
		if (lacks_item(environment, list)) {
			const char *own = value_in(environment, list->prefix) ?: "";
			*next++ = text;
			text = stpcpy(stpcpy(stpcpy(stpcpy(text, list->prefix), own), *own ? ":" : ""), list->item) + 1;
		}
	*next = NULL;
	return room;
}
