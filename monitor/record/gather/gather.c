#include "monitor/record/gather/gather.h"

#include <inttypes.h>
#include <string.h>

#include "monitor/base/noun.h"
#include "monitor/record/gather/death.h"
#include "monitor/record/gather/folders.h"
#include "monitor/record/gather/gaps.h"
#include "monitor/record/gather/lines.h"
#include "monitor/record/gather/node.h"
#include "monitor/record/gather/stacks.h"

enum { TRIALS_MAX = 12, SOURCES_NEED = 1 << 20, THROTTLED_KEPT = 200, THROTTLED_SAID = 5 };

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
	lines_survey(run);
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
	int64_t from = TIME_MAX;
	MAP_EACH (&gathering->run->parts, struct part, part)
		if (part->left_out)
			from = LESSER(from, time_of(&part->scale, part->stop_ticks));
	return word_format("%" PRIu64 " events from %.6f s on, which could not be written", gathering->left_out,
			   (double)from / SECOND);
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

/* As the trace's own sentences will have it: see filters/model/wording.h. */
static const char *noun_of(const struct run *run)
{
	bool ranks = true, tasks = true;
	MAP_EACH (&run->parts, const struct part, part) {
		ranks &= part->size == run->node_count;
		tasks &= !part->size && part->network;
	}
	return ranks ? NOUN_RANK : tasks ? NOUN_TASK : NOUN_NODE;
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
	    (!run->without_source && sources_attach(gathering->sites, writer, &(size_t){gathering->sources}) < 0))
		return -1;
	write_facts(gathering, writer);
	return 0;
}

/* The bytes of the trace as it would be now, or -1. With `shares`, also where its events lie if it is too large. */
static int64_t try_writing(struct gathering *gathering, struct event_shares *shares)
{
	struct trace *trial = trace_derive("a trial", gathering_write, gathering);
	int64_t bytes = trial ? (int64_t)trial->file_bytes : -1;
	if (shares && bytes > gathering->run->max_size && event_shares_read(shares, trial, &gathering->run->gaps) < 0)
		bytes = -1;
	trace_close(trial);
	return bytes;
}

/* The parts of each host keep to the limit. Together, or with the source text, they may still give too much. */
static int make_it_fit(struct gathering *gathering)
{
	struct run *run = gathering->run;
	struct event_shares shares = {0};
	int64_t bytes = try_writing(gathering, &shares), most = run->max_size;
	double fits = 0, too_much = 1, fraction = 1;
	if (bytes <= most)
		return bytes < 0 ? -1 : 0;
	run->without_source |= most < SOURCES_NEED;
	for (int trials = 0; bytes >= 0 && (bytes > most || bytes < most - most / 4) && trials < TRIALS_MAX; trials++) {
		*(bytes > most ? &too_much : &fits) = fraction;
		fraction = fits ? (fits + too_much) / 2 : too_much * 0.9 * (double)most / (double)bytes / (trials + 1);
		gaps_widen(&shares, fraction, &gathering->run->gaps);
		bytes = try_writing(gathering, NULL);
	}
	if (bytes > most)
		gaps_widen(&shares, fits, &gathering->run->gaps);
	if (bytes > most && !fits)
		run_trouble(run, "even the totals are larger than --max-size");
	event_shares_free(&shares);
	return bytes < 0 ? -1 : 0;
}

static void report(const struct gathering *gathering)
{
	const struct run *run = gathering->run;
	BUFFER_EACH (&run->troubles, const struct word *, trouble)
		say("%s", (*trouble)->text);
	if (run->throttled.length)
		say("throttled, and only counted after 100,000 short entries: %s; --no-throttle times all",
		    throttled_names(run, THROTTLED_SAID));
	if (gathering->run->gaps.length)
		say("the trace has totals for the whole run, and single events for the windows that info lists");
	if (gathering->left_out)
		say("left out: %s", omission(gathering)->text);
	else if (gathering->incomplete)
		say(with_noun(noun_of(run),
			      "%d of %d nodes were not recorded to their end; comm/pending shows where they stood"),
		    gathering->incomplete, run->node_count);
	if (run->missing.length)
		say(with_noun(noun_of(run), "no part came from node %s"), run->missing.data);
}

static int gather(struct run *run, struct writer *writer)
{
	comms_unite(run);
	struct sites *sites = sites_open(run);
	struct call_paths paths = call_paths_open(sites);
	struct gathering gathering = {.run = run, .sites = sites, .paths = &paths};
	stacks_survey(run, &paths);
	int result = run->max_size && !run->summary && make_it_fit(&gathering) < 0
			     ? -1
			     : gathering_write(writer, &gathering);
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
