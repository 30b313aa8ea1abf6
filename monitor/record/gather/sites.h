/* Turns a part's addresses into sites, with the binaries as they are on this host. */
#pragma once

#include "monitor/record/gather/run.h"
#include "monitor/trace/writer.h"

struct sites;

struct sites *sites_open(struct run *);
void sites_close(struct sites *);

/* For a return address: file:line, function+0xOFFSET or object+0xOFFSET. NULL for 0. */
const struct word *site_of(struct sites *, const struct part *, uintptr_t address);

/* For an address inside a function: its name, demangled, or else object+0xOFFSET. */
const struct word *function_of(struct sites *, const struct part *, uintptr_t address);

bool is_in_monitor(const struct part *, uintptr_t address);

/* The name by which sites know the source file at this path: as little of its end as is unique. */
const struct word *source_named(struct sites *, const char *path);

/* Stores each of those files that can be read as `source/NAME`. */
int sources_attach(struct sites *, struct writer *);
