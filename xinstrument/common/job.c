#include "xinstrument/common/job.h"

#include <string.h>

#include "xinstrument/common/system.h"

struct source_job job_new(const struct command *command, const struct argument *source,
			  const struct construct_selection *selection)
{
	return (struct source_job){
		.command = command, .source = source, .selection = selection, .outline = outline_new()};
}

void job_free(struct source_job *job)
{
	outline_free(&job->outline);
	buffer_free(&job->text);
	BUFFER_EACH (&job->headers, struct header_copy, header)
		buffer_free(&header->text);
	buffer_free(&job->headers);
	buffer_free(&job->notes);
	buffer_free(&job->warnings);
}

#if !HAVE_LIBCLANG
int c_instrument(struct source_job *job)
{
	return fault("%s: this xinstrument cannot parse C or C++; build it with libclang-dev installed",
		     job->source->text);
}
#endif

int job_instrument(struct source_job *job)
{
	int result;
	if (job->source->language == LANGUAGE_C || job->source->language == LANGUAGE_CXX)
		result = c_instrument(job);
	else if (job->source->language == LANGUAGE_FORTRAN)
		result = fortran_instrument(job);
	else
		result = fault("%s: preprocessed C, CUDA and named pipes are not parsed", job->source->text);
	return job->text.failed ? fault("%s: out of memory", job->source->text) : result;
}

bool has_probes(const struct argument *source)
{
	struct buffer text = {0};
	bool found = source->language != LANGUAGE_OTHER && !read_whole(source->path, &text) &&
		     (starts_with(text.data, C_PREAMBLE) || strstr(text.data, "CALL AIMS_ROUTINE(") ||
		      strstr(text.data, "CALL AIMS_OPEN("));
	buffer_free(&text);
	return found;
}

void job_explain(const struct source_job *job)
{
	say_lines(&job->notes);
	outline_explain(&job->outline);
	selection_explain(job->selection, job->source->name);
}

void add_quoted(struct buffer *text, const char *path)
{
	buffer_print(text, "\"");
	for (const char *c = path; *c; c++)
		if (*c == '\n')
			buffer_print(text, "\\n");
		else
			buffer_print(text, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
	buffer_print(text, "\"");
}
