/* What the test programs share. Each is `PROGRAM SCENE`, and spawns itself. A task keeps a ledger of the transfers that
 * it means to make, with sizes worked out on paper, and of any expectation that fails. */
#pragma once

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <pvm3.h>

extern int pvm_errno;

struct scene {
	const char *name;
	void (*play)(void);
};

static const char *program, *scene;
static int me, parent;

static inline __attribute__((format(printf, 1, 2))) void ledger(const char *format, ...)
{
	char name[32];
	snprintf(name, sizeof name, "ledger.%d", getpid());
	FILE *file = fopen(name, "a");
	va_list arguments;
	va_start(arguments, format);
	vfprintf(file, format, arguments);
	va_end(arguments);
	fclose(file);
}

#define EXPECT(condition) ((condition) ? (void)0 : ledger("wrong: line %d: %s\n", __LINE__, #condition))

static inline void sent(int to, int tag, int bytes)
{
	ledger("send t%x t%x %d %d\n", me, to, tag, bytes);
}

static inline void got(int from, int tag, int bytes)
{
	ledger("recv t%x t%x %d %d\n", me, from, tag, bytes);
}

static inline void tell(int to, int tag, int number)
{
	sent(to, tag, sizeof number);
	pvm_psend(to, tag, &number, 1, PVM_INT);
}

static inline int hear(int from, int tag)
{
	int number = 0, length;
	pvm_precv(from, tag, &number, 1, PVM_INT, &from, &tag, &length);
	got(from, tag, sizeof number);
	return number;
}

/* On the host that FAR names, if it names one and `far` is set. */
static inline int spawn(const char *wanted, int count, int *tids, int far)
{
	char *here = getcwd(NULL, 0), *host = far && getenv("FAR") ? getenv("FAR") : ".";
	int started =
		pvm_spawn((char *)program, (char *[]){(char *)wanted, here, NULL}, PvmTaskHost, host, count, tids);
	EXPECT(started == count);
	free(here);
	return tids ? tids[0] : 0;
}

static inline int play(const struct scene *scenes, char **argv)
{
	program = realpath(argv[0], NULL);
	scene = argv[1];
	if (argv[2] && chdir(argv[2]) < 0)
		return 1;
	me = pvm_mytid();
	parent = pvm_parent();
	while (scenes->name && strcmp(scenes->name, scene) != 0)
		scenes++;
	if (me < 0 || !scenes->name)
		return 1;
	scenes->play();
	return pvm_exit() < 0;
}
