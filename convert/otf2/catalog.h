/* The global definitions of an archive that is being written. Each is written when it is first asked for, which gives
 * the order that OTF2 wants: ids ascending, and nothing used before it is defined. Failures go to library_error. */
#pragma once

#include "convert/common/stacks.h"
#include "convert/otf2/library.h"
#include "filters/model/comms.h"
#include "monitor/base/paged_map.h"

struct catalog {
	const struct trace *trace;
	struct comms *comms;
	OTF2_GlobalDefWriter *writer;
	struct map strings, regions, attributes, sources, parameters, hosts, members, metrics;
	struct map sites; /* each site's source position, if it is one */
	const struct paths *paths;
	struct map contexts; /* frames, as frame_number has them */
	struct map timers;
	OTF2_StringRef string_count;
	struct paged_map files, windows;
	const struct ident *world_name; /* WORLD_NAME, which only `world` may have in the archive */
	struct comm found;		/* by catalog_comm */
};

void catalog_open(struct catalog *, const struct trace *, struct comms *, const struct paths *, OTF2_GlobalDefWriter *);

/* Defines the communicators and windows, which need all locations, and frees the catalog. -1 with a fault. */
int catalog_close(struct catalog *);

OTF2_StringRef catalog_text(struct catalog *, const char *);
OTF2_StringRef catalog_string(struct catalog *, const struct word *);
OTF2_StringRef catalog_ident(struct catalog *, const struct ident *);
OTF2_RegionRef catalog_region(struct catalog *, const struct event *call_or_enter);
OTF2_AttributeRef catalog_attribute(struct catalog *, const struct word *name, OTF2_Type);
OTF2_ParameterRef catalog_parameter(struct catalog *, enum kind);
OTF2_IoHandleRef catalog_file(struct catalog *, const struct event *io);

OTF2_CallingContextRef catalog_context(struct catalog *, const struct stack_frame *);

/* The timer of a sample with this period. Only so many are defined, so `*period` may be changed to another's. */
OTF2_InterruptGeneratorRef catalog_timer(struct catalog *, int64_t *period);

/* As comms_find. It is good until the next call of this or of catalog_window. */
const struct comm *catalog_comm(struct catalog *, const struct ident *name);

/* OTF2_UNDEFINED_SOURCE_CODE_LOCATION unless the site is FILE:LINE. */
OTF2_SourceCodeLocationRef catalog_source(struct catalog *, const struct word *site);

/* The metric of a `count` line, whose values have these names. */
OTF2_MetricRef catalog_metric(struct catalog *, const struct event *, const struct word *const *names, size_t count);

/* A window lies on the communicator with which it was first asked for, and `*comm` is set to that one. */
OTF2_RmaWinRef catalog_window(struct catalog *, const struct ident *name, const struct comm **comm);

/* Tracks must come in order. The host counts for a node's first. */
void catalog_location(struct catalog *, size_t index, uint64_t records, const struct word *host);
