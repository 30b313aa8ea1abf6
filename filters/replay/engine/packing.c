#include "filters/replay/engine/packing.h"

#include "monitor/base/quick_number.h"

enum { FORMS_MAX = 255, FORM_HEAD_BYTES = 5, SLOT_BITS = 11, KEY_BITS = 6 };

/* A record's words. They wrap around, so that any record comes back as it was. */
enum { HEAD, TIME, SINCE, ACTIVITY, OVERHEAD, LINE, CALL, MEASURED };
enum { KEY = TIME, GIVEN, BEGUN };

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

/* A form has this in the place of the time or the key. It says which words are not simply the form's. */
enum { SHAPE = TIME };
enum { IS_POINT = 1, IS_RETIMED = 2, HAS_CALL = 4, HAS_GIVEN = 8, HAS_BEGUN = 16 };

struct record_form {
	union words words;
	uint64_t *key; /* the latest of its peer and use: those count up together */
	uint64_t pace; /* the latest */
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
	form->key = &forms->keys[(head & ~flags) * 0x9e3779b97f4a7c15 >> (64 - KEY_BITS)];
	form->pace = 0;
	forms->count += forms->count < FORMS_MAX;
}

struct page_packing {
	struct page_forms forms;
	uint8_t slots[1 << SLOT_BITS]; /* a form's number, or FORMS_MAX */
};

struct page_place {
	char *out;
	struct record_form *form; /* of the latest record */
};

ALWAYS_INLINE bool has_words(const struct record_form *form, const union words *words)
{
	uint64_t different = 0;
#pragma GCC unroll 8
	for (int i = 0; i < RECORD_WORDS; i++)
		different |= form->words.at[i] ^ words->at[i];
	return !different;
}

/* Each word's difference from the latest new form of its type, after their lengths in four bits each. Whole words are
 * stored, so that no branch depends on them. */
static __attribute__((noinline)) char *put_new_form(char *out, struct page_forms *forms, const union words *words)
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

ALWAYS_INLINE void put_form(struct page_packing *packing, struct page_place *at, union words words)
{
	struct page_forms *forms = &packing->forms;
	uint64_t hash = 0;
#pragma GCC unroll 8
	for (int i = 0; i < RECORD_WORDS; i++)
		hash += words.at[i] << 5 * i;
	size_t place = hash * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS), number;
	while (LIKELY((number = packing->slots[place]) != FORMS_MAX) &&
	       UNLIKELY(!has_words(&forms->all[number], &words)))
		place = (place + 1) % sizeof packing->slots;
	bool is_new = number == FORMS_MAX;
	number = is_new ? packing->slots[place] = (uint8_t)forms->count : number;
	at->form = &forms->all[number];
	*at->out++ = (char)number;
	if (UNLIKELY(is_new))
		at->out = put_new_form(at->out, forms, (union words[]){words});
}

/* A point of a timing has a measured time and a pace, and no stretch. */
ALWAYS_INLINE void put_point(struct page_packing *packing, struct page_place *at, const uint64_t *point,
			     struct point_words *latest)
{
	uint64_t shape = IS_POINT | (point[CALL] ? HAS_CALL : 0), line = point[LINE] - latest->line;
	uint64_t call = point[CALL] ? point[CALL] - point[LINE] : 0;
	if (LIKELY(!point[MEASURED])) {
		put_form(packing, at,
			 (union words){{point[HEAD], shape, point[SINCE] - latest->time, point[ACTIVITY],
					point[OVERHEAD], line, call}});
		quick_put(&at->out, point[TIME] - latest->time);
	} else {
		put_form(
			packing, at,
			(union words){{point[HEAD], shape | IS_RETIMED, point[SINCE], point[ACTIVITY], 0, line, call}});
		quick_put_difference(&at->out, point[TIME], latest->time);
		quick_put_difference(&at->out, point[MEASURED], latest->measured);
		quick_put(&at->out, point[OVERHEAD] ^ at->form->pace);
		at->form->pace = point[OVERHEAD];
		latest->measured = point[MEASURED];
	}
	latest->time = point[TIME];
	latest->line = point[LINE];
}

ALWAYS_INLINE void put_edge(struct page_packing *packing, struct page_place *at, const struct record *record,
			    uint64_t time)
{
	const uint64_t *edge = ((const union words *)record)->at;
	bool has_begun = edge[BEGUN] && record->flags & (EDGE_DATA | EDGE_HANDSHAKE);
	uint64_t shape = (edge[GIVEN] ? HAS_GIVEN : 0) | (has_begun ? HAS_BEGUN : 0);
	put_form(
		packing, at,
		(union words){{edge[HEAD], shape, 0, has_begun ? 0 : edge[BEGUN], edge[4], edge[5], edge[6], edge[7]}});
	quick_put_difference(&at->out, edge[KEY], *at->form->key);
	*at->form->key = edge[KEY];
	if (shape & HAS_GIVEN)
		quick_put_difference(&at->out, edge[GIVEN], time);
	if (shape & HAS_BEGUN)
		quick_put_difference(&at->out, edge[BEGUN], time);
}

char *page_pack(char *bytes, const struct record *records, size_t *count)
{
	struct page_packing packing;
	struct page_place at = {.out = bytes};
	struct point_words latest = {0};
	size_t voids = 0;
	forms_begin(&packing.forms);
	memset(packing.slots, FORMS_MAX, sizeof packing.slots);
	for (const struct record *record = records, *end = records + *count; record < end; record++)
		if (record->type == RECORD_POINT)
			put_point(&packing, &at, ((const union words *)record)->at, &latest);
		else if (record->type != RECORD_VOID)
			put_edge(&packing, &at, record, latest.time);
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
							  const uint32_t *activities)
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
	return in;
}

/* The record has its form's words. */
ALWAYS_INLINE void get_point(const char **in, struct record_form *form, uint64_t *point, struct point_words *latest)
{
	const uint64_t *words = form->words.at;
	point[LINE] = latest->line += words[LINE];
	point[CALL] = words[CALL] + (words[SHAPE] & HAS_CALL ? latest->line : 0);
	if (LIKELY(!(words[SHAPE] & IS_RETIMED))) {
		point[SINCE] = words[SINCE] + latest->time;
		point[TIME] = latest->time += quick_get(in);
		return;
	}
	point[TIME] = latest->time = quick_get_difference(in, latest->time);
	point[MEASURED] = latest->measured = quick_get_difference(in, latest->measured);
	point[OVERHEAD] = form->pace ^= quick_get(in);
}

ALWAYS_INLINE void get_edge(const char **in, const struct record_form *form, uint64_t *edge, uint64_t time)
{
	edge[KEY] = *form->key = quick_get_difference(in, *form->key);
	if (form->words.at[SHAPE] & HAS_GIVEN)
		edge[GIVEN] = quick_get_difference(in, time);
	if (form->words.at[SHAPE] & HAS_BEGUN)
		edge[BEGUN] = quick_get_difference(in, time);
}

void page_unpack(struct record *records, const char *in, size_t count, const uint32_t *activities)
{
	struct page_forms forms;
	struct point_words latest = {0};
	forms_begin(&forms);
	for (union words *record = (union words *)records, *end = record + count; record < end; record++) {
		size_t number = quick_get_fixed(&in, 1);
		if (UNLIKELY(number == forms.count))
			in = get_new_form(in, &forms, activities);
		struct record_form *form = &forms.all[number];
		*record = form->words;
		if (form->words.at[SHAPE] & IS_POINT)
			get_point(&in, form, record->at, &latest);
		else
			get_edge(&in, form, record->at, latest.time);
	}
}
