/* All of this runs inside dl_iterate_phdr, whose lock is recursive and keeps two updates apart. */
#include "monitor/guest/hooks/hooks.h"

#include <dlfcn.h>

#include "monitor/base/hash.h"
#include "monitor/guest/core/probe.h"
#include "monitor/guest/hooks/object.h"

/* A visit to the loaded objects, but for the first `skip` of them. */
struct object_walk {
	size_t skip;
	bool (*visit)(struct object *, void *context); /* true ends the walk */
	void *context;
};

enum { SIEVE_BITS = 12 };

/* A set of hooks, as it is put on one library. */
struct hooking {
	const struct hook_set *set;
	struct object *library;
	bool may_be_real[1 << SIEVE_BITS]; /* by sieve_place */
};

/* The loader lists objects in the order of loading. So many were there at the last update. */
static size_t old_objects;

enum { LATE_KINDS = 1 << HOOK_EXPORTS_LATE };
static unsigned kinds_due = ~(unsigned)LATE_KINDS;

const char *const libc_marks[] = {"gnu_get_libc_version", "__pthread_get_minstack", NULL};

static const char *name_of(const struct object *object)
{
	return *object->info->dlpi_name ? object->info->dlpi_name : "the program";
}

static int step(struct dl_phdr_info *info, size_t size, void *context)
{
	(void)size;
	struct object_walk *walk = context;
	if (walk->skip) {
		walk->skip--;
		return 0;
	}
	struct object object = object_open(info);
	bool done = walk->visit(&object, walk->context);
	object_close(&object);
	if (object.error && SETTING("FOLDER"))
		probe_say("cannot redirect the calls of %s: %s; they are not recorded", name_of(&object),
			  strerror(object.error));
	return done;
}

static bool each_object(size_t skip, bool (*visit)(struct object *, void *), const void *context)
{
	return dl_iterate_phdr(step, &(struct object_walk){skip, visit, (void *)context});
}

static bool has_wrapper(struct object *object, void *context)
{
	const struct hook *hook = context;
	const ElfW(Sym) *symbol = object_versions(object, hook->name).each[0];
	return symbol && object_address(object, symbol) == (uintptr_t)hook->wrapper;
}

static size_t sieve_place(uintptr_t address)
{
	return hash_place(address, SIEVE_BITS);
}

/* The first tests only spare most slots the search. A large program has some 100,000 of them. */
static void mend_slot(struct object *object, const ElfW(Sym) * wanted, uintptr_t *slot, void *context)
{
	const struct hooking *hooking = context;
	const struct object *library = hooking->library;
	if (!segment_holds(library->extent, *slot) || !hooking->may_be_real[sieve_place(*slot)])
		return;
	const ElfW(Sym) *symbol = object_versions(library, object_name(object, wanted)).each[0];
	if (!symbol || segment_holds(library->extent, object_address(library, symbol)))
		return;
	for (const struct hook *hook = hooking->set->hooks; hook < hooking->set->hooks + hooking->set->count; hook++)
		if ((uintptr_t)hook->wrapper == object_address(library, symbol)) {
			if (*slot == (uintptr_t)*hook->real)
				object_write(object, slot, (uintptr_t)hook->wrapper);
			return;
		}
}

static bool mend_slots(struct object *object, void *hooking)
{
	if (!segment_holds(object->extent, (uintptr_t)mend_slots))
		object_each_slot(object, mend_slot, hooking);
	return false;
}

/* False if another library has the wrapper. One that has been unloaded leaves its `real` behind, so that cannot tell.
 */
static bool redirect_symbol(struct object *library, const struct hook *hook)
{
	struct versions versions = object_versions(library, hook->name);
	if (!versions.count || has_wrapper(library, (void *)hook))
		return true;
	if (*hook->real && each_object(0, has_wrapper, hook))
		return false;
	uintptr_t real = object_address(library, versions.each[0]);
	__atomic_store_n(hook->real, (void *)real, __ATOMIC_RELEASE);
	for (ElfW(Sym) **symbol = versions.each; symbol < versions.each + versions.count; symbol++)
		if (object_address(library, *symbol) == real)
			object_write(library, &(*symbol)->st_value,
				     (uintptr_t)hook->wrapper - library->info->dlpi_addr);
	return true;
}

/* These come before any wrapper can be called, and from the same library as the first wrapper's function. */
static void find_functions(const struct hooking *hooking)
{
	const struct hook *hooks = hooking->set->hooks, *end = hooks + hooking->set->count, *first = hooks;
	while (first < end && !first->wrapper)
		first++;
	if (first == hooks || (first < end && each_object(0, has_wrapper, first)))
		return;
	for (const struct hook *hook = hooks; hook < end; hook++) {
		const ElfW(Sym) *symbol = hook->wrapper ? NULL : object_function(hooking->library, hook->name);
		if (symbol)
			*hook->real = (void *)object_address(hooking->library, symbol);
	}
}

static void hook_exports(struct hooking *hooking)
{
	find_functions(hooking);
	const char *refused = NULL;
	for (const struct hook *hook = hooking->set->hooks; hook < hooking->set->hooks + hooking->set->count; hook++) {
		if (!hook->wrapper)
			continue;
		if (!redirect_symbol(hooking->library, hook) && !refused)
			refused = hook->name;
		hooking->may_be_real[sieve_place((uintptr_t)*hook->real)] = true;
	}
	object_close(hooking->library);
	each_object(old_objects, mend_slots, hooking);
	if (refused && hooking->set->marks != libc_marks && SETTING("FOLDER"))
		probe_say("%s is the second library with %s, and is not recorded", name_of(hooking->library), refused);
}

static void hook_import(struct object *library, const ElfW(Sym) * wanted, uintptr_t *slot, void *context)
{
	const struct hook_set *set = context;
	for (const struct hook *hook = set->hooks; hook < set->hooks + set->count; hook++)
		if (strcmp(hook->name, object_name(library, wanted)) == 0)
			object_write(library, slot, (uintptr_t)hook->wrapper);
}

static bool applies(const struct hook_set *set, const struct object *object)
{
	bool is_program = !*object->info->dlpi_name;
	if (is_program != (set->kind == HOOK_PROGRAM_EXPORTS))
		return false;
	const char *const *mark = set->marks;
	while (*mark && !object_function(object, *mark))
		mark++;
	return *mark;
}

static void hook_with(struct object *object, const struct hook_set *set)
{
	if (set->kind == HOOK_IMPORTS)
		object_each_slot(object, hook_import, (void *)set);
	else
		hook_exports(&(struct hooking){set, .library = object});
}

/* `kinds` has a bit for each kind of set. */
static bool hook_object(struct object *object, void *kinds)
{
	for (const struct source *const *source = all_sources; *source; source++)
		for (const struct hook_set *const *set = (*source)->hooks; set && *set; set++)
			if (*(unsigned *)kinds & 1U << (*set)->kind && applies(*set, object) &&
			    !recording_without((*source)->name))
				hook_with(object, *set);
	return false;
}

static int count_object(struct dl_phdr_info *info, size_t size, void *count)
{
	(void)info, (void)size;
	++*(size_t *)count;
	return 0;
}

/* If some of the new objects have gone again, old ones are taken for new, which does no harm. */
static int update(struct dl_phdr_info *first, size_t size, void *unused)
{
	(void)size, (void)unused;
	static unsigned long long loads_seen;
	size_t count = 0, loads = first->dlpi_adds - loads_seen;
	if (!loads)
		return 1;
	loads_seen = first->dlpi_adds;
	__atomic_store_n(&probe_unloads, first->dlpi_subs, __ATOMIC_RELAXED);
	dl_iterate_phdr(count_object, &count);
	old_objects = count - LESSER(count, loads);
	each_object(old_objects, hook_object, &kinds_due);
	return 1;
}

void hooks_update(void)
{
	KEEP_ERRNO;
	dl_iterate_phdr(update, NULL);
}

static int count_loads(struct dl_phdr_info *first, size_t size, void *loads)
{
	(void)size;
	*(unsigned long long *)loads = first->dlpi_adds;
	return 1;
}

static int start_late(struct dl_phdr_info *first, size_t size, void *loads)
{
	(void)size;
	if (first->dlpi_adds != *(unsigned long long *)loads)
		return -1;
	__atomic_or_fetch(&kinds_due, LATE_KINDS, __ATOMIC_RELAXED);
	old_objects = 0;
	each_object(0, hook_object, &(unsigned){LATE_KINDS});
	return 1;
}

/* The loader lists an object before it relocates it, and we must not protect pages that it still writes to. dladdr
 * waits for any dlopen under way. So if nothing has been added since before that, all objects are ready. */
void hooks_start_late(void)
{
	KEEP_ERRNO;
	unsigned long long loads;
	while (!(__atomic_load_n(&kinds_due, __ATOMIC_RELAXED) & LATE_KINDS)) {
		dl_iterate_phdr(count_loads, &loads);
		dladdr((void *)hooks_start_late, &(Dl_info){0});
		dl_iterate_phdr(start_late, &loads);
	}
}
