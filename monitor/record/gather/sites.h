/* Turns a part's addresses into sites, with the binaries as they are on this host. */
#pragma once

#include "monitor/record/gather/binary.h"
#include "monitor/record/gather/run.h"
#include "monitor/trace/writer.h"

struct sites;

struct sites *sites_open(struct run *);
void sites_close(struct sites *);

/* For a return address: file:line, function+0xOFFSET or object+0xOFFSET. NULL for 0. */
const struct word *site_of(struct sites *, const struct part *, uintptr_t address);

/* The same for an address in a binary's file: by its line, or where it has none. */
const struct word *site_at_line(struct sites *, const struct word *file, int line);
const struct word *site_by_symbol(struct sites *, struct binary_name, uintptr_t return_address);

/* Opened once. NULL, with a trouble, if it cannot be. */
struct binary *sites_binary(struct sites *, struct binary_name);

/* Whether a source or a binary came with the system or with Python, and whether it is a compiler's header. */
bool is_system_file(const char *path);
bool is_system_header(const char *path);

/* The name by which sites know the source file at this path: as little of its end as is unique. */
const struct word *source_named(struct sites *, const char *path);

/* Stores each of those files that is the user's own and can be read as `source/NAME`, but for the first `done`,
 * which it brings up to date. */
int sources_attach(struct sites *, struct writer *, size_t *done);
