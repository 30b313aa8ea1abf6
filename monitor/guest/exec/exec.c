/* Every way that the C library has to start a program. They call each other inside it, so each needs a wrapper. */
#include <dlfcn.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "monitor/guest/core/probe.h"
#include "monitor/guest/exec/environment.h"
#include "monitor/part/environment.h"

#if __GLIBC_PREREQ(2, 34)
#define NEWER_FUNCTIONS(X) X(execveat)
#else
#define NEWER_FUNCTIONS(X)
#endif
#define FUNCTIONS(X) \
	X(execve) X(execvpe) X(fexecve) X(posix_spawn) X(posix_spawnp) X(system) X(popen) NEWER_FUNCTIONS(X)

#define POINTER(name) static typeof(name) *next_##name;
FUNCTIONS(POINTER)

/* dlsym is not safe after vfork, so all are looked up at the start. Only an earlier constructor finds none. */
#define NEXT(name) (next_##name ?: (typeof(name) *)dlsym(RTLD_NEXT, #name))
#define LOOK_UP(name) next_##name = NEXT(name);
__attribute__((constructor)) static void look_up_functions(void)
{
	FUNCTIONS(LOOK_UP)
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

static int exec_path(const char *path, char *const arguments[], char *const environment[])
{
	return NEXT(execve)(path, arguments, WITH_MONITOR(environment));
}

static int exec_searched(const char *file, char *const arguments[], char *const environment[])
{
	return NEXT(execvpe)(file, arguments, WITH_MONITOR(environment));
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
	return exec_path(path, arguments, environment);
}

EXPORT int execv(const char *path, char *const arguments[])
{
	return exec_path(path, arguments, environ);
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
	return exec_searched(file, arguments, environment);
}

EXPORT int execvp(const char *file, char *const arguments[])
{
	return exec_searched(file, arguments, environ);
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
	return NEXT(fexecve)(fd, arguments, WITH_MONITOR(environment));
}

#if __GLIBC_PREREQ(2, 34)
EXPORT int execveat(int folder, const char *path, char *const arguments[], char *const environment[], int flags)
{
	return NEXT(execveat)(folder, path, arguments, WITH_MONITOR(environment), flags);
}
#endif

static int exec_listed(typeof(execve) *exec, const char *file, const char *first, va_list rest, bool has_environment)
{
	size_t count = 0;
	va_list counting;
	va_copy(counting, rest);
	for (const char *argument = first; argument; argument = va_arg(counting, char *))
		count++;
	va_end(counting);
	char *arguments[count + 1];
	arguments[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		arguments[i] = va_arg(rest, char *);
	return exec(file, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define LISTED(name, exec, has_environment) \
	EXPORT int name(const char *file, const char *first, ...) \
	{ \
		va_list rest; \
		va_start(rest, first); \
		int result = exec_listed(exec, file, first, rest, has_environment); \
		va_end(rest); \
		return result; \
	}
LISTED(execl, exec_path, false)
LISTED(execle, exec_path, true)
LISTED(execlp, exec_searched, false)

#define SPAWN(name) \
	EXPORT int name(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions, \
			const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) \
	{ \
		return NEXT(name)(pid, file, actions, attributes, arguments, WITH_MONITOR(environment)); \
	}
SPAWN(posix_spawn)
SPAWN(posix_spawnp)

static bool is_in_environ(const char *entry)
{
	for (char **own = environ; own && *own; own++)
		if (*own == entry)
			return true;
	return false;
}

/* system and popen take `environ`, which other threads may be reading. So the command itself sets what is lacking, and
 * runs a second shell. NULL if the command can stay as it is. */
static char *command_with_monitor(const char *command)
{
	KEEP_ERRNO;
	char *const *environment = WITH_MONITOR(environ);
	if (!command || environment == environ)
		return NULL;
	struct buffer longer = {0};
	buffer_print(&longer, "export");
	for (; *environment; environment++)
		if (!is_in_environ(*environment))
			print_for_shell(&longer, *environment);
	buffer_print(&longer, "; exec /bin/sh -c");
	print_for_shell(&longer, command);
	buffer_print(&longer, " sh");
	if (longer.failed)
		buffer_free(&longer);
	return longer.data;
}

EXPORT int system(const char *command)
{
	char *longer = command_with_monitor(command);
	int status = NEXT(system)(longer ?: command);
	KEEP_ERRNO;
	free(longer);
	return status;
}

EXPORT FILE *popen(const char *command, const char *mode)
{
	char *longer = command_with_monitor(command);
	FILE *stream = NEXT(popen)(longer ?: command, mode);
	KEEP_ERRNO;
	free(longer);
	return stream;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
