#include "monitor/record/live/recording.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/base/privacy.h"
#include "monitor/record/live/crossings.h"
#include "monitor/record/live/present.h"

struct live_recording {
	char *name;	     /* as it was given */
	char *output, *drop; /* absolute */
	struct stat earlier; /* what had the output's name when the run was found; zeroed if nothing */
	struct census census;
	struct run run; /* loaded anew for each snapshot */
	struct sites *sites;
	struct call_paths paths;
	struct buffer troubles; /* of const struct word *: those that are met only once, as with a binary */
	struct lineage lineage;
	struct crossings crossings;
	bool is_over;
};

static int64_t time_modified(const struct stat *status)
{
	return status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec;
}

/* OUTPUT.parts, or OUTPUT.N.parts if a dead run has left that. */
static bool names_drop(const char *name, const char *output)
{
	if (!starts_with(name, output) || name[strlen(output)] != '.')
		return false;
	const char *rest = name + strlen(output);
	size_t digits = strspn(rest + 1, "0123456789");
	return strcmp(rest + (digits ? digits + 1 : 0), ".parts") == 0;
}

/* The one that was made last, unless the output is newer still. */
static char *latest_drop(const char *output, int64_t written)
{
	const char *name = basename(output);
	char *parent = must_alloc(strndup(output, (size_t)(name - output))), *latest = NULL;
	DIR *listing = opendir(parent);
	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		struct stat link;
		if (!names_drop(entry->d_name, name) ||
		    fstatat(dirfd(listing), word_format("%s/" LOCAL_LINK, entry->d_name)->text, &link,
			    AT_SYMLINK_NOFOLLOW) < 0 ||
		    time_modified(&link) < written)
			continue;
		written = time_modified(&link);
		free(latest);
		latest = must_alloc(strdup(word_format("%s%s", parent, entry->d_name)->text));
	}
	if (listing)
		closedir(listing);
	free(parent);
	return latest;
}

static bool is_written(void *context)
{
	const struct live_recording *recording = context;
	struct stat now;
	return stat(recording->output, &now) == 0 && now.st_size &&
	       (now.st_ino != recording->earlier.st_ino || time_modified(&now) != time_modified(&recording->earlier));
}

/* A run that has died does not hide the trace of an earlier one. */
static bool replaces_earlier(struct live_recording *recording)
{
	struct census *census = &recording->census;
	bool runs = census_take(census, recording->drop, is_written, recording) == 0 &&
		    (census->has_recorder || census->has_living);
	if (runs)
		say("%s is being recorded anew, and this is the running job", recording->name);
	return runs;
}

/* Of several jobs that were given one name, each can be read by its own folder of parts. */
static bool take_as_drop(struct live_recording *recording)
{
	if (!ends_with(recording->output, ".parts") || !S_ISDIR(recording->earlier.st_mode))
		return false;
	recording->drop = must_alloc(strdup(recording->output));
	*strrchr(recording->output, '.') = 0;
	if (stat(recording->output, &recording->earlier) < 0)
		recording->earlier = (struct stat){0};
	privacy_note_path(recording->drop);
	return true;
}

struct live_recording *recording_find(const char *output)
{
	struct live_recording *recording = allocate(1, sizeof *recording);
	recording->census = census_new();
	recording->sites = sites_open(&recording->run);
	recording->paths = call_paths_open(recording->sites);
	recording->lineage = lineage_new();
	recording->crossings = crossings_new();
	recording->name = must_alloc(strdup(output));
	recording->output = path_absolute(output);
	if (stat(output, &recording->earlier) < 0)
		recording->earlier = (struct stat){0};
	if (take_as_drop(recording))
		return recording;
	if (!recording->earlier.st_mode || S_ISREG(recording->earlier.st_mode))
		recording->drop = latest_drop(recording->output, time_modified(&recording->earlier));
	if (!recording->drop || (recording->earlier.st_size && !replaces_earlier(recording))) {
		recording_close(recording);
		return NULL;
	}
	privacy_note_path(recording->drop);
	return recording;
}

static struct trace *open_finished(struct live_recording *recording)
{
	int fd = open(recording->output, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0) {
		trace_open_fault(recording->output);
		return NULL;
	}
	struct trace *trace = trace_open_fd(fd, recording->name);
	recording->is_over = trace;
	return trace;
}

static struct trace *write_consistently(struct live_recording *recording, struct gathering *gathering)
{
	struct lineage *lineage = &recording->lineage;
	struct trace *trace = lineage_snapshot(lineage, gathering, recording->name);
	int mended = trace && recording->census.has_living
			     ? crossings_mend(&recording->crossings, trace, gathering->run, lineage->horizon)
			     : 0;
	if (!mended)
		return trace;
	trace_close(trace);
	return mended < 0 ? NULL : lineage_snapshot(lineage, gathering, recording->name);
}

/* Gives lineage_settle's result. */
static int gather_once(struct live_recording *recording, struct trace **trace)
{
	struct run *run = &recording->run;
	struct gathering gathering = {.run = run, .sites = recording->sites, .paths = &recording->paths};
	int result = present_load(run, recording->drop, &recording->census, &recording->lineage);
	size_t passing = BUFFER_COUNT(&run->troubles, const struct word *);
	BUFFER_EACH (&recording->troubles, const struct word *, trouble)
		words_add_once(&run->troubles, *trouble);
	result = result ?: lineage_settle(&recording->lineage, &gathering);
	*trace = result ? NULL : write_consistently(recording, &gathering);
	while (passing < BUFFER_COUNT(&run->troubles, const struct word *))
		words_add_once(&recording->troubles, BUFFER_ITEMS(&run->troubles, const struct word *)[passing++]);
	run_free(run);
	return result;
}

static int tell_of_no_trace(struct writer *writer, void *drop)
{
	writer_fact(writer, "state", "ended");
	writer_fact(writer, "complete", "no");
	writer_fact(writer, "warnings", "%s is gone, and no trace was written", (const char *)drop);
	return 0;
}

/* Seen from another host, a job that is silent may only be suspended. */
static struct trace *gather_so_far(struct live_recording *recording)
{
	struct census *census = &recording->census;
	struct trace *trace;
	if (census_take(census, recording->drop, is_written, recording) < 0)
		return NULL;
	if (access(recording->drop, F_OK) < 0 && errno == ENOENT) {
		recording->is_over = true;
		return trace_derive(recording->name, tell_of_no_trace, recording->drop);
	}
	if (gather_once(recording, &trace) > 0)
		gather_once(recording, &trace);
	recording->is_over =
		trace && !census->has_recorder && !census->has_living && census->at_home && !census->unseen.count;
	if (recording->is_over && !is_written(recording))
		say("the run of %s is dead, and these are its parts; `aimsfs pack -o %s %s` gathers them",
		    recording->name, recording->name, recording->drop);
	return trace;
}

/* `record` deletes the parts only after it has named the trace. So if there is still none, they were whole. */
struct trace *recording_snapshot(struct live_recording *recording)
{
	struct trace *trace = is_written(recording) ? NULL : gather_so_far(recording);
	if (!is_written(recording))
		return trace;
	trace_close(trace);
	return open_finished(recording);
}

bool recording_is_over(const struct live_recording *recording)
{
	return recording->is_over;
}

void recording_close(struct live_recording *recording)
{
	if (!recording)
		return;
	crossings_free(&recording->crossings);
	lineage_reset(&recording->lineage);
	buffer_free(&recording->troubles);
	call_paths_close(&recording->paths);
	sites_close(recording->sites);
	census_free(&recording->census);
	free(recording->name);
	free(recording->output);
	free(recording->drop);
	free(recording);
}
