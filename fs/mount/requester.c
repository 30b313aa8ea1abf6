#include "fs/mount/requester.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "filters/text/ticker.h"
#include "monitor/base/word.h"

/* Of /proc/PID/stat, as proc(5) counts them. */
enum {
	FIELD_STATE = 3,
	FIELD_GROUP = 5,
	FIELD_TERMINAL = 7,
	FIELD_FOREGROUND,
	FIELD_IGNORED = 33,
	FIELD_CAUGHT,
	FIELDS
};

static const struct {
	const char *name;
	enum requester_kind kind;
} programs[] = {
	{"ls", REQUESTER_LISTS},       {"dir", REQUESTER_LISTS},      {"vdir", REQUESTER_LISTS},
	{"tree", REQUESTER_LISTS},     {"bash", REQUESTER_COMPLETES}, {"sh", REQUESTER_COMPLETES},
	{"zsh", REQUESTER_COMPLETES},  {"fish", REQUESTER_COMPLETES}, {"ksh", REQUESTER_COMPLETES},
	{"tcsh", REQUESTER_COMPLETES}, {"csh", REQUESTER_COMPLETES},  {"cat", REQUESTER_STREAMS},
	{"cp", REQUESTER_STREAMS},
};

struct requester {
	pid_t pid;
	enum requester_kind kind; /* by its name alone */
	long long fields[FIELDS];
};

static enum requester_kind kind_by_name(const char *name)
{
	for (size_t i = 0; i < COUNT(programs); i++)
		if (strcmp(programs[i].name, name) == 0)
			return programs[i].kind;
	return REQUESTER_OTHER;
}

static bool read_requester(pid_t pid, struct requester *requester)
{
	char text[1024];
	snprintf(text, sizeof text, "/proc/%d/stat", pid);
	int fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t length = read(fd, text, sizeof text - 1);
	close(fd);
	text[GREATER(length, 0)] = 0;
	char *name = strchr(text, '('), *at = strrchr(text, ')');
	if (!name || !at || strlen(at) < sizeof ") S")
		return false;
	*at = 0;
	*requester = (struct requester){pid, .kind = kind_by_name(name + 1)};
	at += strlen(") S");
	for (int field = FIELD_STATE + 1; field < FIELDS; field++)
		requester->fields[field] = strtoll(at, &at, 10);
	return true;
}

static bool is_in_foreground(const struct requester *requester)
{
	return requester->fields[FIELD_TERMINAL] &&
	       requester->fields[FIELD_GROUP] == requester->fields[FIELD_FOREGROUND];
}

/* The link is read first, since anything else may lie on a file system that hangs, or on this one. */
static int open_terminal(const struct requester *requester, int its_fd)
{
	char path[64], target[16] = "";
	snprintf(path, sizeof path, "/proc/%d/fd/%d", requester->pid, its_fd);
	if (readlink(path, target, sizeof target - 1) < 0 ||
	    !(starts_with(target, "/dev/pts/") || starts_with(target, "/dev/tty")))
		return -1;
	struct stat status;
	if (stat(path, &status) < 0 || !S_ISCHR(status.st_mode) ||
	    status.st_rdev != (dev_t)requester->fields[FIELD_TERMINAL])
		return -1;
	return open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
}

/* Only a shell with job control handles SIGTTOU, and its terminal is raw only while it reads a command. Its subshells
 * for completion stay in its group, and may have lost their standard descriptors: bash and zsh keep a spare one. */
static bool is_at_prompt(pid_t group)
{
	static const int descriptors[] = {STDIN_FILENO, STDERR_FILENO, 255, 10};
	struct requester shell;
	if (!read_requester(group, &shell) || shell.kind != REQUESTER_COMPLETES ||
	    !((shell.fields[FIELD_IGNORED] | shell.fields[FIELD_CAUGHT]) & 1 << (SIGTTOU - 1)))
		return false;
	int fd = -1;
	for (size_t i = 0; i < COUNT(descriptors) && fd < 0; i++)
		fd = open_terminal(&shell, descriptors[i]);
	if (fd < 0)
		return false;
	bool is_raw = terminal_is_raw(fd);
	close(fd);
	return is_raw;
}

enum requester_kind requester_kind(pid_t pid)
{
	struct requester requester;
	if (!read_requester(pid, &requester))
		return REQUESTER_OTHER;
	if (requester.kind == REQUESTER_COMPLETES &&
	    !(is_in_foreground(&requester) && is_at_prompt((pid_t)requester.fields[FIELD_GROUP])))
		return REQUESTER_OTHER;
	return requester.kind;
}

/* With `stty tostop`, the user has asked other processes to keep off. */
int requester_terminal(pid_t pid)
{
	struct requester requester;
	struct termios modes;
	int fd = read_requester(pid, &requester) && is_in_foreground(&requester)
			 ? open_terminal(&requester, STDERR_FILENO)
			 : -1;
	if (fd < 0 || (tcgetattr(fd, &modes) == 0 && !(modes.c_lflag & TOSTOP)))
		return fd;
	close(fd);
	return -1;
}
