#include "monitor/base/fault.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/base/decimal.h"

enum { LINE_BYTES = 1024, NANOSECONDS_BETWEEN_LOOKS = 50000000 };

static _Thread_local char cause[LINE_BYTES];
static _Thread_local enum fault_code cause_code;
static _Thread_local bool (*stop_wanted)(void *);
static _Thread_local void *stop_context;
static _Thread_local void (*progress_told)(void *, uint64_t, uint64_t);
static _Thread_local void *progress_context;

/* File names and names from a trace may hold line ends and terminal controls. */
static void format_one_line(char line[LINE_BYTES], const char *format, va_list arguments)
{
	vsnprintf(line, LINE_BYTES, format, arguments);
	for (char *c = line; *c; c++)
		if ((unsigned char)*c < ' ' || *c == 0x7f)
			*c = '?';
}

static int keep_cause(enum fault_code code, const char *format, va_list arguments)
{
	char line[LINE_BYTES];
	format_one_line(line, format, arguments);
	memcpy(cause, line, strlen(line) + 1);
	cause_code = code;
	return -1;
}

int fault(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	int result = keep_cause(strstr(format, "%m") ? FAULT_SYSTEM : FAULT_INPUT, format, arguments);
	va_end(arguments);
	return result;
}

int fault_as(enum fault_code code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	int result = keep_cause(code, format, arguments);
	va_end(arguments);
	return result;
}

enum fault_code fault_code(void)
{
	return cause_code;
}

const char *fault_text(void)
{
	return cause;
}

void say(const char *format, ...)
{
	char line[LINE_BYTES];
	va_list arguments;
	va_start(arguments, format);
	format_one_line(line, format, arguments);
	va_end(arguments);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, line);
}

void interrupt_watch(bool (*wanted)(void *), void *context)
{
	stop_wanted = wanted;
	stop_context = context;
}

bool interrupted(void)
{
	if (!stop_wanted || !stop_wanted(stop_context))
		return false;
	fault_as(FAULT_INTERRUPTED, "interrupted");
	return true;
}

struct timespec interrupt_next_look(void)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	long later = now.tv_nsec + NANOSECONDS_BETWEEN_LOOKS;
	return (struct timespec){now.tv_sec + later / SECOND, later % SECOND};
}

void progress_watch(void (*told)(void *, uint64_t, uint64_t), void *context)
{
	progress_told = told;
	progress_context = context;
}

void progress_tell(uint64_t done, uint64_t total)
{
	if (progress_told)
		progress_told(progress_context, done, total);
}

void out_of_memory(void)
{
	say("out of memory");
	exit(1);
}

void *allocate(size_t count, size_t size)
{
	return must_alloc(calloc(count ? count : 1, size));
}

void *duplicate(const void *from, size_t size)
{
	return memcpy(allocate(1, size), from, size);
}
