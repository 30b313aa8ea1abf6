/* The program's executable and libraries. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Notes the module that holds this code, once, so that the gatherer can turn its addresses into sites. */
void module_note(uintptr_t address);

/* In hexadecimal, or "-". */
enum { BUILD_ID_MAX = 32 };
struct build_id {
	char hex[2 * BUILD_ID_MAX + 1];
};
struct build_id module_build_id(uintptr_t bias, const ElfW(Phdr) * headers, size_t count);

/* The file that the loader knows by this path, to be freed; or NULL. */
char *module_real_path(const char *path);

/* The path of the module that holds the address: "" for the executable, NULL for none. Good while it is loaded. */
const char *module_path(uintptr_t address);

/* The segment that holds the address; empty if none does. */
struct extent {
	uintptr_t start, end;
};
struct extent module_extent(uintptr_t address);

bool module_same(uintptr_t a, uintptr_t b);

/* A library's function, or NULL; its wrapper, if it is hooked. It also looks in libraries that were loaded with
 * RTLD_LOCAL, as Python loads MPI. */
void *module_function(const char *name);

/* Likewise, but only in the module that holds the address and in those that it needs. It stays loaded from now on. */
void *module_function_beside(uintptr_t address, const char *name);

/* Likewise a variable, which the executable may have a copy of. */
void *module_variable(const char *name);

void modules_forget(void);
