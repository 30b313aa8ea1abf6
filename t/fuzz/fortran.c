/* Fortran, with every kind of construct selected. The length chooses the form, and whether OpenMP is on. */
#include "t/fuzz/fuzz.h"
#include "xinstrument/common/job.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	char *words[] = {"gfortran", length & 2 ? "input.f90" : "input.f", "-fopenmp"};
	struct command command = command_read(words, 2 + length % 2);
	struct construct_selection selection = selection_new();
	selection.kinds = ALL_KINDS;
	struct source_job job = job_new(&command, &BUFFER_ITEMS(&command.arguments, struct argument)[1], &selection);
	struct buffer text = {0};
	buffer_add(&text, bytes, length);
	buffer_print(&text, "%s", "");
	fortran_instrument_text(&job, &text);
	buffer_free(&text);
	job_free(&job);
	selection_free(&selection);
	command_free(&command);
	return 0;
}
