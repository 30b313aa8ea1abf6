#include "monitor/record/gather/gather.h"

#include <inttypes.h>
#include <string.h>

#include "monitor/record/gather/death.h"
#include "monitor/record/gather/folders.h"
#include "monitor/record/gather/lines.h"
#include "monitor/record/gather/node.h"
#include "monitor/record/gather/stacks.h"

enum { CUTS_MAX = 40, SOURCES_NEED = 1 << 20, THROTTLED_KEPT = 200, THROTTLED_SAID = 5 };

bool parts_recognize(const char *path)
{
	struct run run;
	bool found = run_load(&run, path) < 0 ? run.parts.count : run.parts.count || run.recorder.folder;
	run_free(&run);
	return found;
}

enum company parts_company(const char *folder)
{
	struct run run;
	enum company company = COMPANY_NONE;
	run_load(&run, folder);
	MAP_EACH (&run.parts, struct part, part) {
		enum company own = !part->size ? COMPANY_NO_RANK : part->rank ? COMPANY_LATER_RANK : COMPANY_FIRST_RANK;
		company = GREATER(company, own);
	}
	run_free(&run);
	return company;
}

static int arrange(struct run *run, const char *folder)
{
	if (run_load(run, folder) < 0)
		return -1;
	if (!run->parts.count)
		return 0;
	MAP_EACH (&run->parts, struct part, part)
		lines_survey(run, part);
	clocks_align(run);
	nodes_number(run);
	return 0;
}

bool parts_are_all_here(const char *folder)
{
	struct run run;
	bool all = arrange(&run, folder) < 0 || !run.missing.length;
	run_free(&run);
	return all;
}

static const struct word *omission(const struct gathering *gathering)
{
	int64_t from = gathering->cut;
	MAP_EACH (&gathering->run->parts, struct part, part)
		if (part->left_out)
			from = LESSER(from, time_of(&part->scale, part->stop_ticks));
	return word_format("%" PRIu64 " events from %.6f s on, %s", gathering->left_out, (double)from / SECOND,
			   gathering->cut < TIME_MAX ? "to stay within --max-size" : "which could not be written");
}

static const char *throttled_names(const struct run *run, size_t most)
{
	struct buffer names = {0};
	size_t count = BUFFER_COUNT(&run->throttled, const struct word *);
	for (size_t i = 0; i < count && i < most; i++)
		buffer_print(&names, "%s%s", i ? " " : "",
			     word_token(BUFFER_ITEMS(&run->throttled, const struct word *)[i]));
	if (count > most)
		buffer_print(&names, " and %zu more", count - most);
	const char *text = word_text(word_intern(names.data, names.length));
	buffer_free(&names);
	return text;
}

static bool some_death_is_unseen(const struct run *run)
{
	MAP_EACH (&run->parts, struct part, part)
		if (!death_of(part).seen && part->closed < GREATER(part->opened, 1))
			return true;
	return false;
}

/* A PVM task that another has killed is part of the program's plan. */
static const char *state_of(const struct run *run)
{
	bool killed = run->recorder.folder && !run->recorder.ended;
	MAP_EACH (&run->parts, struct part, part)
		killed |= !part->ended && !part->torn && !part->killed && part->closed < GREATER(part->opened, 1);
	return run->is_running ? "running" : killed ? "killed" : "ended";
}

static void write_unseen(const struct run *run, struct writer *writer)
{
	static const char *const keys[] = {"unseen-read", "unseen-written"};
	for (size_t way = 0; way < COUNT(keys); way++) {
		int64_t bytes = NONE;
		MAP_EACH (&run->parts, struct part, part)
			if (part->finished_unseen)
				bytes = GREATER(bytes, 0) + GREATER(part->unseen[1][way] - part->unseen[0][way], 0);
		if (bytes != NONE)
			writer_fact(writer, keys[way], "%" PRId64, bytes);
	}
}

static void write_facts(const struct gathering *gathering, struct writer *writer)
{
	const struct run *run = gathering->run;
	BUFFER_EACH (&run->facts, struct pair, fact)
		writer_fact(writer, word_text(fact->key), "%s", word_text(fact->text));
	writer_fact(writer, "state", "%s", state_of(run));
	writer_fact(writer, "complete", "%s",
		    gathering->incomplete || run->missing.length || run->lost_children || run->unwritten ||
				    run->is_running
			    ? "no"
			    : "yes");
	if (some_death_is_unseen(run))
		writer_fact(writer, "job-end", "%.9f", (double)run->end / SECOND);
	if (run->missing.length)
		writer_fact(writer, "missing-nodes", "%s", run->missing.data);
	if (gathering->left_out)
		writer_fact(writer, "left-out", "%s", omission(gathering)->text);
	if (run->throttled.length)
		writer_fact(writer, "throttled", "%s", throttled_names(run, THROTTLED_KEPT));
	write_unseen(run, writer);
	struct buffer warnings = {0};
	BUFFER_EACH (&run->troubles, const struct word *, trouble)
		buffer_print(&warnings, "%s%s", warnings.length ? "; " : "", (*trouble)->text);
	if (warnings.length)
		writer_fact(writer, "warnings", "%s", warnings.data);
	buffer_free(&warnings);
}

int gathering_write(struct writer *writer, void *context)
{
	struct gathering *gathering = context;
	struct run *run = gathering->run;
	if (nodes_write(gathering, writer) < 0 ||
	    (!run->without_source && sources_attach(gathering->sites, writer) < 0))
		return -1;
	write_facts(gathering, writer);
	return 0;
}

/* All nodes are cut at one time, so that what is kept is the whole of the run's beginning. */
static int find_cut(struct gathering *gathering)
{
	struct run *run = gathering->run;
	MAP_EACH (&run->parts, struct part, part)
		if (part->left_out)
			gathering->cut = LESSER(gathering->cut, time_of(&part->scale, part->stop_ticks));
	int64_t fits = -1, too_long = LESSER(gathering->cut, run->end);
	for (int tries = 0; tries < CUTS_MAX; tries++) {
		struct trace *trial = trace_derive("a trial", gathering_write, gathering);
		if (!trial)
			return -1;
		int64_t spare = run->max_size - (int64_t)trial->file_bytes;
		trace_close(trial);
		if (spare >= 0 && (!tries || spare < run->max_size / 10))
			return 0;
		if (spare >= 0)
			fits = gathering->cut;
		else if (tries)
			too_long = gathering->cut;
		run->without_source |= spare < 0 && run->max_size < SOURCES_NEED;
		gathering->cut = (fits + too_long) / 2;
	}
	gathering->cut = GREATER(fits, 0);
	if (fits < 0)
		run_trouble(run, "even the list of nodes is larger than --max-size");
	return 0;
}

static void report(const struct gathering *gathering)
{
	const struct run *run = gathering->run;
	BUFFER_EACH (&run->troubles, const struct word *, trouble)
		say("%s", (*trouble)->text);
	if (run->throttled.length)
		say("throttled, and only counted after 100,000 short entries: %s; --no-throttle times all",
		    throttled_names(run, THROTTLED_SAID));
	if (gathering->left_out)
		say("left out: %s", omission(gathering)->text);
	else if (gathering->incomplete)
		say("%d of %d nodes were not recorded to their end; comm/pending shows where they stood",
		    gathering->incomplete, run->node_count);
	if (run->missing.length)
		say("no part came from node %s", run->missing.data);
}

static int gather(struct run *run, struct writer *writer)
{
	comms_unite(run);
	struct sites *sites = sites_open(run);
	struct call_paths paths = call_paths_open(sites);
	struct gathering gathering = {run, sites, &paths, .cut = TIME_MAX};
	stacks_survey(run, &paths);
	int result = run->max_size && find_cut(&gathering) < 0 ? -1 : gathering_write(writer, &gathering);
	if (result == 0)
		report(&gathering);
	call_paths_close(&paths);
	sites_close(sites);
	bool elsewhere = run->missing.length && run->node_count - (int32_t)run->parts.count > run->unwritten;
	return result == 0 && elsewhere ? GATHERED_SOME : result;
}

int parts_gather(const char *folder, struct writer *writer)
{
	struct run run;
	int result = arrange(&run, folder);
	if (result == 0 && !run.parts.count && run.unwritten) {
		fault("%s", BUFFER_ITEMS(&run.troubles, const struct word *)[0]->text);
		result = GATHERED_UNWRITTEN;
	} else if (result == 0 && !run.parts.count) {
		fault("%s holds no parts; those of other hosts are under TMPDIR there", folder);
		result = GATHERED_NOTHING;
	} else if (result == 0) {
		result = gather(&run, writer);
	}
	run_free(&run);
	return result;
}
