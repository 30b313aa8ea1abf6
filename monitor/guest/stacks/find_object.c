/* libgcc's unwinder, which is linked in, asks for _dl_find_object if it was built with glibc 2.35 or later. The linker
 * sends it here, so that the same library also loads under 2.34, as on RHEL 9. There we search as an older libgcc does.
 */
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>

#include "monitor/guest/core/probe.h"

#if __GLIBC_PREREQ(2, 35)
static int (*own_of_libc)(void *, struct dl_find_object *);

__attribute__((constructor(101))) static void look_up_find_object(void)
{
	KEEP_ERRNO;
	own_of_libc = dlsym(RTLD_DEFAULT, "_dl_find_object");
	if (!own_of_libc)
		dlerror(); /* the program must not find our failure there */
}

struct object_search {
	uintptr_t address;
	struct dl_find_object *result;
};

static int try_object(struct dl_phdr_info *object, size_t size, void *context)
{
	(void)size;
	const struct object_search *search = context;
	struct dl_find_object found = {0};
	for (const ElfW(Phdr) *header = object->dlpi_phdr; header < object->dlpi_phdr + object->dlpi_phnum; header++) {
		uintptr_t start = object->dlpi_addr + header->p_vaddr;
		if (header->p_type == DLFO_EH_SEGMENT_TYPE)
			found.dlfo_eh_frame = (void *)start;
		if (header->p_type == PT_LOAD && search->address - start < header->p_memsz) {
			found.dlfo_map_start = (void *)start;
			found.dlfo_map_end = (void *)(start + header->p_memsz);
		}
	}
	*search->result = found;
	return found.dlfo_map_end != NULL;
}

int find_object(void *address, struct dl_find_object *result) __asm__("__wrap__dl_find_object");
int find_object(void *address, struct dl_find_object *result)
{
	if (own_of_libc)
		return own_of_libc(address, result);
	return dl_iterate_phdr(try_object, &(struct object_search){(uintptr_t)address, result}) ? 0 : -1;
}
#endif
