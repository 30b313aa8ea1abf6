/* PMIx: the monitor puts its key when MPI first commits its own, through the library that MPI uses for that. The few
 * types and constants below are the same in every version from 2 on. */
#include <stdio.h>

#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/probe.h"
#include "monitor/guest/hooks/hooks.h"
#include "monitor/guest/mpi/launcher/store.h"

#define KEY "aimsfs.listens"
#define RENAMED "OPAL_MCA_PMIX3X_" /* before the names of the copy inside Open MPI 4.0 */

enum {
	TYPE_BOOL = 1,
	TYPE_INT = 6,
	SCOPE_REMOTE = 2,
	SCOPE_GLOBAL = 3,
	SHORT_WAIT = 1,
	LONG_WAIT = 30,
	KEY_BYTES = 512
};

struct value {
	uint16_t type;
	union {
		bool flag;
		int integer;
		void *largest[3];
	};
};

struct pmix_directive {
	char key[KEY_BYTES];
	uint32_t flags;
	struct value value;
};

struct process {
	char job[256];
	uint32_t rank;
};

static int (*put)(uint8_t scope, const char *key, struct value *);
static int (*get)(const struct process *, const char *key, const struct pmix_directive *, size_t count,
		  struct value **);
static struct process peer;
static char key_of_mpi[KEY_BYTES]; /* the first that MPI has put for other hosts */

/* With no seconds, it looks only at what has reached this host. */
static bool find(const char *key, int seconds)
{
	static const struct pmix_directive look = {"pmix.immediate", 0, {TYPE_BOOL, .flag = true}};
	struct pmix_directive fetch = {"pmix.timeout", 0, {TYPE_INT, .integer = seconds}};
	struct value *value = NULL;
	bool found = get(&peer, key, seconds ? &fetch : &look, 1, &value) == 0;
	free(value);
	return found;
}

/* So it is when Open MPI has waited for all ranks, and they are on one host. */
static bool all_keys_are_here(void)
{
	const char *here = getenv("OMPI_COMM_WORLD_LOCAL_SIZE"), *all = getenv("OMPI_COMM_WORLD_SIZE");
	const bool *waited = module_variable("opal_pmix_collect_all_data");
	return waited && *waited && here && all && strcmp(here, all) == 0;
}

/* A launcher that fetches a missing key waits until the time is up, as it does for a slow host. But a rank's keys
 * travel together, so once MPI's own has come, a look settles it. */
static bool has(int rank)
{
	peer.rank = (uint32_t)rank;
	if (find(KEY, 0))
		return true;
	if (all_keys_are_here())
		return false;
	if (find(KEY, SHORT_WAIT))
		return true;
	find(*key_of_mpi ? key_of_mpi : KEY, LONG_WAIT);
	return find(KEY, 0);
}

void pmix_putting(uint8_t scope, const char *key)
{
	if (store_key_is_due() && !*key_of_mpi && (scope == SCOPE_REMOTE || scope == SCOPE_GLOBAL))
		snprintf(key_of_mpi, sizeof key_of_mpi, "%s", key);
}

static void *function_beside(int (*commit)(void), const char *prefix, const char *name)
{
	char symbol[sizeof RENAMED "PMIx_Put"];
	snprintf(symbol, sizeof symbol, "%s%s", prefix, name);
	return module_function_beside((uintptr_t)commit, symbol);
}

void pmix_committing(int (*commit)(void), const char *prefix)
{
	if (!store_key_is_due() || get)
		return;
	KEEP_ERRNO;
	put = function_beside(commit, prefix, "PMIx_Put");
	get = function_beside(commit, prefix, "PMIx_Get");
	snprintf(peer.job, sizeof peer.job, "%s", getenv("PMIX_NAMESPACE") ?: "");
	bool sent = put && get && *peer.job && put(SCOPE_GLOBAL, KEY, &(struct value){TYPE_BOOL, .flag = true}) == 0;
	store_key_sent(sent ? has : NULL);
}

#define WRAPPERS(copy, prefix) \
	static int (*copy##_real_commit)(void), (*copy##_real_put)(uint8_t, const char *, void *); \
	static int copy##_commit(void) \
	{ \
		pmix_committing(copy##_real_commit, prefix); \
		return copy##_real_commit(); \
	} \
	static int copy##_put(uint8_t scope, const char *key, void *value) \
	{ \
		pmix_putting(scope, key); \
		return copy##_real_put(scope, key, value); \
	}
WRAPPERS(plain, "")
WRAPPERS(renamed, RENAMED)

static const struct hook hooks[] = {
	{"PMIx_Commit", plain_commit, (void **)&plain_real_commit},
	{"PMIx_Put", plain_put, (void **)&plain_real_put},
	{RENAMED "PMIx_Commit", renamed_commit, (void **)&renamed_real_commit},
	{RENAMED "PMIx_Put", renamed_put, (void **)&renamed_real_put},
};
const struct hook_set pmix_hooks = {HOOK_EXPORTS, (const char *const[]){"PMIx_Commit", RENAMED "PMIx_Commit", NULL},
				    hooks, COUNT(hooks)};
