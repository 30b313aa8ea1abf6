#include "convert/otf2/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "convert/common/numbering.h"
#include "convert/otf2/export.h"
#include "filters/model/calls.h"
#include "monitor/base/checksum.h"
#include "monitor/trace/event/attrs.h"

enum { MACHINE = 0, ALL_LOCATIONS = 0, STRINGS_KEPT = 1 << 15, TIMERS_MAX = 16 };

struct catalog_site {
	const struct word *key;
	OTF2_SourceCodeLocationRef source;
};

struct string {
	uint64_t key; /* its text's checksum */
	OTF2_StringRef id;
};

struct catalog_window {
	const struct ident *key, *comm;
};

/* One that has been forgotten is defined again, which OTF2 allows. */
OTF2_StringRef catalog_text(struct catalog *catalog, const char *text)
{
	if (catalog->strings.count == STRINGS_KEPT)
		map_free(&catalog->strings);
	size_t known = catalog->strings.count;
	struct string *string = map_get(&catalog->strings, &(uint64_t){checksum(text, strlen(text))});
	if (catalog->strings.count > known)
		OTF2_GlobalDefWriter_WriteString(catalog->writer, string->id = catalog->string_count++, text);
	return string->id;
}

OTF2_StringRef catalog_string(struct catalog *catalog, const struct word *word)
{
	return catalog_text(catalog, word ? word->text : "");
}

OTF2_StringRef catalog_ident(struct catalog *catalog, const struct ident *ident)
{
	char room[IDENT_ROOM];
	return catalog_text(catalog, ident ? ident_text(ident, room) : "");
}

void catalog_open(struct catalog *catalog, const struct trace *trace, struct comms *comms, const struct paths *paths,
		  OTF2_GlobalDefWriter *writer)
{
	*catalog = (struct catalog){
		.trace = trace, .comms = comms, .paths = paths, .writer = writer, .sites = MAP_OF(struct catalog_site)};
	catalog->strings = (struct map)MAP_OF(struct string);
	catalog->world_name = ident_of(WORLD_NAME);
	catalog->files = paged_map_new(sizeof(const struct ident *), sizeof(const struct ident *), 0);
	catalog->windows = PAGED_MAP_OF(struct catalog_window, 0);
	catalog->regions = catalog->attributes = catalog->sources = catalog->parameters = NUMBERING;
	catalog->hosts = catalog->members = catalog->metrics = catalog->timers = NUMBERING;
	catalog->contexts = SET_OF(const struct stack_frame *);
	OTF2_GlobalDefWriter_WriteClockProperties(writer, SECOND, 0, (uint64_t)trace->end, OTF2_UNDEFINED_TIMESTAMP);
	catalog_string(catalog, NULL);
	OTF2_StringRef machine = catalog_text(catalog, "machine");
	OTF2_GlobalDefWriter_WriteParadigm(writer, OTF2_PARADIGM_MPI, catalog_text(catalog, "MPI"),
					   OTF2_PARADIGM_CLASS_PROCESS);
	OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, MACHINE, machine, machine, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
}

static OTF2_RegionRole role_of(struct call_type type)
{
	static const OTF2_RegionRole collectives[] = {
		[SHAPE_NONE] = OTF2_REGION_ROLE_COLL_OTHER,	    [SHAPE_BARRIER] = OTF2_REGION_ROLE_BARRIER,
		[SHAPE_ONE_TO_ALL] = OTF2_REGION_ROLE_COLL_ONE2ALL, [SHAPE_ALL_TO_ONE] = OTF2_REGION_ROLE_COLL_ALL2ONE,
		[SHAPE_ALL_TO_ALL] = OTF2_REGION_ROLE_COLL_ALL2ALL, [SHAPE_SCAN] = OTF2_REGION_ROLE_COLL_OTHER,
		[SHAPE_NEIGHBOUR] = OTF2_REGION_ROLE_COLL_OTHER,
	};
	static const OTF2_RegionRole of_threads[] = {
		[CALL_THREAD_FORK] = OTF2_REGION_ROLE_PARALLEL,
		[CALL_THREAD_IDLE] = OTF2_REGION_ROLE_ARTIFICIAL,
		[CALL_THREAD_CLOSE] = OTF2_REGION_ROLE_IMPLICIT_BARRIER,
		[CALL_THREAD_BARRIER] = OTF2_REGION_ROLE_BARRIER,
		[CALL_THREAD_TASKS] = OTF2_REGION_ROLE_TASK_WAIT,
		[CALL_THREAD_LOCK] = OTF2_REGION_ROLE_CRITICAL,
		[CALL_THREAD_SLEEP] = OTF2_REGION_ROLE_WRAPPER,
		[CALL_THREAD_JOIN] = OTF2_REGION_ROLE_THREAD_WAIT,
		[CALL_THREAD_RELEASE] = OTF2_REGION_ROLE_WRAPPER,
	};
	if (call_is_of_threads(type))
		return of_threads[type.class];
	if (type.class == CALL_COLLECTIVE)
		return collectives[type.shape];
	if (type.class == CALL_SEND || type.class == CALL_RECV || type.class == CALL_SENDRECV)
		return OTF2_REGION_ROLE_POINT2POINT;
	if (type.class == CALL_ONE_SIDED)
		return OTF2_REGION_ROLE_RMA;
	return call_is_io(type) ? OTF2_REGION_ROLE_FILE_IO : OTF2_REGION_ROLE_FUNCTION;
}

/* OTF2 knows no PVM, and viewers draw only MPI's messages, so PVM's calls pass as MPI's. */
static OTF2_Paradigm paradigm_of(struct call_type type)
{
	if (call_is_of_threads(type))
		return type.openmp ? OTF2_PARADIGM_OPENMP : OTF2_PARADIGM_PTHREAD;
	return call_is_aside(type) ? OTF2_PARADIGM_NONE : OTF2_PARADIGM_MPI;
}

static OTF2_RegionRef region_named(struct catalog *catalog, const struct word *word, OTF2_Paradigm paradigm)
{
	bool fresh;
	OTF2_RegionRef id = number_for(&catalog->regions, word, paradigm, &fresh);
	if (fresh) {
		OTF2_StringRef name = catalog_string(catalog, word);
		OTF2_RegionRole role =
			paradigm == paradigm_of(call_type(word)) ? role_of(call_type(word)) : OTF2_REGION_ROLE_FUNCTION;
		OTF2_GlobalDefWriter_WriteRegion(catalog->writer, id, name, name, catalog_string(catalog, NULL), role,
						 paradigm, OTF2_REGION_FLAG_NONE, OTF2_UNDEFINED_STRING, 0, 0);
	}
	return id;
}

OTF2_RegionRef catalog_region(struct catalog *catalog, const struct event *line)
{
	return region_named(catalog, line->name,
			    line->kind == KIND_CALL ? paradigm_of(call_type(line->name)) : OTF2_PARADIGM_USER);
}

OTF2_AttributeRef catalog_attribute(struct catalog *catalog, const struct word *name, OTF2_Type type)
{
	bool fresh;
	OTF2_AttributeRef id = number_for(&catalog->attributes, name, type, &fresh);
	if (fresh)
		OTF2_GlobalDefWriter_WriteAttribute(catalog->writer, id, catalog_string(catalog, name),
						    catalog_string(catalog, NULL), type);
	return id;
}

OTF2_ParameterRef catalog_parameter(struct catalog *catalog, enum kind kind)
{
	bool fresh;
	OTF2_ParameterRef id = number_for(&catalog->parameters, NULL, kind, &fresh);
	if (fresh)
		OTF2_GlobalDefWriter_WriteParameter(
			catalog->writer, id, catalog_string(catalog, word_format(OWN_PREFIX "%s", kind_names[kind])),
			OTF2_PARAMETER_TYPE_STRING);
	return id;
}

enum { FILES_OF_MPI, FILES_OF_POSIX };

static void define_file_paradigms(struct catalog *catalog)
{
	OTF2_StringRef mpi = catalog_text(catalog, "MPI-IO"), posix = catalog_text(catalog, "POSIX");
	OTF2_GlobalDefWriter_WriteIoParadigm(catalog->writer, FILES_OF_MPI, mpi, mpi, OTF2_IO_PARADIGM_CLASS_PARALLEL,
					     OTF2_IO_PARADIGM_FLAG_NONE, 0, NULL, NULL, NULL);
	OTF2_GlobalDefWriter_WriteIoParadigm(catalog->writer, FILES_OF_POSIX, posix, posix,
					     OTF2_IO_PARADIGM_CLASS_SERIAL, OTF2_IO_PARADIGM_FLAG_OS, 0, NULL, NULL,
					     NULL);
}

/* A file has one handle, of the paradigm that uses it first. */
OTF2_IoHandleRef catalog_file(struct catalog *catalog, const struct event *io)
{
	const struct ident *name = attrs_ident(io, ATTR_FILE);
	uint64_t known = catalog->files.count;
	OTF2_IoHandleRef id = paged_map_place(&catalog->files, paged_map_get(&catalog->files, &name));
	if (id < known)
		return id;
	if (id == 0)
		define_file_paradigms(catalog);
	OTF2_StringRef string = catalog_ident(catalog, name);
	OTF2_GlobalDefWriter_WriteIoRegularFile(catalog->writer, id, string, MACHINE);
	OTF2_GlobalDefWriter_WriteIoHandle(
		catalog->writer, id, string, id, call_type(io->name).class == CALL_FILE ? FILES_OF_POSIX : FILES_OF_MPI,
		OTF2_IO_HANDLE_FLAG_PRE_CREATED, OTF2_UNDEFINED_COMM, OTF2_UNDEFINED_IO_HANDLE);
	OTF2_GlobalDefWriter_WriteIoPreCreatedHandleState(catalog->writer, id, OTF2_IO_ACCESS_MODE_READ_WRITE,
							  OTF2_IO_STATUS_FLAG_NONE);
	return id;
}

static OTF2_SourceCodeLocationRef define_source(struct catalog *catalog, const struct word *site)
{
	struct source_line source = source_line_of(site);
	if (!source.line)
		return OTF2_UNDEFINED_SOURCE_CODE_LOCATION;
	OTF2_SourceCodeLocationRef id = number_for(&catalog->sources, site, 0, NULL);
	OTF2_GlobalDefWriter_WriteSourceCodeLocation(catalog->writer, id, catalog_string(catalog, source.file),
						     source.line);
	return id;
}

OTF2_SourceCodeLocationRef catalog_source(struct catalog *catalog, const struct word *site)
{
	if (!site)
		return OTF2_UNDEFINED_SOURCE_CODE_LOCATION;
	size_t known = catalog->sites.count;
	struct catalog_site *entry = map_get(&catalog->sites, &site);
	if (catalog->sites.count > known)
		entry->source = define_source(catalog, site);
	return entry->source;
}

static void define_context(struct catalog *catalog, OTF2_CallingContextRef id)
{
	_Static_assert(FRAME_INLINED == 1 && FRAME_LIBRARY == 2 && FRAME_RUNTIME == 4 && FRAME_WRAPPER == 8,
		       "archives hold these numbers");
	const struct stack_frame *frame = frame_numbered(&catalog->contexts, id + 1);
	OTF2_RegionRef region = region_named(catalog, frame->routine,
					     frame->flags & FRAME_CALL ? paradigm_of(call_type(frame->routine))
								       : OTF2_PARADIGM_SAMPLING);
	OTF2_SourceCodeLocationRef source = catalog_source(catalog, frame->site);
	OTF2_GlobalDefWriter_WriteCallingContext(catalog->writer, id, region, source,
						 frame->caller ? frame_number(&catalog->contexts, frame->caller) - 1
							       : OTF2_UNDEFINED_CALLING_CONTEXT);
	if (frame->site && source == OTF2_UNDEFINED_SOURCE_CODE_LOCATION) {
		OTF2_AttributeValue site = {.stringRef = catalog_string(catalog, frame->site)};
		OTF2_GlobalDefWriter_WriteCallingContextProperty(
			catalog->writer, id, catalog_text(catalog, SITE_PROPERTY), OTF2_TYPE_STRING, site);
	}
	if (frame->flags & ~FRAME_CALL)
		OTF2_GlobalDefWriter_WriteCallingContextProperty(
			catalog->writer, id, catalog_text(catalog, FLAGS_PROPERTY), OTF2_TYPE_UINT32,
			(OTF2_AttributeValue){.uint32 = frame->flags});
}

OTF2_CallingContextRef catalog_context(struct catalog *catalog, const struct stack_frame *frame)
{
	size_t defined = catalog->contexts.count;
	OTF2_CallingContextRef id = frame_number(&catalog->contexts, frame) - 1;
	while (defined < catalog->contexts.count)
		define_context(catalog, defined++);
	return id;
}

OTF2_InterruptGeneratorRef catalog_timer(struct catalog *catalog, int64_t *period)
{
	if (catalog->timers.count == TIMERS_MAX && !map_find(&catalog->timers, &(struct numbered){{NULL, *period}}))
		*period = (int64_t)BUFFER_ITEMS(&catalog->timers.items, struct numbered)->key.sort;
	bool fresh;
	OTF2_InterruptGeneratorRef id = number_for(&catalog->timers, NULL, *period, &fresh);
	if (fresh)
		OTF2_GlobalDefWriter_WriteInterruptGenerator(catalog->writer, id, catalog_text(catalog, "timer"),
							     OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, -9,
							     *period);
	return id;
}

static OTF2_MetricMemberRef define_member(struct catalog *catalog, const struct word *name, bool accumulates)
{
	bool fresh;
	OTF2_MetricMemberRef id = number_for(&catalog->members, name, accumulates, &fresh);
	OTF2_StringRef string = catalog_string(catalog, name), none = catalog_string(catalog, NULL);
	if (fresh)
		OTF2_GlobalDefWriter_WriteMetricMember(
			catalog->writer, id, string, none, accumulates ? OTF2_METRIC_TYPE_OTHER : OTF2_METRIC_TYPE_USER,
			accumulates ? OTF2_METRIC_ACCUMULATED_START : OTF2_METRIC_ABSOLUTE_POINT, OTF2_TYPE_INT64,
			OTF2_BASE_DECIMAL, 0, none);
	return id;
}

OTF2_MetricRef catalog_metric(struct catalog *catalog, const struct event *line, const struct word *const *names,
			      size_t count)
{
	bool fresh;
	OTF2_MetricRef id = number_for(&catalog->metrics, line->name, (uintptr_t)attrs_pattern(line), &fresh);
	if (fresh) {
		OTF2_MetricMemberRef members[EVENT_VALUES];
		for (size_t i = 0; i < count; i++)
			members[i] = define_member(catalog, names[i], line->name == word_of("counters"));
		OTF2_GlobalDefWriter_WriteMetricClass(catalog->writer, id, count, members, OTF2_METRIC_ASYNCHRONOUS,
						      OTF2_RECORDER_KIND_CPU);
	}
	return id;
}

const struct comm *catalog_comm(struct catalog *catalog, const struct ident *name)
{
	return comms_find(catalog->comms, name, &catalog->found);
}

OTF2_RmaWinRef catalog_window(struct catalog *catalog, const struct ident *name, const struct comm **comm)
{
	struct catalog_window *window = paged_map_get(&catalog->windows, &name);
	window->comm = window->comm ?: (*comm)->name;
	*comm = catalog_comm(catalog, window->comm) ?: &catalog->found;
	return paged_map_place(&catalog->windows, window);
}

static void define_process(struct catalog *catalog, const struct node *node, const struct word *host)
{
	bool fresh;
	OTF2_SystemTreeNodeRef parent = MACHINE + 1 + number_for(&catalog->hosts, host, 0, &fresh);
	OTF2_StringRef class = catalog_text(catalog, "node"), name = host ? catalog_string(catalog, host) : class;
	if (fresh)
		OTF2_GlobalDefWriter_WriteSystemTreeNode(catalog->writer, parent, name, class, MACHINE);
	OTF2_GlobalDefWriter_WriteLocationGroup(catalog->writer, node - catalog->trace->nodes,
						catalog_string(catalog, word_format("node %d", node->number)),
						OTF2_LOCATION_GROUP_TYPE_PROCESS, parent,
						OTF2_UNDEFINED_LOCATION_GROUP);
}

void catalog_location(struct catalog *catalog, size_t index, uint64_t records, const struct word *host)
{
	const struct track *track = &catalog->trace->tracks[index];
	const struct node *node = trace_node(catalog->trace, track->node);
	if (track == node->tracks)
		define_process(catalog, node, host);
	OTF2_GlobalDefWriter_WriteLocation(catalog->writer, location_of(track),
					   catalog_string(catalog, word_format("thread %d", track->thread)),
					   OTF2_LOCATION_TYPE_CPU_THREAD, records, node - catalog->trace->nodes);
}

static void define_group(struct catalog *catalog, OTF2_GroupRef id, struct buffer *members)
{
	/* Records name a peer by its place among all nodes, as a trace does, and not by its rank in the group. */
	bool all = id == ALL_LOCATIONS;
	OTF2_GlobalDefWriter_WriteGroup(catalog->writer, id, catalog_string(catalog, NULL),
					all ? OTF2_GROUP_TYPE_COMM_LOCATIONS : OTF2_GROUP_TYPE_COMM_GROUP,
					OTF2_PARADIGM_MPI, all ? OTF2_GROUP_FLAG_NONE : OTF2_GROUP_FLAG_GLOBAL_MEMBERS,
					BUFFER_COUNT(members, uint64_t), BUFFER_ITEMS(members, uint64_t));
	buffer_free(members);
}

static OTF2_GroupRef define_side(struct catalog *catalog, OTF2_GroupRef id, const struct comm *comm, int side)
{
	struct buffer all = {0}, members = {0};
	comm_members(catalog->comms, comm, &all);
	BUFFER_EACH (&all, struct member, member) {
		const struct node *node = trace_node(catalog->trace, member->node);
		if (node && (!comm->inter || member->side == side))
			*BUFFER_PUSH(&members, uint64_t) = (uint64_t)(node - catalog->trace->nodes);
	}
	buffer_free(&all);
	define_group(catalog, id, &members);
	return id;
}

static void define_comms(struct catalog *catalog)
{
	struct buffer locations = {0};
	for (size_t i = 0; i < catalog->trace->node_count; i++)
		*BUFFER_PUSH(&locations, uint64_t) = location_of(catalog->trace->nodes[i].tracks);
	define_group(catalog, ALL_LOCATIONS, &locations);
	OTF2_GroupRef groups = ALL_LOCATIONS + 1;
	for (OTF2_CommRef id = 0; id < comms_count(catalog->comms); id++) {
		const struct comm listed = comms_at(catalog->comms, id), *comm = &listed;
		OTF2_StringRef name =
			catalog_ident(catalog, comm->name == ident_of("world") ? catalog->world_name : comm->name);
		OTF2_GroupRef group = define_side(catalog, groups++, comm, 0);
		if (comm->inter)
			OTF2_GlobalDefWriter_WriteInterComm(catalog->writer, id, name, group,
							    define_side(catalog, groups++, comm, 1),
							    OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
		else
			OTF2_GlobalDefWriter_WriteComm(catalog->writer, id, name, group, OTF2_UNDEFINED_COMM,
						       OTF2_COMM_FLAG_NONE);
	}
}

int catalog_close(struct catalog *catalog)
{
	define_comms(catalog);
	for (OTF2_RmaWinRef id = 0; id < catalog->windows.count; id++) {
		const struct catalog_window *window = paged_map_at(&catalog->windows, id);
		const struct comm *comm = catalog_comm(catalog, window->comm) ?: &catalog->found;
		OTF2_GlobalDefWriter_WriteRmaWin(catalog->writer, id, catalog_ident(catalog, window->key), comm->number,
						 OTF2_RMA_WIN_FLAG_NONE);
	}
	struct map *maps[] = {&catalog->strings,    &catalog->regions,	&catalog->attributes, &catalog->sources,
			      &catalog->parameters, &catalog->hosts,	&catalog->members,    &catalog->metrics,
			      &catalog->sites,	    &catalog->contexts, &catalog->timers};
	for (size_t i = 0; i < COUNT(maps); i++)
		map_free(maps[i]);
	paged_map_free(&catalog->files);
	paged_map_free(&catalog->windows);
	return paged_map_status(&catalog->files) | paged_map_status(&catalog->windows);
}
