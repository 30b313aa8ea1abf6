#include "monitor/guest/stacks/memory.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "monitor/guest/core/track.h"

enum { LENGTH_MAX = 1 << 24 };

/* The kernel reads the new mask before it finds that there is no such operation. It needs no descriptor, and no filter
 * of system calls forbids it. */
static bool is_readable(uintptr_t page)
{
	KEEP_ERRNO;
	return syscall(SYS_rt_sigprocmask, -1, page << PAGE_SHIFT, NULL, _NSIG / 8) < 0 && errno == EINVAL;
}

bool memory_probe(struct memory *memory, uintptr_t address, size_t length)
{
	if (memory->is_confined || !(address >> PAGE_SHIFT) || length > LENGTH_MAX || address + length < address)
		return false;
	for (uintptr_t page = address >> PAGE_SHIFT; page << PAGE_SHIFT < address + length; page++) {
		uintptr_t *known = &memory->pages[page % MEMORY_PAGES];
		if (*known != page && !is_readable(page))
			return false;
		*known = page;
	}
	return true;
}
