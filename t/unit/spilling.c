/* What keeps memory from growing with a run: identifiers, patterns, overflow, and paged arrays and maps. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "monitor/base/paged_map.h"
#include "monitor/trace/event/attrs.h"
#include "monitor/trace/event/line.h"
#include "t/unit/random.h"
#include "t/unit/unit.h"

/* Mostly digits, in runs of any length. */
static size_t random_text(uint64_t *seed, char *text, const char *others)
{
	size_t length = 1 + random_below(seed, 44), rarity = 2 + random_below(seed, 20);
	for (size_t i = 0; i < length; i++)
		text[i] = (char)(random_below(seed, rarity) ? "0001234567899"[random_below(seed, 13)]
							    : others[random_below(seed, strlen(others))]);
	text[length] = 0;
	return length;
}

START_TEST(an_identifier_is_its_text_and_no_other)
{
	uint64_t seed = 1;
	for (int i = 0; i < 200000; i++) {
		char text[64], token[256];
		size_t length = random_text(&seed, text, "c:. \\#-\001");
		token[token_escape(token, text, length, "")] = 0;
		const struct ident *ident = ident_of(text);
		if (strcmp(IDENT_TEXT(ident), text) != 0 || strcmp(IDENT_TOKEN(ident), token) != 0 ||
		    ident_of_token(token, strlen(token)) != ident)
			ck_abort_msg("%s came back as %s", token, IDENT_TOKEN(ident));
	}
}
END_TEST

START_TEST(numbered_identifiers_take_no_word)
{
	static const char *const texts[] = {"c123456", "w70000:halo", "c4000:step3999", "run7/out.0001234.h5"};
	for (size_t i = 0; i < COUNT(texts); i++) {
		ck_assert_str_eq(IDENT_TEXT(ident_of(texts[i])), texts[i]);
		ck_assert_ptr_null(word_find(texts[i], strlen(texts[i])));
	}
}
END_TEST

/* There are enough for the later ones to overflow. */
START_TEST(attributes_come_back_as_they_were_written)
{
	uint64_t seed = 1;
	struct event event = event_blank(KIND_MARK, 0, 0);
	for (int i = 0; i < 50000; i++) {
		char values[2][64], field[256], back[LINE_NUMBERS_ROOM];
		random_text(&seed, values[0], ".e-x");
		random_text(&seed, values[1], ".e-x");
		int length = sprintf(field, "a=x%s,n=%d,b=%sy", values[0], -i, values[1]);
		bool parsed = attrs_parse(&event, field, (size_t)length);
		attrs_set_number(&event, "cut", 1);
		*line_put_attrs(back, &event) = 0;
		strcpy(field + length, ",cut=1");
		if (!parsed || strcmp(back, field) != 0 || attrs_number(&event, "n", 1) != -i ||
		    strcmp(IDENT_TEXT(attrs_ident(&event, "a")) + 1, values[0]) != 0)
			ck_abort_msg("%s came back as %s", field, back);
	}
	ck_assert(overflows(event.attrs));
}
END_TEST

struct item {
	uint64_t key[2];
	uint64_t visits;
};

static int by_key(const void *a, const void *b)
{
	return ORDER(((const struct item *)a)->key[0], ((const struct item *)b)->key[0]);
}

START_TEST(a_paged_map_agrees_with_an_array)
{
	enum { KEYS = 30000 };
	static uint64_t visits[KEYS], arrivals[KEYS];
	struct paged_map map = PAGED_MAP_OF(struct item, 0);
	uint64_t seed = 1, count = 0;
	for (int i = 0; i < 2 * KEYS; i++) {
		uint64_t n = random_below(&seed, KEYS), key[2] = {n, n % 3};
		if (!paged_map_find(&map, key) != !visits[n])
			ck_abort_msg("key %" PRIu64 " is lost or invented", n);
		((struct item *)paged_map_get(&map, key))->visits++;
		if (!visits[n]++)
			arrivals[count++] = n;
		uint64_t place = random_below(&seed, count);
		if (i % 16 == 0 && ((struct item *)paged_map_at(&map, place))->key[0] != arrivals[place])
			ck_abort_msg("place %" PRIu64 " has another item", place);
	}
	ck_assert_uint_eq(map.count, count);
	struct paged sorted = paged_map_sorted(&map, by_key);
	for (uint64_t n = 0, place = 0; n < KEYS; n++) {
		const struct item *item = visits[n] ? paged_read(&sorted, place++) : NULL;
		if (item && (item->key[0] != n || item->visits != visits[n]))
			ck_abort_msg("key %" PRIu64 " is out of order, or has lost visits", n);
	}
	ck_assert_int_eq(paged_status(&sorted), 0);
	paged_free(&sorted);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, numbered_identifiers_take_no_word);
	tcase_add_test(tests, an_identifier_is_its_text_and_no_other);
	tcase_add_test(tests, attributes_come_back_as_they_were_written);
	tcase_add_test(tests, a_paged_map_agrees_with_an_array);
}
