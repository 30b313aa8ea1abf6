#include <stdlib.h>
#include <string.h>

#include "monitor/base/install.h"
#include "xinstrument/common/system.h"
#include "xinstrument/fortran/deck.h"

enum { STANDARD_WIDTH = 72, EXTENDED_WIDTH = 132 };

static int width_of(const struct command *command)
{
	const struct argument *flag = command_flag(command, "-@(ffixed-line-length[-=]*|132|extend[-_]source|Mextend)");
	if (!flag)
		return STANDARD_WIDTH;
	if (!starts_with(flag->text, "-ffixed"))
		return EXTENDED_WIDTH;
	long width = strtol(flag->text + strlen("-ffixed-line-length-"), NULL, 10);
	return width > BODY_COLUMN && width < CARD_END ? (int)width : 0;
}

static bool has_openmp(const struct command *command)
{
	const struct argument *flag = command_flag(command, "-?([fq])?(no-)openmp");
	return (flag && !strstr(flag->text, "no-")) || command_flag(command, "-[fq]openmp-simd");
}

static void deck_free(struct deck *deck)
{
	BUFFER_EACH (&deck->files, struct buffer, file)
		buffer_free(file);
	BUFFER_EACH (&deck->statements, struct statement, statement) {
		free(statement->text);
		free(statement->places);
		landing_free(&statement->landing);
	}
	BUFFER_EACH (&deck->units, struct program_unit, unit)
		map_free(&unit->entities);
	map_free(&deck->routines);
	struct buffer *buffers[] = {&deck->files,      &deck->folders, &deck->cards,
				    &deck->statements, &deck->units,   &deck->insertions};
	for (size_t i = 0; i < COUNT(buffers); i++)
		buffer_free(buffers[i]);
}

int fortran_instrument_text(struct source_job *job, const struct buffer *text)
{
	const struct command *command = job->command;
	struct deck deck = {.job = job,
			    .width = job->source->free_form ? 0 : width_of(command),
			    .free_form = job->source->free_form,
			    .openmp = has_openmp(command),
			    .shuns_common = command_flag(command, "-@(std=f20@(08ts|18|2?)|fwhole-program)"),
			    .routines = SET_OF(const struct word *),
			    .debug_lines = command_flag(command, "-fd-lines-as-code"),
			    .backslashes = command_flag(command, "-fbackslash")};
	int result = cards_read(&deck, text) || statements_read(&deck) || units_read(&deck) ? -1 : 0;
	job->outline.ignores_case = true;
	selection_apply(job->selection, &job->outline);
	BUFFER_EACH (&deck.units, struct program_unit, unit)
		if (!result && unit->routine)
			result = probes_place_in_unit(&deck, unit);
	deck_write(&deck);
	deck_free(&deck);
	return result;
}

static int preprocess_with(struct source_job *job, const char *folder, struct buffer *text)
{
	struct buffer words = {0}, errors = {0};
	COMMAND_EACH (job->command, argument)
		if (argument->role & ROLES_OF_PARSING && strcmp(argument->text, "-P") != 0) /* it hides the lines */
			argument_words(argument, &words);
	WORDS_ADD(&words, "-I", installed("include"), "-E");
	if (folder)
		WORDS_ADD(&words, "-I", folder);
	if (job->source->dialect)
		WORDS_ADD(&words, "-x", job->source->dialect);
	words_add(&words, job->source->text);
	int status = run(&words, text, &errors);
	const struct word *cause = word_of(fault_text());
	char *rest = errors.data;
	for (char *line; (line = strsep(&rest, "\n")) && rest;) {
		if (strcasestr(line, "error: "))
			cause = word_of(line);
		if (!starts_with(line, "f951: ")) /* what it says of its options, it will say again */
			buffer_print(&job->warnings, "%s\n", line);
	}
	buffer_free(&errors);
	return status ? fault("%s: cannot preprocess it: %s", job->source->text, word_text(cause)) : 0;
}

/* Few sources need the compiler's own folder, so only they pay for asking where it is. */
static int preprocess(struct source_job *job, struct buffer *text)
{
	if (!preprocess_with(job, NULL, text))
		return 0;
	buffer_free(text);
	buffer_free(&job->warnings);
	return preprocess_with(job, intrinsic_folder(job->command), text);
}

int fortran_instrument(struct source_job *job)
{
	struct buffer text = {0};
	int result = job->source->preprocessed ? preprocess(job, &text) : read_whole(job->source->path, &text);
	if (!result)
		result = fortran_instrument_text(job, &text);
	buffer_free(&text);
	return result;
}
