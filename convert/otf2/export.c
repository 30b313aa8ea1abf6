/* Writes an archive one location at a time, with one chunk of each open file in memory. */
#include "convert/otf2/export.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "convert/otf2/emitter.h"
#include "monitor/base/checksum.h"
#include "monitor/trace/event/attrs.h"

/* The library searches its list of locations for each new one. So their files are written a batch at a time, as a small
 * archive beside the real one, and moved over. */
enum { LOCATIONS_A_BATCH = 1024 };
#define BATCH_NAME "batch"

struct export
{
	struct trace *trace;
	const char *folder;
	int folder_fd;
	OTF2_Archive *batch;
	size_t tracks_moved;
	struct catalog catalog;
	struct emitter emitter;
	size_t tracks_begun;
	const struct word *host;
};

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location, void *caller,
				   bool last)
{
	(void)context, (void)type, (void)location, (void)caller, (void)last;
	return OTF2_FLUSH;
}

/* Refusing a second chunk makes the library write out the first. */
static void *lend_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **lent, uint64_t size)
{
	(void)context, (void)type, (void)location;
	return *lent ? NULL : (*lent = must_alloc(malloc(size)));
}

static void take_chunk_back(void *context, OTF2_FileType type, OTF2_LocationRef location, void **lent, bool last)
{
	(void)context, (void)type, (void)location, (void)last;
	free(*lent);
	*lent = NULL;
}

static int status(void)
{
	return library_error() ? fault("cannot write the OTF2 archive: %s", library_error()) : 0;
}

static OTF2_Archive *open_archive(const char *folder, const char *name, size_t nodes)
{
	static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
	static const OTF2_MemoryCallbacks memory = {lend_chunk, take_chunk_back};
	/* A definition must fit in a chunk, and the largest lists all nodes. */
	uint64_t chunk = LESSER(OTF2_CHUNK_SIZE_MIN + 10 * (uint64_t)nodes, OTF2_CHUNK_SIZE_MAX);
	OTF2_Archive *archive = OTF2_Archive_Open(folder, name, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, chunk,
						  OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
	if (!archive) {
		fault("cannot begin an OTF2 archive in %s", folder);
		return NULL;
	}
	OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
	OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL);
	OTF2_Archive_SetCreator(archive, OWN_CREATOR);
	OTF2_Archive_SetSerialCollectiveCallbacks(archive);
	if (status() == 0)
		return archive;
	OTF2_Archive_Close(archive);
	return NULL;
}

static int begin_batch(struct export *export)
{
	export->batch = open_archive(export->folder, BATCH_NAME, 0);
	if (!export->batch)
		return -1;
	OTF2_Archive_OpenEvtFiles(export->batch);
	OTF2_Archive_OpenDefFiles(export->batch);
	return 0;
}

static int move_file(const struct export *export, size_t index, const char *ending)
{
	char from[64], to[64];
	uint64_t location = location_of(&export->trace->tracks[index]);
	snprintf(from, sizeof from, BATCH_NAME "/%" PRIu64 ".%s", location, ending);
	snprintf(to, sizeof to, ARCHIVE_NAME "/%" PRIu64 ".%s", location, ending);
	return renameat(export->folder_fd, from, export->folder_fd, to) < 0 ? fault("cannot write %s: %m", to) : 0;
}

static int end_batch(struct export *export)
{
	if (!export->batch)
		return 0;
	OTF2_Archive_CloseEvtFiles(export->batch);
	OTF2_Archive_CloseDefFiles(export->batch);
	OTF2_Archive_Close(export->batch);
	export->batch = NULL;
	for (size_t *index = &export->tracks_moved; *index < export->tracks_begun; ++*index)
		if (status() < 0 || move_file(export, *index, "evt") < 0 || move_file(export, *index, "def") < 0)
			return -1;
	unlinkat(export->folder_fd, BATCH_NAME ".otf2", 0);
	unlinkat(export->folder_fd, BATCH_NAME, AT_REMOVEDIR);
	return 0;
}

static void end_location(struct export *export)
{
	if (!export->emitter.writer)
		return;
	size_t index = export->tracks_begun - 1;
	uint64_t records = 0;
	OTF2_EvtWriter_GetNumberOfEvents(export->emitter.writer, &records);
	OTF2_Archive_CloseEvtWriter(export->batch, export->emitter.writer);
	emitter_turn(&export->emitter, NULL);
	/* Nothing is defined locally, but readers expect the file. */
	OTF2_DefWriter *local = OTF2_Archive_GetDefWriter(export->batch, location_of(&export->trace->tracks[index]));
	if (local)
		OTF2_Archive_CloseDefWriter(export->batch, local);
	catalog_location(&export->catalog, index, records, export->host);
	export->host = NULL;
}

/* A thread that damage has left without events still gets its location. */
static int begin_tracks(struct export *export, size_t count)
{
	while (export->tracks_begun < count && status() == 0) {
		end_location(export);
		if (export->tracks_begun % LOCATIONS_A_BATCH == 0 && (end_batch(export) < 0 || begin_batch(export) < 0))
			return -1;
		uint64_t location = location_of(&export->trace->tracks[export->tracks_begun++]);
		emitter_turn(&export->emitter, OTF2_Archive_GetEvtWriter(export->batch, location));
	}
	return status();
}

static int put_step(void *context, const struct export_step *step)
{
	struct export *export = context;
	if (begin_tracks(export, step->track + 1) < 0)
		return -1;
	if (step->line && step->line->kind == KIND_DEF && step->line->name == word_of("node"))
		export->host = attrs_word(step->line, ATTR_HOST);
	emitter_step(&export->emitter, step);
	return 0;
}

static int put_all(struct export *export, OTF2_Archive *archive, struct comms *comms, const struct paths *paths)
{
	export->folder_fd = open(export->folder, O_PATH | O_CLOEXEC);
	if (export->folder_fd < 0)
		return fault("cannot open %s: %m", export->folder);
	catalog_open(&export->catalog, export->trace, comms, paths, OTF2_Archive_GetGlobalDefWriter(archive));
	export->emitter = emitter_on(&export->catalog);
	int result = steps_walk(export->trace, STEPS_BY_THREAD, put_step, export);
	if (result == 0)
		result = begin_tracks(export, export->trace->track_count);
	end_location(export);
	emitter_free(&export->emitter);
	result |= catalog_close(&export->catalog);
	result |= end_batch(export);
	close(export->folder_fd);
	return result;
}

/* The library draws the archive's id at random, and has no way to set it. The same trace must give the same bytes. */
static int settle_id(const struct trace *trace, const char *anchor)
{
	uint64_t id = 0, traits[] = {trace->events, trace->track_count, (uint64_t)trace->start, (uint64_t)trace->end};
	OTF2_Reader *reader = OTF2_Reader_Open(anchor);
	if (!reader)
		return status();
	OTF2_Reader_GetTraceId(reader, &id);
	OTF2_Reader_Close(reader);
	char bytes[1024];
	int fd = open(anchor, O_RDWR | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, bytes, sizeof bytes);
	const char *place = length < 0 ? NULL : memmem(bytes, (size_t)length, &id, sizeof id);
	id = checksum(traits, sizeof traits);
	bool settled = place && pwrite(fd, &id, sizeof id, place - bytes) == sizeof id;
	if (fd >= 0)
		close(fd);
	return settled ? 0 : fault("cannot set the id in %s", anchor);
}

int otf2_export(struct trace *trace, const char *folder)
{
	struct comms *comms = comms_of(trace);
	const struct paths *paths = comms ? paths_of(trace) : NULL;
	if (!paths)
		return -1;
	library_listen();
	OTF2_Archive *archive = open_archive(folder, ARCHIVE_NAME, trace->node_count);
	if (!archive)
		return -1;
	int result = put_all(&(struct export){.trace = trace, .folder = folder}, archive, comms, paths);
	OTF2_Archive_Close(archive);
	if (result < 0 || status() < 0 || comms_status(comms) < 0)
		return -1;
	return settle_id(trace, word_format("%s/" ARCHIVE_NAME ".otf2", folder)->text);
}
