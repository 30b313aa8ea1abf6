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

static void deck_free(struct deck *deck)
{
	BUFFER_EACH (&deck->files, struct buffer, file)
		buffer_free(file);
	BUFFER_EACH (&deck->statements, struct statement, statement) {
		free(statement->text);
		free(statement->places);
		landing_free(&statement->landing);
	}
	struct buffer *buffers[] = {&deck->files,      &deck->folders, &deck->cards,
				    &deck->statements, &deck->units,   &deck->insertions};
	for (size_t i = 0; i < COUNT(buffers); i++)
		buffer_free(buffers[i]);
}

int fortran_instrument_text(struct source_job *job, const struct buffer *text)
{
	const struct command *command = job->command;
	struct deck deck = {.job = job,
			    .width = width_of(command),
			    .openmp = command_flag(command, "-?([fq])openmp?(-simd)"),
			    .debug_lines = command_flag(command, "-fd-lines-as-code"),
			    .backslashes = command_flag(command, "-fbackslash")};
	int result = cards_read(&deck, text) || statements_read(&deck) || units_read(&deck) ? -1 : 0;
	job->outline.ignores_case = true;
	selection_apply(job->selection, &job->outline);
	BUFFER_EACH (&deck.units, struct program_unit, unit)
		if (!result)
			result = probes_place_in_unit(&deck, unit);
	deck_write(&deck);
	deck_free(&deck);
	return result;
}

static int preprocess(const struct source_job *job, struct buffer *text)
{
	struct buffer words = {0}, errors = {0};
	command_words(job->command, ROLES_OF_PARSING, &words);
	WORDS_ADD(&words, "-I", installed("include"), "-E");
	if (job->source->dialect)
		WORDS_ADD(&words, "-x", job->source->dialect);
	words_add(&words, job->source->text);
	int status = run(&words, text, &errors);
	if (!status && errors.length && job->for_compiler)
		fputs(errors.data, stderr);
	buffer_free(&errors);
	return status ? fault_wrap("%s: cannot preprocess it: %s", job->source->text, fault_text()) : 0;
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
