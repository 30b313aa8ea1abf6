#include "monitor/trace/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/trace/buffer.h"

int output_open(struct output *output, const char *path)
{
	struct stat status;
	if (!*path)
		return fault("cannot write a file with an empty name");
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return fault("cannot write %s: it is %s", path,
			     S_ISDIR(status.st_mode) ? "a folder" : "no ordinary file");
	unsigned salt = 0;
	if (getrandom(&salt, sizeof salt, 0) < 0)
		salt = (unsigned)getpid();
	struct buffer draft = {0};
	buffer_print(&draft, "%s.%08x.new", path, salt);
	int fd = open(need(draft.data), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0) {
		fault("cannot write %s: %m", path);
		buffer_free(&draft);
		return -1;
	}
	*output = (struct output){.fd = fd, .path = need(strdup(path)), .draft = draft.data};
	return 0;
}

/* An empty file, such as one from mktemp, holds nothing to keep. */
static int move_aside(const char *path)
{
	struct stat status;
	if (stat(path, &status) < 0 || status.st_size == 0)
		return 0;
	size_t length = strlen(path), suffix = strlen(".aims");
	size_t stem = length > suffix && strcmp(path + length - suffix, ".aims") == 0 ? length - suffix : length;
	struct buffer aside = {0};
	int claim = -1;
	for (unsigned n = 1; claim < 0 && (n == 1 || errno == EEXIST); n++) {
		aside.length = 0;
		buffer_print(&aside, "%.*s.%u%s", (int)stem, path, n, path + stem);
		claim = open(need(aside.data), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	}
	int result = claim < 0 || close(claim) < 0 ? -1 : rename(path, aside.data);
	if (result == 0)
		say("the earlier %s is now %s", path, aside.data);
	buffer_free(&aside);
	return result;
}

int output_keep(struct output *output)
{
	int result = 0;
	if (close(output->fd) < 0) {
		result = fault("cannot write %s: %m", output->path);
		unlink(output->draft);
	} else if (move_aside(output->path) < 0 || rename(output->draft, output->path) < 0) {
		result = fault("cannot replace %s: %m; the new trace is %s", output->path, output->draft);
	}
	free(output->path);
	free(output->draft);
	return result;
}

void output_drop(struct output *output)
{
	close(output->fd);
	unlink(output->draft);
	free(output->path);
	free(output->draft);
}
