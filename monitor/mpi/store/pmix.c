/* PMIx: the monitor puts its key when MPI first commits its own, through the library that MPI uses for that. The few
 * types and constants below are the same in every version from 2 on. */
#include <stdio.h>

#include "monitor/hooks/hooks.h"
#include "monitor/mpi/store/store.h"
#include "monitor/probe/modules.h"
#include "monitor/probe/probe.h"

#define KEY "aimsfs.listens"
#define RENAMED "OPAL_MCA_PMIX3X_" /* before the names of the copy inside Open MPI 4.0 */

enum { TYPE_BOOL = 1, TYPE_INT = 6, SCOPE_GLOBAL = 3, FETCH_SECONDS = 10 };

struct value {
	uint16_t type;
	union {
		bool flag;
		int integer;
		void *largest[3];
	};
};

struct directive {
	char key[512];
	uint32_t flags;
	struct value value;
};

struct process {
	char job[256];
	uint32_t rank;
};

static int (*put)(uint8_t scope, const char *key, struct value *);
static int (*get)(const struct process *, const char *key, const struct directive *, size_t count, struct value **);
static struct process peer;

/* By default Open MPI's wait has brought every key to this host, and a look there settles it. Otherwise the launcher
 * must fetch the key, and some wait for one that is missing until the time is up. */
static bool has(int rank)
{
	static const struct directive look = {"pmix.immediate", 0, {TYPE_BOOL, .flag = true}};
	static const struct directive fetch = {"pmix.timeout", 0, {TYPE_INT, .integer = FETCH_SECONDS}};
	const bool *collected = module_variable("opal_pmix_collect_all_data");
	struct value *value = NULL;
	peer.rank = (uint32_t)rank;
	bool found = get(&peer, KEY, collected && *collected ? &look : &fetch, 1, &value) == 0;
	free(value);
	return found;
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

static int (*real_commit)(void), (*real_renamed_commit)(void);

static int commit(void)
{
	pmix_committing(real_commit, "");
	return real_commit();
}

static int renamed_commit(void)
{
	pmix_committing(real_renamed_commit, RENAMED);
	return real_renamed_commit();
}

static const struct hook hooks[] = {
	{"PMIx_Commit", commit, (void **)&real_commit},
	{RENAMED "PMIx_Commit", renamed_commit, (void **)&real_renamed_commit},
};
const struct hook_set pmix_hooks = {HOOK_EXPORTS, (const char *const[]){"PMIx_Commit", RENAMED "PMIx_Commit", NULL},
				    hooks, COUNT(hooks)};
