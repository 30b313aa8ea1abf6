#include "monitor/record/launch/record.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "monitor/base/secrets.h"
#include "monitor/part/clock.h"
#include "monitor/part/environment.h"
#include "monitor/record/gather/gather.h"
#include "monitor/record/launch/environment.h"
#include "monitor/record/launch/job.h"
#include "monitor/record/launch/options.h"
#include "monitor/record/launch/pvm.h"
#include "monitor/record/launch/pvm_daemon.h"
#include "monitor/record/launch/serving.h"
#include "monitor/record/launch/standstill.h"
#include "monitor/record/launch/watch.h"

enum { STRAGGLER_SECONDS = 5 };

struct recording {
	const char *output;
	ino_t earlier_output;
	char **command;
	bool gathers; /* with one `record` for each rank, only the first does, and any that has a job of its own */
	struct folders folders;
	struct job job;
};

static int add_notes(const struct recording *recording, struct buffer *notes)
{
	char *path = path_in(recording->folders.local, RUN_NOTES);
	struct clock_reading now = clock_read();
	buffer_print(notes, "clock %" PRId64 " %" PRId64 " %" PRId64 "\n", now.ticks, now.nanoseconds, now.wall);
	FILE *file = fopen(path, "ae");
	bool written = file && fputs(must_alloc(notes->data), file) >= 0;
	int result = (file && fclose(file) != 0) || !written ? fault("cannot write %s: %m", path) : 0;
	free(path);
	buffer_free(notes);
	return result;
}

static void note_command(struct buffer *notes, char **command)
{
	struct buffer words = {0}, line = {0};
	while (*command)
		*BUFFER_PUSH(&words, const char *) = *command++;
	secrets_mask(BUFFER_ITEMS(&words, const char *), BUFFER_COUNT(&words, const char *));
	BUFFER_EACH (&words, const char *, word)
		print_for_shell(&line, *word);
	buffer_free(&words);
	buffer_print(notes, "fact command %s\n", word_token(word_of((char *)must_alloc(line.data) + 1)));
	buffer_free(&line);
}

/* Whoever reads the running job learns from this lock, which ends with the process, that `record` lives. */
static void lock_notes(const struct recording *recording)
{
	char *path = path_in(recording->folders.local, RUN_NOTES);
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (fd >= 0)
		flock(fd, LOCK_EX);
	free(path);
}

static int note_start(const struct recording *recording)
{
	struct buffer notes = {0};
	const char *max_size = getenv("AIMSFS_MAX_SIZE");
	buffer_print(&notes, "part %d %" PRIu64 "\n", PART_VERSION, clock_start());
	note_command(&notes, recording->command);
	char date[sizeof "2000-01-01T00:00:00Z"];
	strftime(date, sizeof date, "%FT%TZ", gmtime(&(time_t){time(NULL)}));
	buffer_print(&notes, "fact date %s\nfact recorder aimsfs " VERSION "\n", date);
	if (getenv("AIMSFS_SUMMARY"))
		buffer_print(&notes, "fact summary yes: only totals were kept, laid end to end\n");
	buffer_print(&notes, "options %d %d %s %d\n", !!getenv("AIMSFS_SUMMARY"), !!getenv("AIMSFS_NO_SOURCE"),
		     max_size ? max_size : "0", !!getenv("AIMSFS_FOLD"));
	return add_notes(recording, &notes);
}

static void note_end(const struct recording *recording)
{
	struct buffer notes = {0};
	int status = recording->job.status;
	if (WIFSIGNALED(status))
		buffer_print(&notes, "fact exit-status signal %d\n", WTERMSIG(status));
	else
		buffer_print(&notes, "fact exit-status %d\n", WEXITSTATUS(status));
	buffer_print(&notes, "end %" PRId64 "\n", clock_ticks());
	add_notes(recording, &notes);
}

static void clean_up(const struct recording *recording)
{
	daemon_stop();
	serving_stop();
	folder_remove(recording->folders.local);
	if (recording->gathers)
		folder_remove(recording->folders.drop);
}

static ino_t inode_of(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* Whatever can go wrong with the output should do so before the job has used its hours. */
static int prepare(struct recording *recording)
{
	if (getenv("AIMSFS_FOLDER"))
		return fault("this command is being recorded already, by another `aimsfs record`");
	if (recording->gathers) {
		struct writer *trial = writer_create(recording->output);
		if (!trial)
			return -1;
		writer_abandon(trial);
	}
	recording->earlier_output = inode_of(recording->output);
	if (folders_make(&recording->folders, recording->output, recording->gathers) < 0)
		return -1;
	lock_notes(recording);
	if (note_start(recording) == 0 &&
	    machine_begin(&recording->folders, *recording->command, recording->output) == 0 &&
	    environment_prepare(&recording->folders) == 0)
		return 0;
	clean_up(recording);
	return -1;
}

/* A launcher ends after its ranks, but the `record` of rank 0 may be done before those of other hosts. */
static void wait_for_other_ranks(struct recording *recording)
{
	int64_t deadline = clock_nanoseconds() + STRAGGLER_SECONDS * SECOND;
	while (launcher_rank() == 0 && !parts_are_all_here(recording->folders.drop) && clock_nanoseconds() < deadline &&
	       job_nap(&recording->job))
		;
}

static int write_trace(struct recording *recording)
{
	const struct folders *folders = &recording->folders;
	struct writer *writer = writer_create(recording->output);
	int gathered = writer ? parts_gather(folders->drop, writer) : -1;
	if (gathered == GATHERED_ALL || gathered == GATHERED_SOME)
		gathered = writer_finish(writer) < 0 ? -1 : gathered;
	else if (writer)
		writer_abandon(writer);
	if (gathered < 0)
		return fault_wrap("%s; the parts are kept for `aimsfs pack -o FILE %s`", fault_text(), folders->drop);
	if (gathered == GATHERED_SOME) {
		say("any parts on other hosts are in %s there; copy them to %s and run `aimsfs pack` on it",
		    folders->local, folders->drop);
		return 0;
	}
	if (gathered == GATHERED_NOTHING)
		say("no trace was written: %s made no MPI or PVM call that the monitor could see; aimsfs-record(1) "
		    "covers static programs and other hosts",
		    *recording->command);
	clean_up(recording);
	return gathered == GATHERED_UNWRITTEN ? fault_wrap("no trace was written: %s", fault_text()) : 0;
}

/* A task farm numbers its tasks as a launcher does its ranks. Only what has run can tell them apart: a program without
 * MPI is a job of its own unless another `record` is gathering, or has gathered, into the same output. */
static bool had_own_job(const struct recording *recording)
{
	const struct folders *folders = &recording->folders;
	enum company company = parts_company(folders->local);
	bool others_gather =
		access(folders->drop, F_OK) == 0 || inode_of(recording->output) != recording->earlier_output;
	return folders_own_drop(folders) || company == COMPANY_FIRST_RANK ||
	       (company == COMPANY_NO_RANK && !others_gather);
}

static int finish(struct recording *recording)
{
	machine_collect(&recording->job, &recording->folders);
	if (recording->job.signalled)
		daemon_stop();
	job_wait_for_writers(&recording->job, &recording->folders);
	standstill_stop();
	daemon_stop();
	watch_settle();
	recording->gathers = recording->gathers || had_own_job(recording);
	if (recording->gathers) {
		wait_for_other_ranks(recording);
		note_end(recording);
		if (folders_make_drop(&recording->folders, recording->output) < 0)
			return fault_wrap("%s; the parts are kept for `aimsfs pack -o FILE %s`", fault_text(),
					  recording->folders.local);
		return write_trace(recording);
	}
	if (folders_hand_over(&recording->folders) < 0)
		return -1;
	clean_up(recording);
	return 0;
}

int record_command(int argc, char **argv)
{
	static struct recording recording = {.output = "trace.aims"};
	recording.command = argv + options_read(argc, argv, &recording.output);
	recording.gathers = launcher_rank() <= 0;
	/* A limit on the size of files must cost an error, and the job gets the signal as we did. */
	sighandler_t at_limit = signal(SIGXFSZ, SIG_IGN);
	if (prepare(&recording) < 0) {
		say("%s", fault_text());
		return 1;
	}
	signal(SIGXFSZ, at_limit);
	watch_start(&recording.folders, &recording.job);
	if (recording.gathers)
		serving_start(&recording.folders);
	if (job_start(&recording.job, recording.command) < 0) {
		say("%s", fault_text());
		clean_up(&recording);
		return job_end_alike(&recording.job);
	}
	if (recording.gathers)
		standstill_watch(&recording.folders, recording.output);
	job_wait(&recording.job);
	bool failed = finish(&recording) < 0;
	if (failed)
		say("%s", fault_text());
	int status = job_end_alike(&recording.job);
	return status ? status : failed;
}
