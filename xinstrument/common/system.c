#include "xinstrument/common/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "monitor/base/privacy.h"
#include "monitor/base/temporary.h"
#include "monitor/base/word.h"

enum { READ_BYTES = 65536, FILE_BYTES_MAX = 256 << 20, SIGNALLED = 128 };

static const char *scratch;
static struct buffer temporaries; /* of struct temporary */
static bool input_is_kept;
static volatile sig_atomic_t child, deadly_signal;

static int read_rest(int file, struct buffer *text)
{
	for (;;) {
		char *room = must_alloc(buffer_room(text, READ_BYTES));
		ssize_t length = read(file, room, READ_BYTES);
		room[GREATER(length, 0)] = 0;
		if (length <= 0)
			return (int)length;
		text->length += length;
		if (text->length > FILE_BYTES_MAX) {
			errno = EFBIG;
			return -1;
		}
	}
}

int read_whole(const char *path, struct buffer *text)
{
	int file = open(path, O_RDONLY | O_CLOEXEC);
	int result = file < 0 || read_rest(file, text) ? fault("%s: %s", path, strerror(errno)) : 0;
	if (file >= 0) {
		privacy_note(file);
		close(file);
	}
	return result;
}

int keep_stream(int descriptor)
{
	struct buffer text = {0};
	privacy_note(descriptor);
	int copy = memfd_create("source", MFD_CLOEXEC);
	bool kept = copy >= 0 && !read_rest(descriptor, &text) &&
		    write(copy, text.data, text.length) == (ssize_t)text.length && dup2(copy, descriptor) >= 0;
	input_is_kept |= descriptor == STDIN_FILENO;
	if (copy >= 0)
		close(copy);
	buffer_free(&text);
	return kept ? 0 : -1;
}

int write_whole(const char *path, const struct buffer *text)
{
	FILE *file = fopen(path, "we");
	if (!file)
		return fault("%s: %s", path, strerror(errno));
	bool written = !text->length || fwrite(text->data, text->length, 1, file) == 1;
	return fclose(file) || !written ? fault("%s: %s", path, strerror(errno)) : 0;
}

const char *folder_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? word_intern(path, slash + 1 - path)->text : "";
}

const char *real_path(const char *path)
{
	char *whole = realpath(path, NULL);
	const char *result = word_text(word_of(whole ?: path));
	free(whole);
	return result;
}

static void scratch_remove(void)
{
	BUFFER_EACH (&temporaries, struct temporary, temporary)
		temporary_remove(temporary);
}

static void die_if_signalled(void)
{
	if (!deadly_signal)
		return;
	scratch_remove();
	signal(deadly_signal, SIG_DFL);
	raise(deadly_signal);
}

/* The compiler must end before its input goes, so the signal takes effect in run(). */
static void pass_signal_on(int number)
{
	deadly_signal = number;
	if (child)
		kill(child, number);
}

static struct temporary *temporary_new(void)
{
	if (!temporaries.length)
		atexit(scratch_remove);
	return BUFFER_PUSH(&temporaries, struct temporary);
}

const char *scratch_name(const char *prefix)
{
	struct temporary *file = temporary_new();
	temporary_name(file, prefix);
	return word_of(file->path)->text;
}

static int scratch_start(void)
{
	const char *parent = getenv("TMPDIR");
	parent = parent && *parent == '/' ? parent : "/tmp";
	struct temporary *folder = temporary_new();
	if (temporary_folder(folder, word_format("%s/xinstrument-", parent)->text))
		return fault("cannot make a folder in %s: %s", parent, strerror(errno));
	scratch = word_of(folder->path)->text;
	static const int deadly[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE};
	for (size_t i = 0; i < COUNT(deadly); i++)
		if (signal(deadly[i], pass_signal_on) == SIG_IGN)
			signal(deadly[i], SIG_IGN);
	return 0;
}

static const char *folder_made(const char *path)
{
	if (!mkdir(path, 0700))
		return path;
	fault("%s: %s", path, strerror(errno));
	return NULL;
}

const char *scratch_folder(void)
{
	static int made;
	return !scratch && scratch_start() ? NULL : folder_made(word_format("%s/%d/", scratch, made++)->text);
}

const char *scratch_folder_like(const char *folder)
{
	char *whole = realpath(*folder ? folder : ".", NULL);
	const char *path = scratch_folder();
	for (const char *slash = whole; path && slash; slash = strchr(slash + 1, '/'))
		path = folder_made(word_format("%s-/", path)->text);
	free(whole);
	return path;
}

void say_lines(const struct buffer *text)
{
	for (const char *line = text->data; line && *line; line = strchr(line, '\n') + 1)
		say("%.*s", (int)strcspn(line, "\n"), line);
}

void words_add(struct buffer *words, const char *word)
{
	*BUFFER_PUSH(words, const char *) = word;
}

/* Returns the descriptor that will hold what the child writes on `stream`, or -1. */
static int capture_start(posix_spawn_file_actions_t *actions, int stream, const struct buffer *text)
{
	int file = text ? memfd_create("output", MFD_CLOEXEC) : -1;
	if (file >= 0)
		posix_spawn_file_actions_adddup2(actions, file, stream);
	return file;
}

static void capture_end(int file, struct buffer *text)
{
	if (file < 0)
		return;
	lseek(file, 0, SEEK_SET);
	read_rest(file, text);
	close(file);
}

static int spawn_and_wait(char *const *words, const posix_spawn_file_actions_t *actions)
{
	pid_t started;
	int status, error = posix_spawnp(&started, words[0], actions, NULL, words, environ);
	if (!error) {
		child = started;
		error = waitpid(started, &status, 0) < 0 ? errno : 0;
		child = 0;
	}
	if (error) {
		fault("cannot run %s: %s", words[0], strerror(error));
		return NOT_RUN;
	}
	status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
	if (status)
		fault("%s ended with status %d", words[0], status);
	return status;
}

int run(struct buffer *words, struct buffer *output, struct buffer *errors)
{
	die_if_signalled();
	if (input_is_kept)
		lseek(STDIN_FILENO, 0, SEEK_SET);
	words_add(words, NULL);
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	int output_file = capture_start(&actions, STDOUT_FILENO, output);
	int error_file = capture_start(&actions, STDERR_FILENO, errors);
	int status = spawn_and_wait(BUFFER_ITEMS(words, char *), &actions);
	posix_spawn_file_actions_destroy(&actions);
	capture_end(output_file, output);
	capture_end(error_file, errors);
	buffer_free(words);
	die_if_signalled();
	return status;
}
