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
#include "monitor/trace/writer.h"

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

/* Rank NONE stands for the whole trace. */
static const char *draft_path(const struct analysis_stage *stage, int rank)
{
	return word_format("%s.%d.%d", stage->job->drafts, stage->job->round, rank)->text;
}

static int write_draft(struct analysis_stage *stage, int rank, int (*fill)(struct analysis_stage *, struct writer *))
{
	const char *path = draft_path(stage, rank);
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return fault("cannot write %s: %m", path);
	struct writer *writer = writer_on(fd, path);
	int result = writer ? fill(stage, writer) : -1;
	if (result == 0)
		result = writer_finish(writer);
	else if (writer)
		writer_abandon(writer);
	if (close(fd) < 0 && result == 0)
		result = fault("cannot write %s: %m", path);
	return result;
}

static struct trace *open_draft(const struct analysis_stage *stage, int rank)
{
	struct trace *trace = trace_open(draft_path(stage, rank));
	if (!trace)
		fault_wrap("%s; XDG_CACHE_HOME must be a folder that all ranks share", fault_text());
	return trace;
}

static int join_parts(struct analysis_stage *stage, struct writer *writer)
{
	int result = 0;
	for (int rank = 0; rank < stage->job->group->size && result == 0; rank++) {
		struct trace *part = open_draft(stage, rank);
		if (!part || (rank == 0 && writer_inherit(writer, part) < 0) || copy_nodes(part, writer) < 0 ||
		    damage_fault(part) < 0)
			result = -1;
		trace_close(part);
	}
	return result;
}

/* Each rank writes its nodes, rank 0 joins the parts, and all open the whole. The caller moves or deletes that. */
static struct trace *derive_together(struct analysis_stage *stage,
				     int (*fill)(struct analysis_stage *, struct writer *))
{
	struct analysis_job *job = stage->job;
	int rank = job->group->rank;
	bool joined = write_draft(stage, rank, fill) == 0 && agree(job, true) &&
		      agree(job, rank || write_draft(stage, NONE, join_parts) == 0);
	unlink(draft_path(stage, rank));
	struct trace *whole = joined ? open_draft(stage, NONE) : NULL;
	if (joined && agree(job, whole))
		return whole;
	trace_close(whole);
	unlink(draft_path(stage, NONE));
	return NULL;
}

static int fill_repaired(struct analysis_stage *stage, struct writer *writer)
{
	return write_repaired(stage->measured, writer);
}

static int fill_corrected(struct analysis_stage *stage, struct writer *writer)
{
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
		unlink(draft_path(stage, NONE));
}

static void stage_close(struct analysis_stage *stage)
{
	if (stage->causal != stage->measured)
		graph_free(stage->causal);
	graph_free(stage->measured);
	trace_close(stage->repaired);
}

static int save(const struct analysis_stage *stage, enum result result, struct buffer *bytes)
{
	int saved = stage->job->group->rank ? 0 : store_save(stage->measured->partition.trace, result, bytes);
	buffer_free(bytes);
	return agree(stage->job, saved == 0) ? 0 : -1;
}

/* Replaces this rank's rows with those of all: on every rank, or else on rank 0 alone. */
static struct costs gather_rows(const struct analysis_stage *stage, struct map *rows, bool everywhere)
{
	struct buffer bytes = {0};
	rows_encode(rows, &bytes);
	map_free(rows);
	group_gather(stage->job->group, &bytes, everywhere);
	rows_decode(&bytes, rows);
	buffer_free(&bytes);
	return costs_of(rows);
}

/* Frees the rows, which the pass that `passed` has made. With `counterparts` they are the spending, and fill those. */
static int save_rows(const struct analysis_stage *stage, enum result result, int passed, struct map *rows,
		     struct map *counterparts)
{
	struct buffer bytes = {0};
	if (passed == 0) {
		struct costs all = gather_rows(stage, rows, counterparts);
		if (counterparts)
			counterparts_find(&all, counterparts);
		rows_encode(rows, &bytes);
	}
	map_free(rows);
	return passed < 0 ? -1 : save(stage, result, &bytes);
}

static int save_costs(const struct analysis_stage *stage)
{
	const struct graph *graph = stage->measured;
	struct map spending = MAP_OF(struct cost), rows = MAP_OF(struct cost), counterparts = {0};
	int passed =
		spending_pass(graph, &spending) ?: sampled_pass(graph, (struct costs[]){costs_of(&spending)}, &rows);
	bool failed = save_rows(stage, RESULT_SPENDING, passed, &spending, &counterparts) < 0 ||
		      save_rows(stage, RESULT_SAMPLED, 0, &rows, NULL) < 0 ||
		      save_rows(stage, RESULT_CAUSES, causes_pass(graph, &counterparts, &rows), &rows, NULL) < 0 ||
		      save_rows(stage, RESULT_CRITICAL_PATH, critical_path_pass(graph, &rows), &rows, NULL) < 0;
	map_free(&counterparts);
	map_free(&rows);
	return failed ? -1 : 0;
}

static int save_numbers(const struct analysis_stage *stage, enum result result, const int64_t *numbers, size_t count)
{
	struct buffer bytes = {0};
	numbers_encode(numbers, count, &bytes);
	return save(stage, result, &bytes);
}

static int save_results(const struct analysis_stage *stage)
{
	struct efficiency e;
	struct buffer timings = {0};
	bool failed = save_costs(stage) < 0 ||
		      save_numbers(stage, RESULT_COVERAGE, (const int64_t *)&stage->measured->coverage,
				   COVERAGE_NUMBERS) < 0 ||
		      efficiency_pass(stage->causal, &stage->model, &e, &timings) < 0;
	buffer_free(&timings);
	if (failed)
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

static int keep_corrected(struct analysis_job *job, const char *draft, const struct trace *trace)
{
	char *path = store_path(trace, STORED_CORRECTED);
	bool kept = job->group->rank || rename(draft, must_alloc(path)) == 0;
	if (!kept)
		fault("cannot write %s: %m", path);
	free(path);
	return agree(job, kept) ? 0 : -1;
}

static int analyze_both(struct analysis_job *job, struct trace *trace, struct coverage *coverage)
{
	struct analysis_stage stage = {.job = job};
	struct trace *corrected = NULL;
	const char *draft = NULL;
	if (stage_open(&stage, trace) == 0 && save_results(&stage) == 0) {
		*coverage = stage.measured->coverage;
		const char *repaired = draft_path(&stage, NONE);
		job->round++;
		draft = draft_path(&stage, NONE);
		corrected = derive_together(&stage, fill_corrected);
		unlink(repaired);
	}
	stage_close(&stage);
	job->round++;
	int result = corrected && analyze_corrected(job, corrected) == 0 ? keep_corrected(job, draft, trace) : -1;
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
