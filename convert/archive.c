/* An OTF2 archive as a folder of the tree. The library writes only to real files, so they are made in a temporary
 * folder and then moved into one scratch file, which lasts as long as the trace. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "convert/common/copy.h"
#include "convert/formats/formats.h"
#include "convert/otf2/export.h"
#include "convert/otf2/missing.h"
#include "filters/model/memo.h"
#include "monitor/base/io.h"
#include "monitor/base/privacy.h"
#include "monitor/base/temporary.h"
#include "monitor/trace/writer.h"

/* The files are numbered: the anchor, the global definitions, then two for each thread. */
enum { GLOBAL_FILES = 2, PATH_ROOM = 64 };

struct bundle {
	int fd;
	uint64_t *starts; /* of each file, and the end of the last */
};

static size_t file_count(const struct trace *trace)
{
	return GLOBAL_FILES + 2 * trace->track_count;
}

static char *file_path(const struct trace *trace, size_t file, char path[PATH_ROOM])
{
	if (file < GLOBAL_FILES)
		snprintf(path, PATH_ROOM, ARCHIVE_NAME ".%s", file ? "def" : "otf2");
	else
		snprintf(path, PATH_ROOM, ARCHIVE_NAME "/%" PRIu64 ".%s",
			 location_of(&trace->tracks[(file - GLOBAL_FILES) / 2]), file % 2 ? "evt" : "def");
	return path;
}

/* The file's number, or -1. */
static int64_t file_at(const struct trace *trace, const char *path)
{
	const char *slash = strchr(path, '/');
	const struct node *node =
		slash ? trace_node(trace, (int32_t)(strtoull(slash + 1, NULL, 10) % NODES_MAX)) : NULL;
	size_t first = node ? GLOBAL_FILES + 2 * (size_t)(node->tracks - trace->tracks) : 0;
	char candidate[PATH_ROOM];
	for (size_t file = first; file < first + (node ? 2 * node->track_count : GLOBAL_FILES); file++)
		if (strcmp(file_path(trace, file, candidate), path) == 0)
			return (int64_t)file;
	return -1;
}

static int export(struct trace *trace, const char *folder)
{
	return HAVE_OTF2 ? otf2_export(trace, folder) : fault(OTF2_MISSING);
}

static int move_file(const char *path, struct sink *sink)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fault("cannot read %s: %m", path);
	unlink(path);
	int result = copy_range(fd, path, 0, (uint64_t)lseek(fd, 0, SEEK_END), sink);
	close(fd);
	return result;
}

static int gather(const struct trace *trace, const char *folder, struct bundle *bundle)
{
	struct sink sink = sink_on(bundle->fd);
	struct buffer path = {0};
	int result = 0;
	for (size_t file = 0; result == 0 && file < file_count(trace); file++) {
		path.length = 0;
		buffer_print(&path, "%s/%s", folder, file_path(trace, file, (char[PATH_ROOM]){0}));
		result = move_file(must_alloc(path.data), &sink);
		bundle->starts[file + 1] = sink.drained + sink.held.length;
	}
	buffer_free(&path);
	return sink_close(&sink) | result;
}

static void free_bundle(void *memory)
{
	struct bundle *bundle = memory;
	if (bundle->fd >= 0)
		close(bundle->fd);
	free(bundle->starts);
	free(bundle);
}

static int fill_bundle(struct trace *trace, struct bundle *bundle)
{
	const char *parent = scratch_parent();
	struct temporary folder;
	if (temporary_folder(&folder, word_format("%s/aimsfs-", parent)->text) < 0)
		return fault("cannot make a folder in %s: %m", parent);
	int result = export(trace, folder.path) < 0 ? -1 : gather(trace, folder.path, bundle);
	temporary_remove(&folder);
	return result;
}

static void *make_bundle(struct trace *trace)
{
	struct bundle *bundle = allocate(1, sizeof *bundle);
	*bundle = (struct bundle){scratch_file(), allocate(file_count(trace) + 1, sizeof *bundle->starts)};
	if (bundle->fd >= 0 && fill_bundle(trace, bundle) == 0)
		return bundle;
	free_bundle(bundle);
	return NULL;
}

static int find(const struct place *place, const char *path)
{
	if (!HAVE_OTF2)
		fault(OTF2_MISSING);
	else if (strcmp(path, ARCHIVE_NAME) == 0)
		return ENTRY_FOLDER;
	else if (file_at(place->trace, path) >= 0)
		return ENTRY_FILE;
	else
		fault("the archive has no such file");
	return ENTRY_ABSENT;
}

static int list(const struct place *place, const char *path, entry_visitor *visit, void *context)
{
	if (!HAVE_OTF2)
		return 0;
	if (!*path)
		visit(context, ARCHIVE_NAME, ENTRY_FOLDER);
	char name[PATH_ROOM];
	for (size_t file = *path ? GLOBAL_FILES : 0; file < (*path ? file_count(place->trace) : GLOBAL_FILES); file++)
		visit(context, basename(file_path(place->trace, file, name)), ENTRY_FILE);
	return 0;
}

static int serve(const struct place *place, const char *path, struct sink *sink)
{
	static const struct memo memo = {make_bundle, free_bundle};
	const struct bundle *bundle = memo_get(place->trace, &memo);
	if (!bundle)
		return -1;
	const uint64_t *start = &bundle->starts[file_at(place->trace, path)];
	return copy_range(bundle->fd, "a temporary file", start[0], start[1] - start[0], sink);
}

const struct subtree otf2_folder = {.find = find, .list = list, .file = serve};

/* The library makes its files with the usual mode, which only the umask can narrow. */
static int export_privately(struct trace *trace, const char *folder)
{
	struct stat status = {0};
	int fd = open(folder, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		fstat(fd, &status);
		privacy_protect(fd, folder);
		close(fd);
	}
	mode_t usual = umask(S_IRWXG | S_IRWXO);
	umask(usual | (~privacy_mode(ACCESSPERMS, status.st_mode & S_ISGID ? status.st_gid : getegid()) & ACCESSPERMS));
	int result = export(trace, folder);
	umask(usual);
	return result;
}

int otf2_save(struct trace *trace, const char *folder)
{
	if (HAVE_OTF2 && mkdir(folder, 0777) < 0) {
		int empty = errno == EEXIST ? folder_is_empty(folder) : -1;
		if (empty < 0)
			return fault("cannot make the folder %s: %m", folder);
		if (!empty)
			return fault("%s is not empty; name a new folder for the archive", folder);
	}
	return export_privately(trace, folder);
}
