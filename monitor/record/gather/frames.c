#include "monitor/record/gather/frames.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>

#include "monitor/trace/event/sample.h"

// clang-format off
static const char *const c_library[] = {"libc.so", "libc-2.", "libpthread", "ld-linux", "ld-2.", NULL};
static const char *const other_runtimes[] = {"libm.so", "libm-2.", "libmvec", "libdl.", "librt.", "libstdc++", "libc++",
	"libgcc_s", "libgfortran", "libquadmath", "libgomp", "libomp.", "libiomp5", "linux-vdso", NULL};
static const char *const start_up_routines[] = {"__libc_start_", "start_thread", "thread_start", NULL};
static const char *const chosen_at_run_time[] = {"memcpy", "memset", "memcmp", "memchr", "strlen", "strcmp", "strncmp",
	"strchr", "strcpy", "sin", "cos", "tan", "atan", "sincos", "sinf", "cosf", "expf", "logf", "powf", "log2", NULL};
// clang-format on

static bool starts_with_any(const char *text, const char *const *starts)
{
	while (*starts && !starts_with(text, *starts))
		starts++;
	return *starts;
}

struct frame_namer frame_namer_open(struct sites *sites)
{
	return (struct frame_namer){sites, MAP_OF(struct named_place), {0}};
}

void frame_namer_close(struct frame_namer *namer)
{
	map_free(&namer->places);
	buffer_free(&namer->frames);
}

static enum code_owner owner_of(const struct named_place *place, const struct source_frame *frame, bool is_inlined)
{
	if (frame->file && is_inlined && is_system_header(frame->file->text))
		return CODE_RUNTIME;
	if (frame->file && is_system_file(frame->file->text))
		return CODE_LIBRARY;
	bool is_own = place->key.is_program || (place->has_lines && !is_system_file(place->key.binary.path->text));
	return is_own ? CODE_OWN : CODE_LIBRARY;
}

/* The C library has several of each of these, and exports only the code that chooses among them. If this process has
 * the same library, it knows which one was chosen here. */
static const char *chosen_function(const char *path, uintptr_t start)
{
	void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	const struct link_map *map;
	const char *const *name = chosen_at_run_time;
	if (!library)
		return NULL;
	bool is_mapped = dlinfo(library, RTLD_DI_LINKMAP, &map) == 0;
	while (*name && !(is_mapped && (uintptr_t)dlsym(library, *name) == map->l_addr + start))
		name++;
	dlclose(library);
	return *name;
}

/* Without a start, all of a binary is one routine, or else each instruction would be one. */
static const struct word *name_without_symbol(const struct named_place *place, struct binary *binary)
{
	const char *object = basename(place->key.binary.path->text);
	uintptr_t start = binary_function_start(binary, place->key.address);
	if (!start)
		return word_of(object);
	const char *chosen = starts_with(object, "libc") || starts_with(object, "libm")
				     ? chosen_function(place->key.binary.path->text, start)
				     : NULL;
	return chosen ? word_of(chosen) : word_format("%s+0x%" PRIxPTR, object, start);
}

static void name_frames(struct frame_namer *namer, struct named_place *place, bool is_runtime)
{
	struct source_frame found[INLINED_MAX];
	struct binary *binary = sites_binary(namer->sites, place->key.binary);
	place->count = binary_frames(binary, place->key.address, !is_runtime, found);
	place->is_passage |= !found->routine && binary_is_stub(binary, place->key.address);
	place->is_helper = is_runtime && !found->routine;
	place->may_start_up |= found->routine && starts_with_any(found->routine->text, start_up_routines);
	for (int i = 0; i < place->count; i++)
		place->has_lines |= found[i].file != NULL;
	for (int i = 0; i < place->count; i++)
		*BUFFER_PUSH(&namer->frames, struct named_frame) = (struct named_frame){
			found[i].routine ?: name_without_symbol(place, binary),
			found[i].file ? site_at_line(namer->sites, found[i].file, found[i].line)
				      : site_by_symbol(namer->sites, place->key.binary, place->key.address + 1),
			i > 0,
			is_runtime ? CODE_RUNTIME : owner_of(place, &found[i], i > 0),
		};
}

const struct named_place *place_in_binary(struct frame_namer *namer, struct binary_name name, bool is_program,
					  uintptr_t address)
{
	const char *object = basename(name.path->text);
	bool is_monitor = strcmp(object, LIBRARY_NAME) == 0;
	struct named_place *place =
		map_get(&namer->places, &(struct named_place){.key = {name, is_monitor ? 0 : address, is_program}});
	if (place->count)
		return place;
	place->first = BUFFER_COUNT(&namer->frames, struct named_frame);
	place->may_start_up = starts_with_any(object, c_library);
	place->is_passage = starts_with(object, "linux-vdso");
	place->count = 1;
	if (is_monitor)
		*BUFFER_PUSH(&namer->frames, struct named_frame) =
			(struct named_frame){word_of(ROUTINE_MONITOR), .owner = CODE_RUNTIME};
	else
		name_frames(namer, place, place->may_start_up || starts_with_any(object, other_runtimes));
	return place;
}

struct named_frame frame_in_python(struct frame_namer *namer, const struct word *routine, const struct word *file,
				   int line)
{
	return (struct named_frame){routine, line ? site_at_line(namer->sites, file, line) : NULL, false,
				    is_system_file(file->text) ? CODE_LIBRARY : CODE_OWN};
}
