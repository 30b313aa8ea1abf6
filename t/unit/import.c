#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "convert/formats/formats.h"
#include "convert/otf2/import.h"
#include "filters/text/lines.h"
#include "t/unit/unit.h"

#if HAVE_OTF2
static int import(struct writer *writer, void *folder)
{
	return otf2_import(word_format("%s/traces.otf2", (char *)folder)->text, writer);
}

static void note_percent(void *text, uint64_t done, uint64_t total)
{
	buffer_print(text, "%d ", (int)(100 * done / total));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
	(void)status, (void)type, (void)where;
	return remove(path);
}

/* The meter, which t/2000-commands.sh tries on a terminal, shows what is told here. */
START_TEST(an_import_tells_its_progress)
{
	struct buffer folder = {0}, told = {0};
	buffer_print(&folder, "%s/aimsfs-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	ck_assert(mkdtemp(folder.data));
	struct trace *trace = lines_trace("0 0 0 0 mark a\n0 0 1 0 mark b\n0 0 2 0 mark c\n0 0 3 0 mark d\n");
	ck_assert_int_eq(otf2_save(trace, folder.data), 0);
	trace_close(trace);
	progress_watch(note_percent, &told);
	trace_close(trace_derive("imported", import, folder.data));
	nftw(folder.data, remove_entry, 2, FTW_DEPTH);
	ck_assert_pstr_eq(told.data, "0 25 50 75 ");
	buffer_free(&told);
	buffer_free(&folder);
}
END_TEST
#endif

void add_tests(TCase *tests)
{
#if HAVE_OTF2
	tcase_add_test(tests, an_import_tells_its_progress);
#else
	(void)tests;
#endif
}
