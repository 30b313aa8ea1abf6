/* Writes an archive one location at a time, with one chunk of each open file in memory. */
#include "convert/otf2/export.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "convert/otf2/emitter.h"
#include "monitor/trace/attrs.h"
#include "monitor/trace/checksum.h"

struct export
{
	struct trace *trace;
	OTF2_Archive *archive;
	struct catalog catalog;
	struct emitter emitter;
	size_t lanes_begun;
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
	return *lent ? NULL : (*lent = need(malloc(size)));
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

static void end_location(struct export *export)
{
	if (!export->emitter.writer)
		return;
	size_t lane = export->lanes_begun - 1;
	uint64_t records = 0;
	OTF2_EvtWriter_GetNumberOfEvents(export->emitter.writer, &records);
	OTF2_Archive_CloseEvtWriter(export->archive, export->emitter.writer);
	emitter_turn(&export->emitter, NULL);
	/* Nothing is defined locally, but readers expect the file. */
	OTF2_DefWriter *local = OTF2_Archive_GetDefWriter(export->archive, location_of(&export->trace->strands[lane]));
	if (local)
		OTF2_Archive_CloseDefWriter(export->archive, local);
	catalog_location(&export->catalog, lane, records, export->host);
	export->host = NULL;
}

/* A thread that damage has left without events still gets its location. */
static int begin_lanes(struct export *export, size_t count)
{
	while (export->lanes_begun < count && status() == 0) {
		end_location(export);
		uint64_t location = location_of(&export->trace->strands[export->lanes_begun++]);
		emitter_turn(&export->emitter, OTF2_Archive_GetEvtWriter(export->archive, location));
	}
	return status();
}

static int put_step(void *context, const struct step *step)
{
	struct export *export = context;
	if (begin_lanes(export, step->lane + 1) < 0)
		return -1;
	if (step->line && step->line->kind == KIND_DEF && step->line->name == word_of("node"))
		export->host = attrs_word(step->line, "host");
	emitter_step(&export->emitter, step);
	return 0;
}

static int put_all(struct export *export, const struct comms *comms)
{
	static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
	static const OTF2_MemoryCallbacks memory = {lend_chunk, take_chunk_back};
	OTF2_Archive *archive = export->archive;
	OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
	OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL);
	OTF2_Archive_SetCreator(archive, OWN_CREATOR);
	if (OTF2_Archive_SetSerialCollectiveCallbacks(archive) != OTF2_SUCCESS)
		return status();
	OTF2_Archive_OpenEvtFiles(archive);
	OTF2_Archive_OpenDefFiles(archive);
	catalog_open(&export->catalog, export->trace, comms, OTF2_Archive_GetGlobalDefWriter(archive));
	export->emitter = emitter_on(&export->catalog);
	int result = steps_walk(export->trace, STEPS_BY_THREAD, put_step, export);
	if (result == 0)
		result = begin_lanes(export, export->trace->strand_count);
	end_location(export);
	emitter_free(&export->emitter);
	catalog_close(&export->catalog);
	OTF2_Archive_CloseEvtFiles(archive);
	OTF2_Archive_CloseDefFiles(archive);
	return result;
}

/* The library draws the archive's id at random, and has no way to set it. The same trace must give the same bytes. */
static int settle_id(const struct trace *trace, const char *anchor)
{
	uint64_t id = 0, traits[] = {trace->events, trace->strand_count, (uint64_t)trace->start, (uint64_t)trace->end};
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
	const struct comms *comms = comms_of(trace);
	if (!comms)
		return -1;
	/* A definition must fit in a chunk, and the largest lists all nodes. */
	uint64_t chunk = LESSER(OTF2_CHUNK_SIZE_MIN + 10 * (uint64_t)trace->node_count, OTF2_CHUNK_SIZE_MAX);
	library_listen();
	struct export export = {.trace = trace,
				.archive = OTF2_Archive_Open(folder, ARCHIVE_NAME, OTF2_FILEMODE_WRITE,
							     OTF2_CHUNK_SIZE_MIN, chunk, OTF2_SUBSTRATE_POSIX,
							     OTF2_COMPRESSION_NONE)};
	if (!export.archive)
		return fault("cannot begin an OTF2 archive in %s", folder);
	int result = put_all(&export, comms);
	OTF2_Archive_Close(export.archive);
	if (result < 0 || status() < 0)
		return -1;
	struct buffer anchor = {0};
	buffer_print(&anchor, "%s/" ARCHIVE_NAME ".otf2", folder);
	result = settle_id(trace, need(anchor.data));
	buffer_free(&anchor);
	return result;
}
