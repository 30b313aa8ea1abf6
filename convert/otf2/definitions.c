#include "convert/otf2/definitions.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* The library fixes each callback's parameters, and few are needed. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

struct definition *defined(const struct definitions *all, enum definition_type type, uint64_t id)
{
	return map_find(&all->of[type], &id);
}

const struct word *defined_word(const struct definitions *all, enum definition_type type, uint64_t id)
{
	const struct definition *definition = defined(all, type, id);
	return definition ? definition->word : NULL;
}

static OTF2_CallbackCode define(struct definitions *all, enum definition_type type, struct definition fresh)
{
	struct definition *definition = map_get(&all->of[type], &fresh.key);
	buffer_free(&definition->members);
	*definition = fresh;
	return OTF2_CALLBACK_SUCCESS;
}

/* The callback for the definition `what`, whose first parameter is `id`. The members that it keeps come last. */
#define ON(what, parameters, type, ...) \
	static OTF2_CallbackCode on_##what(void *all, LIST parameters) \
	{ \
		return define(all, type, (struct definition){id, __VA_ARGS__}); \
	}
#define LIST(...) __VA_ARGS__
#define NO_NAME OTF2_UNDEFINED_STRING

static int64_t period_of(OTF2_InterruptGeneratorMode mode, OTF2_Base base, int64_t exponent, uint64_t period)
{
	double nanoseconds = (double)period * pow(base == OTF2_BASE_BINARY ? 2 : 10, (double)exponent) * SECOND;
	return mode == OTF2_INTERRUPT_GENERATOR_MODE_TIME && nanoseconds < (double)TIME_MAX ? llround(nanoseconds) : 0;
}

ON(String, (OTF2_StringRef id, const char *text), DEFINED_STRING, id, .word = word_of(text))
ON(Attribute, (OTF2_AttributeRef id, OTF2_StringRef name, OTF2_StringRef description, OTF2_Type type),
   DEFINED_ATTRIBUTE, .name = name)
ON(Parameter, (OTF2_ParameterRef id, OTF2_StringRef name, OTF2_ParameterType type), DEFINED_PARAMETER, .name = name)
ON(SystemTreeNode,
   (OTF2_SystemTreeNodeRef id, OTF2_StringRef name, OTF2_StringRef class, OTF2_SystemTreeNodeRef parent), DEFINED_HOST,
   name, .parent = parent)
ON(LocationGroup,
   (OTF2_LocationGroupRef id, OTF2_StringRef name, OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef host,
    OTF2_LocationGroupRef creator),
   DEFINED_PROCESS, name, .parent = host,
   .process = {type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR ? creator : id, NONE})
ON(Location,
   (OTF2_LocationRef id, OTF2_StringRef name, OTF2_LocationType type, uint64_t records, OTF2_LocationGroupRef process),
   DEFINED_LOCATION, name, .parent = process, .location.records = records)
ON(Region,
   (OTF2_RegionRef id, OTF2_StringRef name, OTF2_StringRef canonical, OTF2_StringRef description, OTF2_RegionRole role,
    OTF2_Paradigm paradigm, OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t line, uint32_t last_line),
   DEFINED_REGION, name, .code = {file, line, paradigm, .role = role})
ON(Comm, (OTF2_CommRef id, OTF2_StringRef name, OTF2_GroupRef group, OTF2_CommRef parent, OTF2_CommFlag flags),
   DEFINED_COMM, name, .parent = group, .comm.derived = parent != OTF2_UNDEFINED_COMM)
ON(InterComm,
   (OTF2_CommRef id, OTF2_StringRef name, OTF2_GroupRef group, OTF2_GroupRef other, OTF2_CommRef common,
    OTF2_CommFlag flags),
   DEFINED_COMM, name, .parent = group, .comm = {.inter = true, .derived = true, .other_group = other})
ON(RmaWin, (OTF2_RmaWinRef id, OTF2_StringRef name, OTF2_CommRef comm, OTF2_RmaWinFlag flags), DEFINED_WINDOW, name,
   .parent = comm)
ON(MetricMember,
   (OTF2_MetricMemberRef id, OTF2_StringRef name, OTF2_StringRef description, OTF2_MetricType type,
    OTF2_MetricMode mode, OTF2_Type value_type, OTF2_Base base, int64_t exponent, OTF2_StringRef unit),
   DEFINED_METRIC_MEMBER, name, .accumulates = mode == OTF2_METRIC_ACCUMULATED_START)
ON(MetricInstance,
   (OTF2_MetricRef id, OTF2_MetricRef class, OTF2_LocationRef recorder, OTF2_MetricScope kind, uint64_t scope),
   DEFINED_METRIC, NO_NAME, .parent = class)
ON(SourceCodeLocation, (OTF2_SourceCodeLocationRef id, OTF2_StringRef file, uint32_t line), DEFINED_SOURCE, file,
   .code = {.file = file, .line = line})
ON(CallingContext,
   (OTF2_CallingContextRef id, OTF2_RegionRef region, OTF2_SourceCodeLocationRef source, OTF2_CallingContextRef caller),
   DEFINED_CONTEXT, NO_NAME, .parent = caller, .context = {.region = region, .source = source})
ON(InterruptGenerator,
   (OTF2_InterruptGeneratorRef id, OTF2_StringRef name, OTF2_InterruptGeneratorMode mode, OTF2_Base base,
    int64_t exponent, uint64_t period),
   DEFINED_TIMER, name, .period = period_of(mode, base, exponent, period))
ON(IoRegularFile, (OTF2_IoFileRef id, OTF2_StringRef name, OTF2_SystemTreeNodeRef scope), DEFINED_FILE, .name = name)
ON(IoHandle,
   (OTF2_IoHandleRef id, OTF2_StringRef name, OTF2_IoFileRef file, OTF2_IoParadigmRef paradigm, OTF2_IoHandleFlag flags,
    OTF2_CommRef comm, OTF2_IoHandleRef parent),
   DEFINED_HANDLE, name, .parent = file)

static OTF2_CallbackCode on_ClockProperties(void *all, uint64_t resolution, uint64_t offset, uint64_t length,
					    uint64_t date)
{
	((struct definitions *)all)->ticks_a_second = resolution;
	((struct definitions *)all)->first_tick = offset;
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_Group(void *all, OTF2_GroupRef id, OTF2_StringRef name, OTF2_GroupType type,
				  OTF2_Paradigm paradigm, OTF2_GroupFlag flags, uint32_t count, const uint64_t *members)
{
	/* EZTrace gives the list of ranks and the world's group one id, so the two are kept apart. */
	bool ranks = type == OTF2_GROUP_TYPE_COMM_LOCATIONS;
	struct definition group = {ranks ? paradigm : id, name,
				   .group = {type, paradigm, flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS}};
	for (uint32_t i = 0; i < count; i++)
		*BUFFER_PUSH(&group.members, uint64_t) = members[i];
	return define(all, ranks ? DEFINED_RANKS : DEFINED_GROUP, group);
}

static OTF2_CallbackCode on_MetricClass(void *all, OTF2_MetricRef id, uint8_t count,
					const OTF2_MetricMemberRef *members, OTF2_MetricOccurrence occurrence,
					OTF2_RecorderKind recorder)
{
	struct definition metric = {id, NO_NAME, .parent = id};
	for (unsigned i = 0; i < count; i++)
		*BUFFER_PUSH(&metric.members, uint64_t) = members[i];
	return define(all, DEFINED_METRIC, metric);
}

static OTF2_CallbackCode on_CallingContextProperty(void *all, OTF2_CallingContextRef context, OTF2_StringRef name,
						   OTF2_Type type, OTF2_AttributeValue value)
{
	return define(all, DEFINED_PROPERTY,
		      (struct definition){(uint64_t)name << 32 | context, name, .parent = context,
					  .property = {type, value}});
}

/* NOLINTEND(misc-unused-parameters) */

static const struct word *site_of(const struct definitions *all, const struct definition *code)
{
	const struct word *file = defined_word(all, DEFINED_STRING, code->code.file);
	return file && code->code.line ? word_format("%s:%u", file->text, code->code.line) : NULL;
}

/* EZTrace names a call from Fortran after its symbol: mpi_send_ is MPI_Send. */
static const struct word *c_name(const struct word *name)
{
	if (name->length < 6 || strncmp(name->text, "mpi_", 4) != 0 || name->text[name->length - 1] != '_')
		return name;
	return word_format("MPI_%c%.*s", toupper((unsigned char)name->text[4]), (int)name->length - 6, name->text + 5);
}

static void classify_region(const struct definitions *all, struct definition *region)
{
	OTF2_Paradigm paradigm = region->code.paradigm;
	region->site = site_of(all, region);
	if (all->own) {
		region->code.is_call = paradigm != OTF2_PARADIGM_USER && paradigm != OTF2_PARADIGM_SAMPLING;
	} else if (region->word && paradigm != OTF2_PARADIGM_COMPILER) {
		/* To EZTrace, every region is the user's. */
		region->word = c_name(region->word);
		region->code.is_call = paradigm == OTF2_PARADIGM_MPI || strncmp(region->word->text, "MPI_", 4) == 0;
	}
}

static void resolve_contexts(struct definitions *all)
{
	MAP_EACH (&all->of[DEFINED_CONTEXT], struct definition, context) {
		const struct definition *source = defined(all, DEFINED_SOURCE, context->context.source);
		context->site = source ? source->site : NULL;
	}
	MAP_EACH (&all->of[DEFINED_PROPERTY], struct definition, property) {
		struct definition *context = defined(all, DEFINED_CONTEXT, property->parent);
		if (context && property->word == word_of(SITE_PROPERTY) && property->property.type == OTF2_TYPE_STRING)
			context->site = defined_word(all, DEFINED_STRING, property->property.value.stringRef);
		if (context && property->word == word_of(FLAGS_PROPERTY) && property->property.type == OTF2_TYPE_UINT32)
			context->context.flags = property->property.value.uint32 & ~FRAME_CALL;
	}
}

/* `room` ends a chain of callers that is too long, or runs in a circle. */
static const struct stack_frame *stack_within(const struct definitions *all, uint64_t id, size_t room)
{
	struct definition *context = defined(all, DEFINED_CONTEXT, id);
	if (!context || context->context.frame)
		return context ? context->context.frame : NULL;
	if (!room)
		return frame_below(NULL, word_of(ROUTINE_CUT), NULL, FRAME_LIBRARY | FRAME_RUNTIME);
	const struct stack_frame *caller = stack_within(all, context->parent, room - 1);
	const struct definition *region = defined(all, DEFINED_REGION, context->context.region);
	const struct word *name = (region ? region->word : NULL) ?: word_of("(unnamed)");
	if (caller && caller->flags & FRAME_CALL)
		context->context.frame = caller;
	else if (region && region->code.is_call)
		context->context.frame = frame_below(caller, name, NULL, FRAME_CALL);
	else
		context->context.frame = frame_below(caller, name, context->site, context->context.flags);
	return context->context.frame;
}

const struct stack_frame *defined_stack(const struct definitions *all, OTF2_CallingContextRef id)
{
	return stack_within(all, id, PATH_FRAMES_MAX);
}

static void resolve(struct definitions *all)
{
	for (int type = DEFINED_STRING + 1; type < DEFINITION_TYPES; type++)
		MAP_EACH (&all->of[type], struct definition, definition)
			definition->word = defined_word(all, DEFINED_STRING, definition->name);
	MAP_EACH (&all->of[DEFINED_REGION], struct definition, region)
		classify_region(all, region);
	MAP_EACH (&all->of[DEFINED_SOURCE], struct definition, source)
		source->site = site_of(all, source);
	resolve_contexts(all);
	MAP_EACH (&all->of[DEFINED_HANDLE], struct definition, handle)
		handle->word = defined_word(all, DEFINED_FILE, handle->parent) ?: handle->word;
	MAP_EACH (&all->of[DEFINED_ATTRIBUTE], struct definition, attribute) {
		attribute->column = NONE;
		for (int column = 0; column < COLUMNS; column++)
			if (attribute->word == word_of(column_attributes[column]))
				attribute->column = column;
	}
}

bool definitions_read(struct definitions *all, OTF2_Reader *reader, bool own)
{
	*all = (struct definitions){.own = own};
	for (int type = 0; type < DEFINITION_TYPES; type++)
		all->of[type] = (struct map)MAP_OF(struct definition);
	OTF2_GlobalDefReader *source = OTF2_Reader_GetGlobalDefReader(reader);
	if (!source)
		return false;
	OTF2_GlobalDefReaderCallbacks *callbacks = must_alloc(OTF2_GlobalDefReaderCallbacks_New());
#define TAKE(what) OTF2_GlobalDefReaderCallbacks_Set##what##Callback(callbacks, on_##what)
	TAKE(ClockProperties), TAKE(String), TAKE(Attribute), TAKE(Parameter), TAKE(SystemTreeNode);
	TAKE(LocationGroup), TAKE(Location), TAKE(Region), TAKE(Group), TAKE(Comm), TAKE(InterComm), TAKE(RmaWin);
	TAKE(MetricMember), TAKE(MetricClass), TAKE(MetricInstance), TAKE(SourceCodeLocation), TAKE(CallingContext);
	TAKE(InterruptGenerator), TAKE(IoRegularFile), TAKE(IoHandle), TAKE(CallingContextProperty);
	OTF2_Reader_RegisterGlobalDefCallbacks(reader, source, callbacks, all);
	OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
	uint64_t count;
	bool whole = OTF2_Reader_ReadAllGlobalDefinitions(reader, source, &count) == OTF2_SUCCESS;
	OTF2_Reader_CloseGlobalDefReader(reader, source);
	resolve(all);
	return whole;
}

void definitions_free(struct definitions *all)
{
	for (int type = 0; type < DEFINITION_TYPES; type++) {
		MAP_EACH (&all->of[type], struct definition, definition)
			buffer_free(&definition->members);
		map_free(&all->of[type]);
	}
}
