#include "filters/replay/engine/packing.h"

#include "monitor/base/hash.h"
#include "monitor/base/quick_number.h"

enum { FORMS_MAX = 255, FORM_HEAD_BYTES = 5, SLOT_BITS = 11, KEY_BITS = 6 };

/* A record's words. They wrap around, so that any record comes back as it was. */
enum { HEAD, TIME, SINCE, ACTIVITY, OVERHEAD, LINE, CALL, MEASURED };
enum { KEY = TIME, GIVEN, BEGUN, BYTES };

union __attribute__((may_alias)) words {
	uint64_t at[RECORD_WORDS];
	struct record record;
};

#define WORD_IS(word, member) _Static_assert(offsetof(struct record, member) == (word) * sizeof(uint64_t), #member)
WORD_IS(TIME, time);
WORD_IS(SINCE, since);
WORD_IS(OVERHEAD, overhead);
WORD_IS(LINE, line);
WORD_IS(CALL, call);
WORD_IS(MEASURED, measured);
WORD_IS(KEY, key);
WORD_IS(GIVEN, given);
WORD_IS(BEGUN, begun);
WORD_IS(BYTES, bytes);

/* A form has this in the place of the time or the key. It says which words are not simply the form's. */
enum { SHAPE = TIME };
enum { IS_POINT = 1, IS_RETIMED = 2, HAS_CALL = 4, HAS_GIVEN = 8, HAS_BEGUN = 16, IS_SMALLER = 32, IS_SIFTED = 64 };

struct form_words {
	uint64_t at[RECORD_WORDS];
};

struct record_form {
	union words words;
	union {
		uint64_t *key; /* of an edge: the latest of its peer and use, as those count up together */
		uint64_t pace; /* of a point: the latest */
	};
	union {
		struct record_form *next; /* packing: the one that followed it last time */
		uint64_t call_mask;	  /* unpacking a point: all ones if it has a call */
	};
	uint8_t number;
};

/* What packing and unpacking keep alike. */
struct page_forms {
	struct record_form all[FORMS_MAX + 1]; /* the last serves each further one, for one record */
	size_t count;
	union words latest[2]; /* that were new, of edges and of points */
	uint64_t keys[1 << KEY_BITS];
};

/* Of the latest point. */
struct point_words {
	uint64_t time, line, measured;
};

static void forms_begin(struct page_forms *forms)
{
	forms->count = 0;
	memset(forms->latest, 0, sizeof forms->latest);
	memset(forms->keys, 0, sizeof forms->keys);
}

/* It has its words already. */
static inline void add_form(struct page_forms *forms, struct record_form *form, uint64_t head)
{
	const uint64_t flags = (union words){.record.flags = UINT16_MAX}.at[HEAD];
	if (form->words.at[SHAPE] & IS_POINT)
		form->pace = 0;
	else
		form->key = &forms->keys[hash_place(head & ~flags, KEY_BITS)];
	forms->count += forms->count < FORMS_MAX;
}

struct page_packing {
	struct page_forms forms;
	uint8_t slots[1 << SLOT_BITS]; /* a form's number, or FORMS_MAX */
	struct record_form none;       /* comes before the first, and fits no record */
};

struct page_place {
	char *out;
	struct record_form *form; /* of the latest record */
};

/* Without a loop, or the words would go through memory, and stall the processor. */
ALWAYS_INLINE bool has_words(const struct record_form *form, const struct form_words *words)
{
	const uint64_t *own = form->words.at;
	return own[0] == words->at[0] && own[1] == words->at[1] && own[2] == words->at[2] && own[3] == words->at[3] &&
	       own[4] == words->at[4] && own[5] == words->at[5] && own[6] == words->at[6] && own[7] == words->at[7];
}

/* Each word's difference from the latest new form of its type, after their lengths in four bits each. Whole words are
 * stored, so that no branch depends on them. */
static char *put_new_form(char *out, struct page_forms *forms, const struct form_words *words)
{
	struct record_form *form = &forms->all[forms->count];
	bool is_point = words->at[SHAPE] & IS_POINT;
	uint64_t *latest = forms->latest[is_point].at, lengths = is_point;
	char *head = out;
	out += FORM_HEAD_BYTES;
#pragma GCC unroll 8
	for (int i = 0; i < RECORD_WORDS; i++) {
		uint64_t changed = words->at[i] ^ latest[i];
		uint64_t length = (71 - (unsigned)__builtin_clzll(changed | 1)) / 8 - !changed;
		form->words.at[i] = latest[i] = words->at[i];
		quick_put_fixed(&(char *){out}, changed, sizeof changed);
		out += length;
		lengths |= length << 4 * (i + 1);
	}
	quick_put_fixed(&head, lengths, FORM_HEAD_BYTES);
	add_form(forms, form, words->at[HEAD]);
	return out;
}

/* A point of a timing has a measured time and a pace, and no stretch. */
ALWAYS_INLINE struct form_words form_of_point(const uint64_t *point, uint64_t time, uint64_t line)
{
	uint64_t shape = IS_POINT | (point[CALL] ? HAS_CALL : 0), call = point[CALL] ? point[CALL] - point[LINE] : 0;
	if (UNLIKELY(point[MEASURED]))
		return (struct form_words){
			{point[HEAD], shape | IS_RETIMED, point[SINCE], point[ACTIVITY], 0, point[LINE] - line, call}};
	return (struct form_words){
		{point[HEAD], shape, point[SINCE] - time, point[ACTIVITY], point[OVERHEAD], point[LINE] - line, call}};
}

/* Messages at one place often differ in size, so a form has only a bound, unless that is a power of two. */
ALWAYS_INLINE struct form_words form_of_edge(const union words *words)
{
	const uint64_t *edge = words->at;
	bool of_message = words->record.flags & (EDGE_DATA | EDGE_HANDSHAKE), has_begun = of_message && edge[BEGUN];
	uint64_t shape = (edge[GIVEN] ? HAS_GIVEN : 0) | (has_begun ? HAS_BEGUN : 0), bytes = edge[BYTES];
	if (of_message && bytes & (bytes - 1)) {
		shape |= IS_SMALLER;
		bytes = UINT64_MAX >> __builtin_clzll(bytes);
	}
	return (struct form_words){
		{edge[HEAD], shape, 0, has_begun ? 0 : edge[BEGUN], bytes, edge[5], edge[6], edge[7]}};
}

/* The last form changes with each use, so none expects it. */
static __attribute__((noinline)) struct page_place put_unexpected(struct page_packing *packing, struct page_place at,
								  const union words *record, uint64_t time,
								  uint64_t line)
{
	struct page_forms *forms = &packing->forms;
	struct form_words words =
		record->record.type == RECORD_POINT ? form_of_point(record->at, time, line) : form_of_edge(record);
	uint64_t hash = 0;
#pragma GCC unroll 8
	for (int i = 0; i < RECORD_WORDS; i++)
		hash += words.at[i] << 5 * i;
	size_t place = hash_place(hash, SLOT_BITS), number;
	while ((number = packing->slots[place]) != FORMS_MAX && !has_words(&forms->all[number], &words))
		place = (place + 1) % sizeof packing->slots;
	bool is_new = number == FORMS_MAX;
	number = is_new ? packing->slots[place] = (uint8_t)forms->count : number;
	struct record_form *form = &forms->all[number];
	*at.out++ = (char)number;
	if (is_new) {
		at.out = put_new_form(at.out, forms, &words);
		form->next = &packing->none;
		form->number = (uint8_t)number;
	}
	at.form->next = number == FORMS_MAX ? &packing->none : form;
	return (struct page_place){at.out, form};
}

ALWAYS_INLINE void put_form(struct page_packing *packing, struct page_place *at, const union words *record,
			    struct form_words words, const struct point_words *latest)
{
	struct record_form *expected = at->form->next;
	if (LIKELY(has_words(expected, &words))) {
		*at->out++ = (char)expected->number;
		at->form = expected;
	} else {
		*at = put_unexpected(packing, *at, record, latest->time, latest->line);
	}
}

ALWAYS_INLINE void put_point(struct page_packing *packing, struct page_place *at, const union words *record,
			     struct point_words *latest)
{
	const uint64_t *point = record->at;
	put_form(packing, at, record, form_of_point(point, latest->time, latest->line), latest);
	if (LIKELY(!point[MEASURED])) {
		quick_put(&at->out, point[TIME] - latest->time);
	} else {
		quick_put_difference(&at->out, point[TIME], latest->time);
		quick_put_difference(&at->out, point[MEASURED], latest->measured);
		quick_put(&at->out, point[OVERHEAD] ^ at->form->pace);
		at->form->pace = point[OVERHEAD];
		latest->measured = point[MEASURED];
	}
	latest->time = point[TIME];
	latest->line = point[LINE];
}

ALWAYS_INLINE void put_edge(struct page_packing *packing, struct page_place *at, const union words *record,
			    const struct point_words *latest)
{
	const uint64_t *edge = record->at;
	put_form(packing, at, record, form_of_edge(record), latest);
	uint64_t shape = at->form->words.at[SHAPE], *key = at->form->key, before = *key;
	quick_put_difference(&at->out, *key = edge[KEY], before);
	if (shape & HAS_GIVEN)
		quick_put_difference(&at->out, edge[GIVEN], latest->time);
	if (shape & HAS_BEGUN)
		quick_put_difference(&at->out, edge[BEGUN], latest->time);
	if (shape & IS_SMALLER)
		quick_put(&at->out, edge[BYTES]);
}

char *page_pack(char *bytes, const struct record *records, size_t *count)
{
	struct page_packing packing;
	struct page_place at = {bytes, &packing.none};
	struct point_words latest = {0};
	size_t voids = 0;
	forms_begin(&packing.forms);
	packing.none = (struct record_form){.next = &packing.none};
	memset(packing.slots, FORMS_MAX, sizeof packing.slots);
	for (const struct record *record = records, *end = records + *count; record < end; record++)
		if (record->type == RECORD_POINT)
			put_point(&packing, &at, (const union words *)record, &latest);
		else if (record->type != RECORD_VOID)
			put_edge(&packing, &at, (const union words *)record, &latest);
		else
			voids++;
	*count -= voids;
	return at.out;
}

static void renumber(struct record *record, const uint32_t *activities)
{
	if (record->type == RECORD_POINT) {
		record->activity = activities[record->activity];
	} else if (record->type == RECORD_SHARE) {
		record->share.team = activities[record->share.team];
		record->share.barrier = activities[record->share.barrier];
	}
}

static __attribute__((noinline)) const char *get_new_form(const char *in, struct page_forms *forms,
							  const uint32_t *activities, const struct sieve *sieve)
{
	static const uint64_t masks[16] = {
		0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff, UINT64_MAX};
	struct record_form *form = &forms->all[forms->count];
	uint64_t lengths = quick_get_fixed(&(const char *){in}, sizeof lengths),
		 *latest = forms->latest[lengths & 1].at;
	in += FORM_HEAD_BYTES;
#pragma GCC unroll 8
	for (int i = 0; i < RECORD_WORDS; i++) {
		size_t length = lengths >> 4 * (i + 1) & 15;
		form->words.at[i] = latest[i] ^= quick_get_fixed(&(const char *){in}, sizeof *latest) & masks[length];
		in += length;
	}
	add_form(forms, form, latest[HEAD]);
	if (activities)
		renumber(&form->words.record, activities);
	form->call_mask = form->words.at[SHAPE] & HAS_CALL ? UINT64_MAX : 0;
	if (sieve && !sieve->keeps(sieve->context, &form->words.record))
		form->words.at[SHAPE] |= IS_SIFTED;
	return in;
}

ALWAYS_INLINE void get_point(const char **in, const struct record_form *form, uint64_t *point,
			     struct point_words *latest)
{
	const uint64_t *words = form->words.at;
	point[LINE] = latest->line += words[LINE];
	point[CALL] = words[CALL] + (form->call_mask & latest->line);
	point[SINCE] = words[SINCE] + latest->time;
	point[TIME] = latest->time += quick_get(in);
}

ALWAYS_INLINE void get_retimed(const char **in, struct record_form *form, uint64_t *point, struct point_words *latest)
{
	point[LINE] = latest->line += form->words.at[LINE];
	point[CALL] = form->words.at[CALL] + (form->call_mask & latest->line);
	point[TIME] = latest->time = quick_get_difference(in, latest->time);
	point[MEASURED] = latest->measured = quick_get_difference(in, latest->measured);
	point[OVERHEAD] = form->pace ^= quick_get(in);
}

ALWAYS_INLINE void get_edge(const char **in, const struct record_form *form, uint64_t shape, uint64_t *edge,
			    uint64_t time)
{
	edge[KEY] = *form->key = quick_get_difference(in, *form->key);
	if (shape & HAS_GIVEN)
		edge[GIVEN] = quick_get_difference(in, time);
	if (shape & HAS_BEGUN)
		edge[BEGUN] = quick_get_difference(in, time);
	if (shape & IS_SMALLER)
		edge[BYTES] = quick_get(in);
}

/* Sets the words that are not the form's. */
ALWAYS_INLINE void get_changes(const char **in, struct record_form *form, uint64_t shape, union words *record,
			       struct point_words *latest)
{
	if (!(shape & IS_POINT))
		get_edge(in, form, shape, record->at, latest->time);
	else if (LIKELY(!(shape & IS_RETIMED)))
		get_point(in, form, record->at, latest);
	else
		get_retimed(in, form, record->at, latest);
}

struct record *page_unpack(struct record *records, const char *in, const char *end, const uint32_t *activities,
			   const struct sieve *sieve)
{
	struct page_forms forms;
	struct point_words latest = {0};
	union words *record = (union words *)records;
	forms_begin(&forms);
	for (struct record_form *unknown = forms.all; in < end;) {
		struct record_form *form = &forms.all[quick_get_fixed(&in, 1)];
		__asm__("" : "+r"(form)); /* or GCC works out each member's address by itself */
		if (UNLIKELY(form == unknown)) {
			in = get_new_form(in, &forms, activities, sieve);
			unknown = &forms.all[forms.count];
		}
		uint64_t shape = form->words.at[SHAPE];
		if (shape & IS_SIFTED) {
			get_changes(&in, form, shape, &(union words){0}, &latest);
			continue;
		}
		*record = form->words;
		get_changes(&in, form, shape, record++, &latest);
	}
	return &record->record;
}
