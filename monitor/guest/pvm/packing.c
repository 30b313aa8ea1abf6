#include "monitor/guest/pvm/packing.h"

#include <stdarg.h>

static struct {
	uint32_t variable;
	int64_t bytes;
} packed;

static struct {
	struct live_track *track; /* NULL: the buffer's message has no line */
	uint64_t ordinal;
	int64_t bytes;
} unpacked;

uint32_t packed_variable(void)
{
	return packed.variable;
}

void unpacking_begins(struct live_track *track)
{
	unpacked = (typeof(unpacked)){track, track ? track->ordinal + track->count - 1 : 0, 0};
}

static void name_packed(struct call *call, int64_t bytes)
{
	if (bytes > packed.bytes)
		packed = (typeof(packed)){call_buffer(call, KIND_SEND), bytes};
}

/* A line that has been flushed keeps the name that it had. */
static void name_unpacked(struct call *call, int64_t bytes)
{
	struct live_track *track = call->track;
	if (unpacked.track != track || unpacked.ordinal - track->ordinal >= track->count || bytes <= unpacked.bytes)
		return;
	struct line *line = &track->live->lines[unpacked.ordinal - track->ordinal];
	unpacked.bytes = bytes;
	line->pairs = (struct pairs){{KEY_BUF}, {call_buffer(call, KIND_RECV)}};
}

#define MOVING(name, parameters, arguments, kind, naming, bytes) \
	int pvm_##name parameters \
	{ \
		struct call *call = task_enter(P_##name); \
		if (!call) \
			return REAL(name) arguments; \
		call_run(call); \
		int result = REAL(name) arguments; \
		task_return(call, result); \
		if (UNLIKELY(call_buffer(call, kind)) && result >= 0) \
			naming(call, bytes); \
		call_finish(call); \
		return result; \
	}
#define BOTH(name, parameters, arguments, bytes) \
	MOVING(pk##name, parameters, arguments, KIND_SEND, name_packed, bytes) \
	MOVING(upk##name, parameters, arguments, KIND_RECV, name_unpacked, bytes)
#define ITEMS(name, type, code, ...) \
	BOTH(name, (typeof(type) *items, int count, int stride), (items, count, stride), items_bytes(count, code))

PACKED_TYPES(ITEMS, )
BOTH(str, (char *text), (text), (int64_t)strlen(text) + 1)

#define SWITCHING(name, forgotten) \
	int pvm_##name(int argument) \
	{ \
		struct call *call = task_enter(P_##name); \
		if (!call) \
			return REAL(name)(argument); \
		(forgotten) = (typeof(forgotten)){0}; \
		call_run(call); \
		return task_finish(call, REAL(name)(argument)); \
	}

SWITCHING(initsend, packed)
SWITCHING(setsbuf, packed)
SWITCHING(setrbuf, unpacked)

/* pvm3.h does not declare what lies behind pvm_packf and pvm_unpackf. */
int pvm_vpackf(const char *, va_list), pvm_vunpackf(const char *, va_list);

#define FORMATTED(name) \
	int pvm_##name(const char *format, ...) \
	{ \
		struct call *call = task_enter(P_##name); \
		if (call) \
			call_run(call); \
		va_list arguments; \
		va_start(arguments, format); \
		int result = REAL(v##name)(format, arguments); \
		va_end(arguments); \
		return call ? task_finish(call, result) : result; \
	}

FORMATTED(packf)
FORMATTED(unpackf)
