#include "monitor/guest/core/safety.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <pthread.h>
#include <unwind.h>

#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/stack.h"

enum { CALLERS_SEARCHED = 64 };

PER_THREAD uint32_t safe_places[1 << SAFE_PLACE_BITS];

/* The library with the program's malloc, unless that is libc, which calls no wrapper; and that with our own `open`. */
static struct extent allocator, opener;

static PER_THREAD struct extent own_stack;

static void find_libraries(void)
{
	const char *path = module_path((uintptr_t)malloc);
	if (path && *path && !module_same((uintptr_t)malloc, (uintptr_t)gnu_get_libc_version))
		allocator = module_extent((uintptr_t)malloc);
	opener = module_extent((uintptr_t)open);
}

void safety_start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, find_libraries);
	pthread_attr_t attributes;
	void *start;
	size_t size;
	if (pthread_getattr_np(pthread_self(), &attributes) != 0)
		return;
	if (pthread_attr_getstack(&attributes, &start, &size) == 0)
		own_stack = (struct extent){(uintptr_t)start, (uintptr_t)start + size};
	pthread_attr_destroy(&attributes);
}

static bool holds(struct extent extent, uintptr_t address)
{
	return address - extent.start < extent.end - extent.start;
}

/* An allocator that is linked into the executable is known only by its entry points. */
static bool allocates(void *function)
{
	return function == malloc || function == calloc || function == realloc || function == free ||
	       function == posix_memalign || function == aligned_alloc || function == memalign;
}

struct danger_search {
	int callers;
	bool found;
};

static _Unwind_Reason_Code look_for_danger(struct _Unwind_Context *caller, void *context)
{
	struct danger_search *search = context;
	int was_interrupted = 0;
	uintptr_t address = _Unwind_GetIPInfo(caller, &was_interrupted);
	search->found =
		was_interrupted || holds(allocator, address) || allocates((void *)_Unwind_GetRegionStart(caller));
	return search->found || ++search->callers == CALLERS_SEARCHED ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool stack_is_safe(uintptr_t site)
{
	KEEP_ERRNO;
	struct danger_search search = {0};
	if (own_stack.end && !holds(own_stack, (uintptr_t)&search))
		return false;
	_Unwind_Backtrace(look_for_danger, &search);
	return !search.found && !(holds(opener, site) && monitor_is_interrupted());
}

bool place_learn(uintptr_t site, uint32_t *place, uint32_t mark)
{
	bool safe = stack_is_safe(site);
	if (safe && !holds(opener, site))
		*place = mark;
	return safe;
}
