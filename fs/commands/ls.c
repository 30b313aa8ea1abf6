#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fs/commands/command.h"
#include "fs/tree/file.h"

static const char help[] = "usage: aimsfs ls [-FlR] TRACE... [PATH]\n"
			   "Lists a folder of the tree that `aimsfs mount TRACE...` would serve. It needs no FUSE.\n\n";

static const struct option_row options[] = {
	{'F', "classify", NULL, "end each folder's name with a slash"},
	{'l', "long", NULL, "also give each entry's type and size, which makes each file"},
	{'R', "recursive", NULL, "list the folders inside too, as paths"},
	{0},
};

struct lister {
	bool classify, long_form, recursive;
	struct table *table; /* for -l */
	struct sink out;
	size_t prefix; /* the bytes of each path that are not shown */
	int status;
};

static void collect(void *names, const char *name, enum entry_type type)
{
	(void)type;
	*BUFFER_PUSH(names, char *) = must_alloc(strdup(name));
}

static int by_version(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

static int64_t measure(struct lister *lister, const struct entry *entry)
{
	if (entry->type == ENTRY_FOLDER)
		return NONE;
	meter_show(entry->path);
	int64_t size = file_measure(entry);
	meter_hide();
	if (size < 0)
		lister->status = command_failed_at(entry->path);
	return size;
}

static void show(struct lister *lister, const struct entry *entry)
{
	static const char *const types[] = {[ENTRY_FOLDER] = "folder", [ENTRY_FILE] = "file", [ENTRY_TABLE] = "table"};
	bool slash = lister->classify && entry->type == ENTRY_FOLDER;
	const struct word *name = word_format("%s%s", entry->path + lister->prefix, slash ? "/" : "");
	if (!lister->table) {
		sink_print(&lister->out, "%s\n", word_token(name));
		return;
	}
	table_text(lister->table, types[entry->type]);
	table_optional(lister->table, measure(lister, entry), NONE);
	table_word(lister->table, name);
}

static void list(struct lister *lister, const struct entry *folder)
{
	struct buffer names = {0};
	meter_show(folder->path);
	int listed = entry_list(folder, collect, &names);
	meter_hide();
	if (listed < 0)
		lister->status = command_failed_at(folder->path);
	BUFFER_SORT(&names, char *, by_version);
	BUFFER_EACH (&names, char *, name) {
		struct entry entry;
		int type = entry_step(folder, *name, &entry);
		if (type > ENTRY_ABSENT)
			show(lister, &entry);
		else
			lister->status = command_failed_at(*name);
		if (type == ENTRY_FOLDER && lister->recursive)
			list(lister, &entry);
		entry_free(&entry);
		free(*name);
	}
	buffer_free(&names);
}

static int list_path(struct lister *lister, struct name_space *space, const char *path)
{
	struct entry entry;
	meter_show(path);
	int type = entry_walk(space, path, &entry);
	meter_hide();
	if (type <= ENTRY_ABSENT)
		return command_failed_at(path);
	lister->out = sink_on(STDOUT_FILENO);
	if (lister->long_form) {
		lister->table = table_open(&lister->out, TABLE_TEXT);
		table_begin(lister->table, TABLE_ALIGNED, "type bytes name");
	}
	if (entry.type == ENTRY_FOLDER) {
		lister->prefix = *entry.path ? strlen(entry.path) + 1 : 0;
		list(lister, &entry);
	} else {
		show(lister, &entry);
	}
	entry_free(&entry);
	int closed = lister->table ? table_close(lister->table) : 0;
	return sink_close(&lister->out) < 0 || closed < 0 ? command_failed() : lister->status;
}

int ls_command(int argc, char **argv)
{
	struct lister lister = {0};
	for (int letter; (letter = command_option(argc, argv, options, help)) != -1;) {
		lister.classify |= letter == 'F';
		lister.long_form |= letter == 'l';
		lister.recursive |= letter == 'R';
	}
	if (optind == argc)
		return command_misused(argv[0], "a trace is needed");
	struct name_space *space = command_open_traces(argc, argv, 0);
	if (!space)
		return command_failed();
	int status = argc - optind > 1 ? command_misused(argv[0], "one path at a time")
				       : list_path(&lister, space, optind < argc ? argv[optind] : "");
	status = status ?: command_report_damage(space);
	namespace_close(space);
	return status;
}
