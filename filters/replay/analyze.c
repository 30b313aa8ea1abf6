#include "filters/replay/analyze.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "filters/replay/analysis/counterparts.h"
#include "filters/replay/analysis/passes.h"
#include "filters/replay/analysis/routines.h"
#include "filters/replay/analysis/store.h"
#include "filters/replay/predict/derive.h"
#include "filters/text/meter.h"
#include "filters/views/basis.h"
#include "monitor/base/temporary.h"
#include "monitor/trace/splice.h"

struct analysis_job {
	const struct group *group;
	const char *drafts; /* how their paths begin, which keeps them apart from those of other jobs */
	int round;	    /* and from those of its own earlier steps */
	bool refused;
};

/* A trace, ready to be replayed. */
struct analysis_stage {
	struct analysis_job *job;
	struct graph *measured, *causal; /* the same, unless something goes backward */
	struct trace *repaired;
	struct model model;
};

/* Whether a step that any rank may have failed went well on all. It also waits for them. */
static bool agree(struct analysis_job *job, bool well)
{
	int64_t failed = well ? INT64_MAX : job->group->rank;
	group_least(job->group, &failed, 1);
	if (failed == job->group->rank) {
		meter_hide();
		say("%s", fault_text());
	}
	job->refused |= failed != INT64_MAX;
	return failed == INT64_MAX;
}

static const char *draft_path(const struct analysis_job *job, const char *name)
{
	return word_format("%s.%d.%s", job->drafts, job->round, name)->text;
}

/* A new file that all ranks write at once. -1 on all ranks, or on none. */
static int draft_open(struct analysis_job *job, const char *path)
{
	int fd = job->group->rank ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (!job->group->rank && fd < 0)
		fault("cannot write %s: %m", path);
	if (!agree(job, job->group->rank || fd >= 0))
		return -1;
	if (fd < 0 && (fd = open(path, O_WRONLY | O_CLOEXEC)) < 0)
		fault("cannot write %s: %m; XDG_CACHE_HOME must be a folder that all ranks share", path);
	if (agree(job, fd >= 0))
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

static bool draft_close(struct analysis_job *job, const char *path, int fd, bool written)
{
	if (close(fd) < 0 && written)
		written = fault("cannot write %s: %m", path) == 0;
	return agree(job, written);
}

static int draft_keep(struct analysis_job *job, const char *draft, const struct trace *trace, const char *name)
{
	char *path = store_path(trace, name);
	bool kept = job->group->rank || rename(draft, must_alloc(path)) == 0;
	if (!kept)
		fault("cannot write %s: %m", path);
	free(path);
	return agree(job, kept) ? 0 : -1;
}

/* Where this rank's bytes go, if all ranks' follow each other from `*end`. Moves that past them all. */
static uint64_t place_after(const struct group *group, uint64_t *end, uint64_t bytes)
{
	uint64_t place = *end + (uint64_t)group_before(group, (int64_t)bytes);
	int64_t all = (int64_t)bytes;
	group_sum(group, &all, 1);
	*end += (uint64_t)all;
	return place;
}

static bool splice_trace(const struct group *group, struct trace_piece *piece, int fd, const char *path)
{
	uint8_t header[FILE_HEADER_BYTES], trailer[TRAILER_BYTES];
	struct buffer index = {0};
	piece_trim(piece, group->rank == 0, group->rank + 1 == group->size);
	uint64_t end = sizeof header, place = place_after(group, &end, piece_bytes(piece));
	piece_index(piece, place, &index);
	file_header_put(header, FORMAT_VERSION);
	trailer_put(trailer, end);
	uint64_t index_place = place_after(group, &end, index.length);
	bool written = piece_write(piece, fd, path, place) == 0 &&
		       shared_write(fd, path, index.data, index.length, index_place) == 0 &&
		       (group->rank || (shared_write(fd, path, header, sizeof header, 0) == 0 &&
					shared_write(fd, path, trailer, sizeof trailer, end) == 0));
	buffer_free(&index);
	return written;
}

/* Each rank writes its nodes, and then copies them to their place in the whole, which all open. The caller moves or
 * deletes that. */
static struct trace *derive_together(struct analysis_stage *stage, int (*fill)(struct writer *, void *stage))
{
	struct analysis_job *job = stage->job;
	const char *path = draft_path(job, "aims");
	struct trace_piece piece;
	int fd = piece_make(&piece, fill, stage) < 0 ? -1 : draft_open(job, path);
	bool spliced = fd >= 0 && draft_close(job, path, fd, splice_trace(job->group, &piece, fd, path));
	piece_close(&piece);
	struct trace *whole = spliced ? trace_open(path) : NULL;
	if (spliced && agree(job, whole))
		return whole;
	trace_close(whole);
	return NULL;
}

static int fill_repaired(struct writer *writer, void *context)
{
	const struct analysis_stage *stage = context;
	return write_repaired(stage->measured, writer);
}

static int fill_corrected(struct writer *writer, void *context)
{
	const struct analysis_stage *stage = context;
	return write_corrected(stage->measured, stage->causal, &stage->model, writer);
}

/* Results of a damaged trace are not stored, since they would pass for those of a sound copy. */
static int stage_open(struct analysis_stage *stage, struct trace *trace)
{
	const struct group *group = stage->job->group;
	if (!(stage->causal = stage->measured = graph_make(trace, group)))
		return -1;
	bool sound = damage_fault(trace) == 0;
	if (!sound)
		fault_wrap("%s; analyze a clean copy from `aimsfs pack`", fault_text());
	if (!agree(stage->job, sound))
		return -1;
	if (stage->measured->coverage.backward) {
		if (!(stage->repaired = derive_together(stage, fill_repaired)) ||
		    !(stage->causal = graph_make(stage->repaired, group)))
			return -1;
	}
	return model_pass(stage->causal, &stage->model);
}

/* Another host's open file may not outlive its name, so this waits until all have done with the draft. */
static void drop_repaired(struct analysis_stage *stage)
{
	if (stage->repaired && agree(stage->job, true) && stage->job->group->rank == 0)
		unlink(draft_path(stage->job, "aims"));
}

static void stage_close(struct analysis_stage *stage)
{
	if (stage->causal != stage->measured)
		graph_free(stage->causal);
	graph_free(stage->measured);
	trace_close(stage->repaired);
}

/* Frees this rank's blocks. */
static int save(const struct analysis_stage *stage, enum result result, struct buffer *blocks)
{
	struct analysis_job *job = stage->job;
	const struct trace *trace = stage->measured->partition.trace;
	const char *path = draft_path(job, result_names[result]);
	uint64_t length = 0, place = SEAL_BYTES + place_after(job->group, &length, blocks->length);
	uint8_t seal[SEAL_BYTES];
	store_seal(trace, result, length, seal);
	int fd = draft_open(job, path);
	bool written = fd >= 0 && shared_write(fd, path, blocks->data, blocks->length, place) == 0 &&
		       (job->group->rank || shared_write(fd, path, seal, sizeof seal, 0) == 0);
	buffer_free(blocks);
	return fd >= 0 && draft_close(job, path, fd, written) ? draft_keep(job, path, trace, result_names[result]) : -1;
}

/* A pass may charge a node of another rank. */
static void send_rows_home(const struct partition *partition, struct map *rows)
{
	const struct group *group = partition->group;
	struct buffer *outboxes = allocate((size_t)group->size, sizeof *outboxes), inbox = {0};
	for (size_t i = rows->count; i-- > 0;) {
		struct cost *row = BUFFER_ITEMS(&rows->items, struct cost) + i;
		int home = node_owner(partition, row->key.node);
		if (home != group->rank) {
			row_encode(row, &outboxes[home]);
			map_remove(rows, row);
		}
	}
	group->swap(group, outboxes, &inbox);
	rows_decode(&inbox, rows);
	for (int rank = 0; rank < group->size; rank++)
		buffer_free(&outboxes[rank]);
	buffer_free(&inbox);
	free(outboxes);
}

static int by_node(const void *left, const void *right)
{
	const struct cost *a = left, *b = right;
	return ORDER(a->key.node, b->key.node) ?: costliest_first(a, b);
}

/* Frees the rows, which the pass that `passed` has made. Each node's are a block. */
static int save_rows(const struct analysis_stage *stage, enum result result, int passed, struct map *rows)
{
	struct buffer bytes = {0}, blocks = {0};
	if (passed < 0)
		return -1;
	if (stage->job->group->size > 1)
		send_rows_home(&stage->measured->partition, rows);
	BUFFER_SORT(&rows->items, struct cost, by_node);
	const struct cost *sorted = BUFFER_ITEMS(&rows->items, struct cost);
	for (size_t i = 0; i < rows->count; i++) {
		row_encode(&sorted[i], &bytes);
		if (i + 1 == rows->count || sorted[i + 1].key.node != sorted[i].key.node)
			store_block(&blocks, &bytes);
	}
	buffer_free(&bytes);
	map_free(rows);
	return save(stage, result, &blocks);
}

static int save_costs(const struct analysis_stage *stage)
{
	const struct graph *graph = stage->measured;
	struct map spending = MAP_OF(struct cost), rows = MAP_OF(struct cost), counterparts = {0};
	int passed = spending_pass(graph, &spending);
	struct costs own = costs_of(&spending);
	int sampled = passed ?: sampled_pass(graph, &own, &rows);
	if (passed == 0)
		counterparts_find(stage->job->group, &own, (struct costs[]){costs_of(&rows)}, &counterparts);
	bool failed = save_rows(stage, RESULT_SAMPLED, sampled, &rows) < 0 ||
		      save_rows(stage, RESULT_SPENDING, 0, &spending) < 0 ||
		      save_rows(stage, RESULT_CAUSES, causes_pass(graph, &counterparts, &rows), &rows) < 0 ||
		      save_rows(stage, RESULT_CRITICAL_PATH, critical_path_pass(graph, &rows), &rows) < 0;
	map_free(&counterparts);
	map_free(&spending);
	map_free(&rows);
	return failed ? -1 : 0;
}

/* All ranks have the same. */
static int save_numbers(const struct analysis_stage *stage, enum result result, const int64_t *numbers, size_t count)
{
	struct buffer bytes = {0}, blocks = {0};
	numbers_encode(numbers, count, &bytes);
	if (stage->job->group->rank == 0)
		store_block(&blocks, &bytes);
	buffer_free(&bytes);
	return save(stage, result, &blocks);
}

static int save_results(const struct analysis_stage *stage)
{
	struct efficiency e;
	if (save_costs(stage) < 0 ||
	    save_numbers(stage, RESULT_COVERAGE, (const int64_t *)&stage->measured->coverage, COVERAGE_NUMBERS) < 0 ||
	    efficiency_pass(stage->causal, &stage->model, &e) < 0)
		return -1;
	int64_t numbers[EFFICIENCY_NUMBERS] = {e.run_time, e.ideal_run_time, e.mean_useful,    e.max_useful,
					       e.busiest,  e.threads,	     e.mean_computing, e.max_computing};
	return save_numbers(stage, RESULT_EFFICIENCY, numbers, EFFICIENCY_NUMBERS);
}

static int analyze_corrected(struct analysis_job *job, struct trace *corrected)
{
	struct analysis_stage stage = {.job = job};
	int result = stage_open(&stage, corrected) < 0 ? -1 : save_results(&stage);
	if (result == 0)
		drop_repaired(&stage);
	stage_close(&stage);
	return result;
}

static int analyze_both(struct analysis_job *job, struct trace *trace, struct coverage *coverage)
{
	struct analysis_stage stage = {.job = job};
	struct trace *corrected = NULL;
	const char *draft = NULL;
	if (stage_open(&stage, trace) == 0 && save_results(&stage) == 0) {
		*coverage = stage.measured->coverage;
		const char *repaired = draft_path(job, "aims");
		job->round++;
		draft = draft_path(job, "aims");
		corrected = derive_together(&stage, fill_corrected);
		unlink(repaired);
	}
	stage_close(&stage);
	job->round++;
	int result = corrected && analyze_corrected(job, corrected) == 0
			     ? draft_keep(job, draft, trace, STORED_CORRECTED)
			     : -1;
	trace_close(corrected);
	return result;
}

/* Rank 0 names the drafts of all, and has them deleted if it is killed. */
static int analyze_with_drafts(struct analysis_job *job, struct trace *trace, struct coverage *coverage)
{
	char *prefix = must_alloc(store_path(trace, "draft-"));
	struct temporary drafts = {0};
	if (job->group->rank == 0)
		temporary_name(&drafts, prefix);
	group_sum(job->group, &drafts.digits, 1);
	job->drafts = word_format("%s%012" PRIx64, prefix, drafts.digits)->text;
	free(prefix);
	int result = analyze_both(job, trace, coverage);
	temporary_remove(&drafts);
	return result;
}

enum verdict analyze(const char *path, const struct group *group)
{
	struct analysis_job job = {.group = group};
	if (group == &group_of_one)
		meter_show("analyze");
	struct trace *whole = trace_open(path), *trace = whole ? basis_trace(whole, BASIS_WINDOW) : NULL;
	struct coverage coverage = {0};
	int result = agree(&job, trace && store_prepare() == 0) ? analyze_with_drafts(&job, trace, &coverage) : -1;
	meter_hide();
	if (result == 0 && group->rank == 0)
		printf("%s: analyzed %" PRIu64 " events of %zu nodes: %" PRId64 " messages paired, %" PRId64
		       " ends unmatched\n",
		       path, trace->events, trace->node_count, coverage.messages,
		       coverage.lone_sends + coverage.lone_receives);
	trace_close(whole);
	return result == 0 ? ANALYZED : job.refused ? REFUSED : BROKEN;
}
