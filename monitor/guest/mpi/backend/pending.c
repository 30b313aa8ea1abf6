#include "monitor/guest/mpi/backend/pending.h"

enum { FIRST_BITS = 8, SEARCH_DEPTH = 32 };

static struct request_chain first_chains[1 << FIRST_BITS];
struct pending_requests pending = {first_chains, 64 - FIRST_BITS, COUNT(first_chains) / 2};

/* Without memory the chains only get longer. */
void pending_grow(void)
{
	KEEP_ERRNO;
	size_t count = (size_t)1 << (64 - pending.shift);
	struct request_chain *old = pending.chains, *new = calloc(2 * count, sizeof *new);
	pending.room += (ptrdiff_t)count / 2;
	if (!new)
		return;
	pending.chains = new;
	pending.shift--;
	for (size_t i = 0; i < count; i++)
		for (struct mpi_request *request = old[i].first, *next; request; request = next) {
			next = request->next;
			chain_append(request);
		}
	if (old != first_chains)
		free(old);
}

struct mpi_request *pending_search(uintptr_t handle, const void *variable)
{
	struct request_chain *chain = chain_of(handle);
	struct mpi_request *found = NULL, *before_found = NULL, *before = NULL;
	int depth = 0;
	for (struct mpi_request *each = chain->first; each && depth <= SEARCH_DEPTH; before = each, each = each->next) {
		if (each->handle != handle || (depth++ && each->variable != variable))
			continue;
		found = each;
		before_found = before;
		if (each->variable == variable)
			break;
	}
	if (!found)
		return NULL;
	*(before_found ? &before_found->next : &chain->first) = found->next;
	chain->last = chain->last == found ? before_found : chain->last;
	pending.room++;
	return found;
}

void request_add(struct mpi_request *request, uintptr_t handle)
{
	state_lock();
	pending_add(request, handle);
	state_unlock();
}

struct mpi_request *request_take(uintptr_t handle, const void *variable)
{
	state_lock();
	struct mpi_request *request = pending_take(handle, variable);
	state_unlock();
	return request;
}

void request_return(struct mpi_request *request)
{
	state_lock();
	struct request_chain *chain = chain_of(request->handle);
	request->next = chain->first;
	chain->last = chain->first ? chain->last : request;
	chain->first = request;
	pending.room--;
	state_unlock();
}
