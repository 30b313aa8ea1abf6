/* How a record's callback is written. The library fixes the parameters, and few are needed. */
#pragma once

#include "convert/otf2/lines.h"
#include "monitor/trace/event/attrs.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define RECORD_PARAMETERS \
	OTF2_LocationRef location, OTF2_TimeStamp tick, uint64_t position, void *lines, OTF2_AttributeList *attributes

/* Defines the callback for the record `what`, which makes the call given last with `lines` at the record's time. */
#define RECORD(what, parameters, call) \
	static OTF2_CallbackCode on_##what(RECORD_PARAMETERS LIST parameters) \
	{ \
		lines_advance(lines, tick); \
		call; \
		return lines_drain(lines); \
	}
#define LIST(...) , ##__VA_ARGS__

#define TAKE(what) OTF2_EvtReaderCallbacks_Set##what##Callback(callbacks, on_##what)

/* A size as a line holds it. */
static inline int64_t record_bytes(uint64_t bytes)
{
	return bytes > INT64_MAX ? NONE : (int64_t)bytes;
}

/* Each sets the callbacks of one family. */
void records_of_code(OTF2_EvtReaderCallbacks *);
void records_of_threads(OTF2_EvtReaderCallbacks *);
void records_of_messages(OTF2_EvtReaderCallbacks *);
void records_of_transfers(OTF2_EvtReaderCallbacks *);
