/* Reads a part's notes. A note is a word, some numbers, perhaps a key, and perhaps a text to the end of its line. */
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/record/gather/run.h"

enum { NUMBERS_MAX = 8, BLOCK_BYTES = 32 << 10 };

struct note {
	struct run *run;
	struct part *part;
	int64_t numbers[NUMBERS_MAX];
	const struct word *key, *text;
	char *rest;  /* of the line, after its numbers */
	int *result; /* of reading the notes */
};

/* What follows the numbers. Labels are many, and may have no end, so one is interned only when it is kept. */
enum note_ending { WITH_TEXT, WITH_PAIR, WITH_LABEL };

static size_t unescaped(char *text)
{
	return text ? token_unescape(text, text, strlen(text)) : 0;
}

static const struct ident *label_of(const struct note *note)
{
	return ident_intern(note->rest, unescaped(note->rest));
}

static void take_part(const struct note *note)
{
	note->part->clock = (uint64_t)note->numbers[1];
	if (note->numbers[0] != PART_VERSION)
		*note->result = fault("the parts in %s are from another version of aimsfs; pack them with that",
				      note->part->folder);
}

static void take_clock(const struct note *note)
{
	const int64_t *n = note->numbers;
	clock_add_reading(note->run, note->part->clock, (struct clock_reading){n[0], n[1], n[2]});
	note->part->first_ticks = note->part->first_ticks ? note->part->first_ticks : n[0];
	note->part->last_ticks = n[0];
}

static void add_moment(struct run *run, uint64_t key, int64_t own, uint64_t reference, int64_t other)
{
	struct clock *clock = map_find(&run->clocks, &key);
	if (!clock || (clock->compared && clock->reference != reference))
		return;
	for (int i = clock->compared; i < 2; i++) {
		clock->moments[i].own = own;
		clock->moments[i].other = other;
	}
	clock->reference = reference;
	clock->compared = true;
}

static void take_moment(const struct note *note)
{
	add_moment(note->run, note->part->clock, note->numbers[0], (uint64_t)note->numbers[1], note->numbers[2]);
}

static void take_compared(const struct note *note)
{
	const int64_t *n = note->numbers;
	clock_add_reading(note->run, (uint64_t)n[0], (struct clock_reading){n[1], n[2], n[3]});
	add_moment(note->run, (uint64_t)n[0], n[1], note->part->clock, n[4]);
}

static void take_about(const struct note *note)
{
	*BUFFER_PUSH(&note->part->about, struct pair) = (struct pair){note->key, note->text, 0};
}

static void take_cost(const struct note *note)
{
	*BUFFER_PUSH(&note->part->costs, struct pair) =
		(struct pair){.key = note->key, .number = strtoll(word_text(note->text), NULL, 10)};
}

static void take_fact(const struct note *note)
{
	*BUFFER_PUSH(&note->run->facts, struct pair) = (struct pair){note->key, note->text, 0};
}

static void take_rank(const struct note *note)
{
	const int64_t *n = note->numbers;
	if (n[1] < 0 || n[1] >= n[2] || n[2] > NODES_MAX)
		return;
	note->part->job = (uint64_t)n[0];
	note->part->rank = n[1];
	note->part->size = n[2];
}

static void take_world(const struct note *note)
{
	note->part->job = (uint64_t)note->numbers[0];
}

static void take_network(const struct note *note)
{
	note->part->network = (uint64_t)note->numbers[0];
}

static struct address address_in(const struct note *note)
{
	return (struct address){{note->part->network, note->numbers[0]}, note->text, 0, note->numbers[1]};
}

static void take_address(const struct note *note)
{
	BUFFER_PUSH(&note->part->addresses, struct address)->key = address_in(note).key;
}

static void take_child(const struct note *note)
{
	*BUFFER_PUSH(&note->part->children, struct address) = address_in(note);
}

static void take_victim(const struct note *note)
{
	*BUFFER_PUSH(&note->part->victims, struct address) = address_in(note);
}

static void take_open(const struct note *note)
{
	note->part->opened++;
}

static void take_close(const struct note *note)
{
	note->part->closed++;
}

/* Another clock's ticks say nothing. Of two that saw a death, the first was nearer. */
static void take_life(const struct note *note)
{
	const int64_t *n = note->numbers;
	struct part *part = note->part;
	if ((uint64_t)n[3] != part->clock || part->life >= LIFE_ENDED)
		return;
	clock_add_reading(note->run, part->clock, (struct clock_reading){n[0], n[1], n[2]});
	part->life = (enum life)n[4];
	part->life_ticks = n[0];
}

static void take_signal(const struct note *note)
{
	note->part->signal = (int)note->numbers[0];
	note->part->signal_ticks = note->numbers[1];
}

static void take_end(const struct note *note)
{
	note->part->ended = true;
	note->part->end_ticks = note->numbers[0];
}

static void take_lines(const struct note *note)
{
	((struct line_count *)map_get(&note->part->line_counts, &note->numbers[0]))->lines = (uint64_t)note->numbers[1];
}

static void take_start(const struct note *note)
{
	memcpy(note->part->usage[0], note->numbers, sizeof note->part->usage[0]);
}

static void take_finish(const struct note *note)
{
	if (!note->part->finished_usage)
		memcpy(note->part->usage[1], note->numbers, sizeof note->part->usage[1]);
	note->part->finished_usage = true;
}

static void take_queueing(const struct note *note)
{
	if (note->part->finished_usage)
		return;
	note->part->thread_cores = note->numbers[0];
	note->part->threads_queued = note->numbers[1];
}

static void take_unseen_start(const struct note *note)
{
	memcpy(note->part->unseen[0], note->numbers, sizeof note->part->unseen[0]);
}

static void take_unseen_finish(const struct note *note)
{
	if (!note->part->finished_unseen)
		memcpy(note->part->unseen[1], note->numbers, sizeof note->part->unseen[1]);
	note->part->finished_unseen = true;
}

static void take_comm(const struct note *note)
{
	const int64_t *n = note->numbers;
	membership_add(
		note->run, note->part,
		(struct membership){
			{(uint64_t)n[0], note->part->key}, n[1], n[2], n[3], n[4], n[5], n[6], .side = n[7] & 1});
}

static struct membership *membership_named(const struct note *note)
{
	struct membership_key key = {(uint64_t)note->numbers[0], note->part->key};
	bool may_be = key.label >= note->part->least_comm && key.label <= note->part->greatest_comm;
	return may_be ? paged_map_find(&note->run->memberships, &key) : NULL;
}

static void take_link(const struct note *note)
{
	const int64_t *n = note->numbers;
	if (membership_named(note))
		*BUFFER_PUSH(&note->run->links, struct link) =
			(struct link){.part = note->part->key, .label = n[0], .role = n[1], .key = n[2], .ticks = n[3]};
}

static void take_name(const struct note *note)
{
	struct membership *own = membership_named(note);
	if (own)
		own->name = label_of(note);
}

static void take_label(const struct note *note)
{
	struct membership own;
	if (!membership_find(note->run, note->part, (uint64_t)note->numbers[0], &own))
		((struct label *)paged_map_get(&note->part->labels, &note->numbers[0]))->text = label_of(note);
}

static void take_module(const struct note *note)
{
	const int64_t *n = note->numbers;
	*BUFFER_PUSH(&note->part->modules, struct module) =
		(struct module){(uintptr_t)n[0], (uintptr_t)n[1], (uintptr_t)n[2], note->key, note->text};
}

static void take_image(const struct note *note)
{
	((struct part_image *)map_get(&note->part->images, note->numbers))->name =
		(struct binary_name){note->text, note->key};
}

static void take_options(const struct note *note)
{
	note->run->summary = note->numbers[0];
	note->run->without_source = note->numbers[1];
	note->run->max_size = note->numbers[2];
	note->run->folds_polls = note->numbers[3];
}

static void take_trouble(const struct note *note)
{
	run_trouble(note->run, "%s", word_text(note->text));
}

static void take_hidden(const struct note *note)
{
	map_get(&note->run->hidden, &note->text);
}

static void take_throttled(const struct note *note)
{
	const struct label *label = paged_map_find(&note->part->labels, &note->numbers[0]);
	run_lock();
	if (label)
		words_add_once(&note->run->throttled, ident_word(label->text));
	run_unlock();
}

static const struct note_kind {
	const char *word;
	int numbers;
	enum note_ending ending;
	enum notes_pass pass;
	void (*take)(const struct note *);
} kinds[] = {
	{"label", 1, WITH_LABEL, PASS_PART, take_label},     /* LABEL TEXT */
	{"label", 1, WITH_LABEL, PASS_RUN, take_name},	     /* likewise, for communicators */
	{"module", 3, WITH_PAIR, PASS_PART, take_module},    /* START END BIAS BUILD-ID PATH */
	{"image", 1, WITH_PAIR, PASS_IMAGES, take_image},    /* NUMBER BUILD-ID PATH */
	{"part", 2, WITH_TEXT, PASS_RUN, take_part},	     /* VERSION CLOCK */
	{"clock", 3, WITH_TEXT, PASS_RUN, take_clock},	     /* TICKS NANOSECONDS WALL */
	{"moment", 3, WITH_TEXT, PASS_RUN, take_moment},     /* TICKS OTHER-CLOCK ITS-TICKS */
	{"compared", 5, WITH_TEXT, PASS_RUN, take_compared}, /* OTHER-CLOCK ITS-TICKS NANOSECONDS WALL OWN-TICKS */
	{"about", 0, WITH_PAIR, PASS_RUN, take_about},	     /* KEY TEXT, for `def node` */
	{"cost", 0, WITH_PAIR, PASS_RUN, take_cost},	     /* KEY TICKS, for `def probe` */
	{"fact", 0, WITH_PAIR, PASS_RUN, take_fact},	     /* KEY TEXT, for `info` */
	{"trouble", 0, WITH_TEXT, PASS_RUN, take_trouble},   /* TEXT, for `info` and standard error */
	{"hidden", 0, WITH_TEXT, PASS_RUN, take_hidden},     /* HOST, which cannot see the folder beside the output */
	{"rank", 3, WITH_TEXT, PASS_RUN, take_rank},	     /* JOB RANK SIZE */
	{"world", 1, WITH_TEXT, PASS_RUN, take_world},	     /* JOB, as the ranks agreed on it */
	{"address", 1, WITH_TEXT, PASS_RUN, take_address},   /* PEER, by which others know it */
	{"network", 1, WITH_TEXT, PASS_RUN, take_network},   /* KEY, within which the next addresses hold */
	{"child", 1, WITH_TEXT, PASS_RUN, take_child},	     /* PEER PROGRAM, which it started */
	{"victim", 2, WITH_TEXT, PASS_RUN, take_victim},     /* PEER TICKS, which it killed */
	{"open", 0, WITH_TEXT, PASS_RUN, take_open},	     /* it is complete only with as many of the next */
	{"close", 0, WITH_TEXT, PASS_RUN, take_close},
	{"end", 1, WITH_TEXT, PASS_RUN, take_end},	 /* TICKS */
	{"life", 5, WITH_TEXT, PASS_RUN, take_life},	 /* TICKS NANOSECONDS WALL CLOCK STATE, by another process */
	{"signal", 2, WITH_TEXT, PASS_RUN, take_signal}, /* NUMBER TICKS, of one that is to end it */
	{"lines", 2, WITH_TEXT, PASS_RUN, take_lines},	 /* THREAD COUNT */
	{"start", USAGES, WITH_TEXT, PASS_RUN, take_start},
	{"finish", USAGES, WITH_TEXT, PASS_RUN, take_finish},
	{"queueing", 2, WITH_TEXT, PASS_RUN, take_queueing},	     /* CORES NANOSECONDS, before "finish" */
	{"unseen-start", 2, WITH_TEXT, PASS_RUN, take_unseen_start}, /* READ WRITTEN */
	{"unseen-finish", 2, WITH_TEXT, PASS_RUN, take_unseen_finish},
	{"comm", 8, WITH_TEXT, PASS_RUN, take_comm},		/* LABEL ORIGIN PARENT KEY RANK SIZE REMOTE SIDE */
	{"link", 4, WITH_TEXT, PASS_RUN, take_link},		/* LABEL ROLE KEY TICKS */
	{"options", 4, WITH_TEXT, PASS_RUN, take_options},	/* SUMMARY NO-SOURCE MAX-SIZE FOLD */
	{"throttled", 1, WITH_TEXT, PASS_PART, take_throttled}, /* LABEL of a region */
};

static const char *next_field(char **rest)
{
	return *rest ? strsep(rest, " ") : "";
}

static const struct note_kind *kind_of(const char *word, enum notes_pass pass)
{
	for (const struct note_kind *kind = kinds; kind < kinds + COUNT(kinds); kind++)
		if (kind->pass == pass && *kind->word == *word && strcmp(kind->word, word) == 0)
			return kind;
	return NULL;
}

static int take_line(struct run *run, struct part *part, enum notes_pass pass, char *line)
{
	const struct note_kind *kind = kind_of(next_field(&line), pass);
	if (!kind)
		return 0;
	int result = 0;
	struct note note = {run, part, .rest = line, .result = &result};
	for (int i = 0; i < kind->numbers; i++)
		note.numbers[i] = (int64_t)strtoull(next_field(&note.rest), NULL, 10);
	if (kind->ending == WITH_PAIR)
		note.key = word_of(next_field(&note.rest));
	if (kind->ending != WITH_LABEL)
		note.text = word_intern(note.rest, unescaped(note.rest));
	kind->take(&note);
	return result;
}

/* A line without its end was cut short by a full disk or a kill. */
int notes_read(struct run *run, struct part *part, enum notes_pass pass)
{
	int fd = part_open(part, -1, "notes"), result = 0;
	if (fd < 0)
		return 0;
	FILE *notes = must_alloc(fdopen(fd, "r"));
	char *line = NULL, block[BLOCK_BYTES];
	size_t room = 0;
	__fsetlocking(notes, FSETLOCKING_BYCALLER);
	setvbuf(notes, block, _IOFBF, sizeof block);
	for (ssize_t length; result == 0 && (length = getline(&line, &room, notes)) > 0 && line[length - 1] == '\n';) {
		line[length - 1] = 0;
		result = take_line(run, part, pass, line);
	}
	free(line);
	fclose(notes);
	return result;
}
