/* Finds symbols behind the preloaded library. */
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "monitor/base/buffer.h"
#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/probe.h"

static int list_path(struct dl_phdr_info *info, size_t size, void *paths)
{
	(void)size;
	if (*info->dlpi_name)
		buffer_add(paths, info->dlpi_name, strlen(info->dlpi_name) + 1);
	return 0;
}

/* The library that has the symbol is never closed, so the address stays good. */
static void *search_loaded(const char *name)
{
	static void *latest;
	void *found = latest ? dlsym(latest, name) : NULL;
	if (found)
		return found;
	struct buffer paths = {0};
	dl_iterate_phdr(list_path, &paths);
	for (size_t at = 0; !found && at < paths.length; at += strlen(paths.data + at) + 1) {
		void *library = dlopen(paths.data + at, RTLD_LAZY | RTLD_NOLOAD);
		found = library ? dlsym(library, name) : NULL;
		if (found && module_same((uintptr_t)found, (uintptr_t)search_loaded))
			found = NULL;
		if (found)
			latest = library;
		else if (library)
			dlclose(library);
	}
	buffer_free(&paths);
	return found;
}

static void *look_up(void *scope, const char *name)
{
	KEEP_ERRNO;
	void *found = dlsym(scope, name);
	if (!found)
		found = search_loaded(name);
	dlerror(); /* the program must not find our failures there */
	return found;
}

void *module_function(const char *name)
{
	return look_up(RTLD_NEXT, name);
}

void *module_variable(const char *name)
{
	return look_up(RTLD_DEFAULT, name);
}

void *module_function_beside(uintptr_t address, const char *name)
{
	KEEP_ERRNO;
	const char *path = module_path(address);
	void *library = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	void *found = library ? dlsym(library, name) : NULL;
	dlerror();
	return found;
}
