/* Runs one suite, and speaks TAP. */
#include <stdlib.h>

#include "t/unit/unit.h"

int main(void)
{
	Suite *suite = suite_create("unit");
	TCase *tests = tcase_create("all");
	tcase_set_timeout(tests, 240);
	add_tests(tests);
	suite_add_tcase(suite, tests);
	SRunner *runner = srunner_create(suite);
	srunner_set_tap(runner, "-");
	srunner_run_all(runner, CK_SILENT);
	int failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
