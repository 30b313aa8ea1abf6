#include "monitor/counters/papi.h"

#include <stddef.h>

#if HAVE_PAPI
#include <dlfcn.h>
#include <papi.h>
#include <pthread.h>
#include <stdio.h>

#include "monitor/base/fault.h"

#define FUNCTIONS(X) \
	X(library_init) \
	X(thread_init) \
	X(create_eventset) \
	X(add_named_event) \
	X(start) \
	X(read) \
	X(stop) \
	X(cleanup_eventset) \
	X(destroy_eventset) \
	X(unregister_thread) \
	X(strerror)

#define POINTER(name) typeof(&PAPI_##name) name;
static struct {
	FUNCTIONS(POINTER)
} papi;

static const char *cause(int code)
{
	return code == PAPI_OK ? NULL : papi.strerror(code);
}

/* Beside the build's own, those that an installation may meet on another machine. Our functions are alike in all. */
static const struct papi_release {
	const char *folder;
	int major, minor;
} releases[] = {
	{PAPI_FOLDER "/", PAPI_VERSION_MAJOR(PAPI_VERSION), PAPI_VERSION_MINOR(PAPI_VERSION)},
	{"", 7, 2},
	{"", 7, 1},
	{"", 7, 0},
	{"", 6, 0},
};

static void *open_release(const char *folder, const struct papi_release *release, int flags)
{
	char path[sizeof PAPI_FOLDER + 48];
	snprintf(path, sizeof path, "%slibpapi.so.%d.%d", folder, release->major, release->minor);
	return dlopen(path, flags);
}

static bool program_has_papi(void)
{
	for (size_t i = 0; i < COUNT(releases); i++)
		if (open_release("", &releases[i], RTLD_LAZY | RTLD_NOLOAD))
			return true;
	return dlsym(RTLD_DEFAULT, "PAPI_library_init");
}

static const char *bind_release(void *library, const struct papi_release *release)
{
#define FIND(name) papi.name = (typeof(papi.name))dlsym(library, "PAPI_" #name);
	FUNCTIONS(FIND)
	int version = papi.library_init(PAPI_VERSION_NUMBER(release->major, release->minor, 0, 0));
	return cause(version < 0 ? version : papi.thread_init(pthread_self));
}

const char *papi_load(void)
{
	if (papi.strerror)
		return NULL;
	if (program_has_papi())
		return "the program uses PAPI itself";
	for (size_t i = 0; i < COUNT(releases); i++) {
		void *library = open_release(releases[i].folder, &releases[i], RTLD_NOW | RTLD_LOCAL);
		if (library)
			return bind_release(library, &releases[i]);
	}
	return "no libpapi of version 6.0 to 7.2 can be loaded";
}

const char *papi_add(int *set, const char *event)
{
	const char *failure = *set == NO_SET ? cause(papi.create_eventset(set)) : NULL;
	return failure ? failure : cause(papi.add_named_event(*set, event));
}

const char *papi_start(int set)
{
	return cause(papi.start(set));
}

const char *papi_read(int set, long long *values)
{
	return cause(papi.read(set, values));
}

void papi_end(int *set)
{
	if (*set == NO_SET)
		return;
	papi.stop(*set, NULL);
	papi.cleanup_eventset(*set);
	papi.destroy_eventset(set);
	papi.unregister_thread();
}
#else
const char *papi_load(void)
{
	return "this aimsfs was built without libpapi-dev";
}

const char *papi_add(int *set, const char *event)
{
	(void)set, (void)event;
	return papi_load();
}

const char *papi_start(int set)
{
	(void)set;
	return papi_load();
}

const char *papi_read(int set, long long *values)
{
	(void)set, (void)values;
	return papi_load();
}

void papi_end(int *set)
{
	(void)set;
}
#endif
