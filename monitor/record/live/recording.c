#include "monitor/record/live/recording.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/base/privacy.h"
#include "monitor/record/gather/node.h"
#include "monitor/record/gather/stacks.h"
#include "monitor/record/live/present.h"

struct live_recording {
	char *name;	     /* as it was given */
	char *output, *drop; /* absolute */
	struct stat earlier; /* what had the output's name when the run was found; zeroed if nothing */
	struct census census;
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

static struct trace *gather_so_far(struct live_recording *recording)
{
	struct census *census = &recording->census;
	struct run run;
	struct trace *trace = NULL;
	if (census_take(census, recording->drop, is_written, recording) < 0)
		return NULL;
	if (present_load(&run, recording->drop, census) == 0) {
		struct sites *sites = sites_open(&run);
		struct call_paths paths = call_paths_open(sites);
		stacks_survey(&run, &paths);
		trace = trace_derive(recording->name, gathering_write,
				     &(struct gathering){.run = &run, .sites = sites, .paths = &paths});
		call_paths_close(&paths);
		sites_close(sites);
	}
	recording->is_over = trace && !run.is_running && census->at_home && !census->unseen.length;
	run_free(&run);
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
	census_free(&recording->census);
	free(recording->name);
	free(recording->output);
	free(recording->drop);
	free(recording);
}
