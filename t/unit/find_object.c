/* The monitor's own search for a library's unwinding tables, which only glibc 2.34 needs, against that of a later one.
 */
#include "monitor/guest/stacks/find_object.c" /* NOLINT(bugprone-suspicious-include): to hide glibc's from it */

#include "t/unit/unit.h"

#if __GLIBC_PREREQ(2, 35)
START_TEST(it_finds_the_tables_that_glibc_finds)
{
	void *code[] = {add_tests, dlsym(RTLD_DEFAULT, "getppid"), _dl_find_object};
	struct dl_find_object ours, theirs;
	own_of_libc = NULL;
	for (size_t i = 0; i < sizeof code / sizeof *code; i++) {
		ck_assert_int_eq(_dl_find_object(code[i], &theirs), 0);
		ck_assert_int_eq(find_object(code[i], &ours), 0);
		ck_assert_ptr_nonnull(ours.dlfo_eh_frame);
		ck_assert_ptr_eq(ours.dlfo_eh_frame, theirs.dlfo_eh_frame);
	}
	ck_assert_int_eq(find_object(&ours, &ours), -1);
}
END_TEST
#endif

void add_tests(TCase *tests)
{
#if __GLIBC_PREREQ(2, 35)
	tcase_add_test(tests, it_finds_the_tables_that_glibc_finds);
#else
	(void)tests;
#endif
}
