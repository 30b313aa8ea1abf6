#include "fs/tree/log.h"

#include <stdlib.h>
#include <string.h>

void log_init(struct log *log)
{
	*log = (struct log){0};
	pthread_mutex_init(&log->lock, NULL);
}

void log_free(struct log *log)
{
	for (size_t i = 0; i < LOG_LINES; i++)
		free(log->lines[i]);
	pthread_mutex_destroy(&log->lock);
}

/* A path may hold line ends and terminal controls. */
static char *printable(const char *path)
{
	char *text = must_alloc(strndup(path, PATH_SHOWN_MAX));
	for (char *c = text; *c; c++)
		if ((unsigned char)*c < ' ' || *c == 0x7f)
			*c = '?';
	return text;
}

void log_fault(struct log *log, const char *path)
{
	struct buffer line = {0};
	char *shown = printable(path);
	buffer_print(&line, "%s: %s\n", shown, fault_text());
	free(shown);
	must_alloc(line.data);
	pthread_mutex_lock(&log->lock);
	if (log->count && strcmp(log->lines[(log->count - 1) % LOG_LINES], line.data) == 0)
		log->count--;
	free(log->lines[log->count % LOG_LINES]);
	log->lines[log->count++ % LOG_LINES] = line.data;
	pthread_mutex_unlock(&log->lock);
}

void log_begin(struct log *log, struct long_work *work, const char *path)
{
	pthread_mutex_lock(&log->lock);
	*work = (struct long_work){.path = path};
	meter_start(&work->meter);
	LIST_INSERT_HEAD(&log->works, work, all);
	pthread_mutex_unlock(&log->lock);
}

void log_end(struct log *log, struct long_work *work)
{
	progress_watch(NULL, NULL);
	pthread_mutex_lock(&log->lock);
	LIST_REMOVE(work, all);
	pthread_mutex_unlock(&log->lock);
}

static void write_work(const struct long_work *work, struct sink *sink)
{
	char progress[64];
	if (!meter_describe(&work->meter, progress, sizeof progress))
		return;
	char *shown = printable(work->path);
	sink_print(sink, "%s: being made: %s\n", shown, progress);
	free(shown);
}

void log_write(struct log *log, struct sink *sink)
{
	pthread_mutex_lock(&log->lock);
	for (size_t i = log->count - LESSER(log->count, LOG_LINES); i < log->count; i++)
		sink_text(sink, log->lines[i % LOG_LINES]);
	for (const struct long_work *work = LIST_FIRST(&log->works); work; work = LIST_NEXT(work, all))
		write_work(work, sink);
	pthread_mutex_unlock(&log->lock);
}
