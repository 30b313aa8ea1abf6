/* Reads an archive one location at a time, so that neither memory nor descriptors grow with their number. */
#include "convert/otf2/import.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "convert/otf2/lines.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/writer.h"

enum {
	/* The library searches its list of selected locations for each one, so a reader gets only so many. */
	LOCATIONS_A_READER = 256,
	RECORDS_A_STEP = 1 << 16,
};

struct import {
	const char *anchor;
	struct buffer file; /* the one being read, for messages */
	OTF2_Reader *reader;
	OTF2_EvtReaderCallbacks *callbacks;
	struct definitions all;
	struct lines lines;
	struct buffer order; /* of pointers to locations, by node */
	bool local_definitions;
	int64_t node_end;
	size_t locations_done;
};

static int damaged(const struct import *import, const char *cause)
{
	return fault("%s is damaged: %s", import->file.data, cause ?: "the OTF2 library cannot read it");
}

/* Turns to one of the archive's files: the global definitions if `location` is NULL. */
static const char *turn_to(struct import *import, const struct definition *location, const char *ending)
{
	import->file.length = 0;
	buffer_print(&import->file, "%.*s", (int)(strlen(import->anchor) - strlen(".otf2")), import->anchor);
	if (location)
		buffer_print(&import->file, "/%" PRIu64, location->key);
	buffer_print(&import->file, ".%s", ending);
	return must_alloc(import->file.data);
}

/* The library reads on into stale memory where a file is cut off, so its end mark is looked for first. Tools that take
 * the file for text may have added a line end. */
static int check_whole(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return fault("cannot read %s, which is part of the archive: %m", path);
	char end[4];
	off_t size = lseek(fd, 0, SEEK_END);
	bool whole = size > 4 && pread(fd, end, 4, size - 4) == 4 && memmem(end + 1, 3, "\2\1", 2);
	close(fd);
	return whole ? 0 : fault("%s is cut off: it lacks the mark that ends an OTF2 file", path);
}

/* The library allocates for, and loops over, as many properties as an anchor claims: billions, after one bad byte.
 * Their count follows the fixed fields and three strings. */
static bool claims_too_much(const char *anchor, off_t size)
{
	enum { FIXED_BYTES = 46, LITTLE_ENDIAN_MARK = 0x42 };
	char bytes[4096] = {0};
	int fd = open(anchor, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, bytes, sizeof bytes - 4);
	if (fd >= 0)
		close(fd);
	const char *at = bytes + FIXED_BYTES;
	for (int strings = 0; strings < 3; strings++)
		at += strlen(at) + 1;
	uint32_t count;
	if (at + sizeof count > bytes + length)
		return false;
	memcpy(&count, at, sizeof count);
	return (bytes[1] == LITTLE_ENDIAN_MARK ? le32toh(count) : be32toh(count)) > size;
}

static int open_reader(struct import *import)
{
	struct stat status;
	if (stat(import->anchor, &status) < 0 || access(import->anchor, R_OK) < 0)
		return fault("cannot open %s: %m", import->anchor);
	if (S_ISREG(status.st_mode) && claims_too_much(import->anchor, status.st_size))
		return fault("%s is damaged: it counts more properties than it can hold", import->anchor);
	library_listen();
	import->reader = S_ISREG(status.st_mode) ? OTF2_Reader_Open(import->anchor) : NULL;
	if (!import->reader || OTF2_Reader_SetSerialCollectiveCallbacks(import->reader) != OTF2_SUCCESS)
		return fault("%s is damaged, or is no OTF2 anchor file: %s", import->anchor,
			     library_error() ?: "it is no ordinary file");
	return 0;
}

static void close_reader(struct import *import)
{
	if (import->reader)
		OTF2_Reader_Close(import->reader);
	import->reader = NULL;
}

static int read_definitions(struct import *import, struct writer *writer)
{
	OTF2_FileSubstrate substrate;
	if (open_reader(import) < 0)
		return -1;
	if (OTF2_Reader_GetFileSubstrate(import->reader, &substrate) != OTF2_SUCCESS ||
	    substrate != OTF2_SUBSTRATE_POSIX)
		return fault("%s keeps its locations in SION containers, which are not read", import->anchor);
	if (check_whole(turn_to(import, NULL, "def")) < 0)
		return -1;
	char *creator = NULL;
	OTF2_Reader_GetCreator(import->reader, &creator);
	bool named = creator && *creator, own = named && strcmp(creator, OWN_CREATOR) == 0;
	writer_fact(writer, "imported", "OTF2%s%s", named ? " by " : "", named ? creator : "");
	free(creator);
	if (!definitions_read(&import->all, import->reader, own))
		return damaged(import, library_error());
	if (!import->all.ticks_a_second)
		return damaged(import, "it does not say how fast the clock ticks");
	uint64_t locations = 0;
	OTF2_Reader_GetNumberOfLocations(import->reader, &locations);
	if (locations > import->all.of[DEFINED_LOCATION].count)
		return damaged(import, "it defines fewer locations than the anchor file counts");
	return 0;
}

/* Locations count alike, since EZTrace's counts of records are not to be trusted. */
static void tell_progress(const struct import *import, const struct definition *location, uint64_t records_read)
{
	enum { PARTS = 1000 };
	uint64_t part = (uint64_t)(PARTS * LESSER((double)records_read / ((double)location->location.records + 1), 1));
	progress_tell(PARTS * import->locations_done + part, PARTS * import->all.of[DEFINED_LOCATION].count);
}

/* They hold the location's clock offsets, and map its ids to the global ones. */
static int read_local_definitions(struct import *import, const struct definition *location)
{
	if (check_whole(turn_to(import, location, "def")) < 0)
		return -1;
	OTF2_DefReader *source = OTF2_Reader_GetDefReader(import->reader, location->key);
	uint64_t count;
	if (!source || OTF2_Reader_ReadAllLocalDefinitions(import->reader, source, &count) != OTF2_SUCCESS)
		return damaged(import, library_error());
	OTF2_Reader_CloseDefReader(import->reader, source);
	return 0;
}

static int read_records(struct import *import, const struct definition *location)
{
	if (check_whole(turn_to(import, location, "evt")) < 0)
		return -1;
	OTF2_EvtReader *source = OTF2_Reader_GetEvtReader(import->reader, location->key);
	if (!source)
		return damaged(import, library_error());
	OTF2_Reader_RegisterEvtCallbacks(import->reader, source, import->callbacks, &import->lines);
	uint64_t total = 0;
	for (uint64_t count = RECORDS_A_STEP; count == RECORDS_A_STEP; total += count) {
		if (interrupted())
			return -1;
		tell_progress(import, location, total);
		OTF2_ErrorCode code = OTF2_Reader_ReadLocalEvents(import->reader, source, RECORDS_A_STEP, &count);
		if (import->lines.failed)
			return fault_wrap("%s: %s", import->file.data, fault_text());
		if (code != OTF2_SUCCESS)
			return damaged(import, library_error());
	}
	OTF2_Reader_CloseEvtReader(import->reader, source);
	/* EZTrace's counts are too low, so only a shortfall is damage. */
	if (total < location->location.records)
		return fault("%s is damaged: it holds %" PRIu64 " of its %" PRIu64 " records", import->file.data, total,
			     location->location.records);
	return 0;
}

static int end_node(struct import *import)
{
	struct lines *lines = &import->lines;
	struct event end = event_blank(KIND_DEF, lines->node, import->node_end);
	end.name = word_of("end");
	if (lines->unfinished)
		attrs_set_word(&end, ATTR_COMPLETE, word_of("no"));
	bool lived = lines->thread > 0;
	lines->thread = 0;
	lines->unfinished = false;
	import->node_end = 0;
	return lived && !import->all.own ? writer_add(lines->writer, &end) : 0;
}

static int read_location(struct import *import, const struct definition *location)
{
	struct lines *lines = &import->lines;
	if (location->location.node != lines->node && end_node(import) < 0)
		return -1;
	lines->location = location;
	lines->node = location->location.node;
	lines->now = lines->latest = 0;
	lines->started = false;
	if (import->all.own)
		lines->thread = (int32_t)(location->key >> 32);
	if ((import->local_definitions && read_local_definitions(import, location) < 0) ||
	    read_records(import, location) < 0)
		return -1;
	if (lines->now == TIME_MAX)
		return damaged(import, "a time lies more than a century after the start");
	lines_end_location(lines);
	lines->thread += lines->started;
	import->node_end = GREATER(import->node_end, lines->now);
	import->locations_done++;
	return lines->failed ? fault_wrap("%s: %s", import->file.data, fault_text()) : 0;
}

static int read_batch(struct import *import, const struct definition **locations, size_t count)
{
	close_reader(import);
	if (open_reader(import) < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		OTF2_Reader_SelectLocation(import->reader, locations[i]->key);
	OTF2_Reader_OpenDefFiles(import->reader);
	OTF2_Reader_OpenEvtFiles(import->reader);
	for (size_t i = 0; i < count; i++)
		if (read_location(import, locations[i]) < 0)
			return -1;
	return 0;
}

/* A node's threads keep the order of their definitions. */
static int by_node(const void *left, const void *right)
{
	const struct definition *a = *(const struct definition *const *)left;
	const struct definition *b = *(const struct definition *const *)right;
	return ORDER(a->location.node, b->location.node) ?: ORDER(a, b);
}

static int read_locations(struct import *import)
{
	/* Local definitions are optional, but if one location has them then the others have lost theirs. */
	MAP_EACH (&import->all.of[DEFINED_LOCATION], struct definition, location) {
		*BUFFER_PUSH(&import->order, const struct definition *) = location;
		if (!import->local_definitions)
			import->local_definitions = access(turn_to(import, location, "def"), F_OK) == 0;
	}
	BUFFER_SORT(&import->order, const struct definition *, by_node);
	size_t count = BUFFER_COUNT(&import->order, const struct definition *);
	for (size_t done = 0; done < count; done += LOCATIONS_A_READER)
		if (read_batch(import, BUFFER_ITEMS(&import->order, const struct definition *) + done,
			       LESSER(count - done, (size_t)LOCATIONS_A_READER)) < 0)
			return -1;
	return end_node(import);
}

int otf2_import(const char *anchor, struct writer *writer)
{
	struct import import = {.anchor = anchor};
	int result = read_definitions(&import, writer);
	if (result == 0) {
		struct ranks ranks;
		ranks_assign(&ranks, &import.all);
		lines_init(&import.lines, &ranks, writer);
		import.callbacks = records_callbacks();
		result = read_locations(&import);
		OTF2_EvtReaderCallbacks_Delete(import.callbacks);
		lines_finish(&import.lines);
		ranks_free(&ranks);
	}
	close_reader(&import);
	definitions_free(&import.all);
	buffer_free(&import.order);
	buffer_free(&import.file);
	return result;
}
