/* What `aimsfs analyze` leaves for later readers: files under XDG_CACHE_HOME that are named by a trace's content and
 * the program's sources. One that is missing or damaged only costs the time to work it out again. */
#pragma once

#include "filters/replay/analysis/analysis.h"

#define STORED_CORRECTED "corrected.aims"

enum result {
	RESULT_SPENDING,
	RESULT_CAUSES,
	RESULT_CRITICAL_PATH,
	RESULT_SAMPLED,
	RESULT_EFFICIENCY,
	RESULT_COVERAGE,
	RESULTS
};

/* The last two are stored as so many numbers: their integers, in order. */
enum { EFFICIENCY_NUMBERS = 8, COVERAGE_NUMBERS = sizeof(struct coverage) / sizeof(int64_t) };

/* The path of one of a trace's files, to be freed; or NULL with a fault if the user has no cache. */
char *store_path(const struct trace *, const char *name);

/* Makes the folder, and deletes all but the files of the latest analyses. -1 with a fault. */
int store_prepare(void);

/* A result's file is a seal and then blocks, so that each rank can write those of its own nodes. Loading joins them. */
enum { SEAL_BYTES = 8 };
extern const char *const result_names[RESULTS];
void store_seal(const struct trace *, enum result, uint64_t bytes_of_blocks, uint8_t seal[SEAL_BYTES]);

/* Adds the bytes to `blocks` as one, and empties them. */
void store_block(struct buffer *blocks, struct buffer *bytes);

/* Whether it has a file, whole or not. */
bool store_has(const struct trace *, enum result);

/* False if the result is not there, whole. */
bool store_load(const struct trace *, enum result, struct buffer *bytes);

/* Rows as bytes, which may be joined. Decoding adds to a MAP_OF(struct cost). */
void row_encode(const struct cost *, struct buffer *bytes);
void rows_decode(const struct buffer *bytes, struct map *rows);

/* Gives every rank the sum of all ranks' rows. They must be few, if need be by `thin`, which may be NULL. */
void rows_share(const struct group *, struct map *rows, void (*thin)(struct map *));

void numbers_encode(const int64_t *numbers, size_t count, struct buffer *bytes);

/* As store_load, for a result that numbers_encode made. */
bool store_load_numbers(const struct trace *, enum result, int64_t *numbers, size_t count);
