/* CPython's public functions for frames need its lock, for which a call would wait 5 ms beside a busy thread. So this
 * reads the interpreter's structures. The offsets that its types do not publish are in a table, for 64-bit builds. */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/stacks/images.h"
#include "monitor/guest/stacks/walker.h"

/* The same in all versions: of any object, of a type, of `bytes` and of `str`. */
enum { OBJECT_TYPE = 8, OBJECT_SIZE = 16, TYPE_BASIC_SIZE = 32, TYPE_MEMBERS = 240, BYTES_DATA = 32, STR_STATE = 32 };
enum { STR_KIND_SHIFT = 2, STR_COMPACT = 0x20, STR_ASCII = 0x40, STR_MORE_FOR_UNICODE = 16, REFERENCE_TAGS = 3 };
enum { NAME_BYTES_MAX = 256, NO_STEP = -1, FRAME_WORDS = 16 };

static const struct python_layout {
	int minor;
	int thread_frame, then; /* the offsets that lead from the thread's state to its frame */
	int previous, code, instruction;
	int instruction_bytes; /* what the instruction counts in. 0: it is a pointer. */
	int ascii_data;
} layouts[] = {
	{9, 24, NO_STEP, 24, 32, 104, 1, 48}, {10, 24, NO_STEP, 24, 32, 96, 2, 48}, {11, 56, 8, 48, 32, 56, 0, 48},
	{12, 56, 0, 8, 0, 56, 0, 40},	      {13, 72, NO_STEP, 8, 0, 56, 0, 40},   {14, 72, NO_STEP, 8, 0, 56, 0, 40},
};

static struct {
	const struct python_layout *layout;
	int (*is_running)(void);
	uintptr_t (*thread_state)(void);
	int (*line_at)(uintptr_t code, int offset);
	uintptr_t code_type, str_type, bytes_type;
	uintptr_t name, file, lines, code_size; /* offsets in a code object */
} api;

static uintptr_t word_at(uintptr_t address)
{
	return *(const uintptr_t *)address;
}

static bool is_object(struct memory *memory, uintptr_t object, uintptr_t type, size_t size)
{
	return object % sizeof object == 0 && memory_has(memory, object, size) && word_at(object + OBJECT_TYPE) == type;
}

static size_t put_utf8(char *out, uint32_t letter)
{
	static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
	bool is_raw_byte = letter >= 0xdc80 && letter <= 0xdcff; /* of a file name that is not UTF-8 */
	size_t more = is_raw_byte ? 0 : (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000);
	for (size_t i = more; i; i--, letter >>= 6)
		out[i] = (char)(0x80 | (letter & 0x3f));
	*out = (char)(leads[more] | letter);
	return more + 1;
}

/* Copies as much of a `str` as fits, with a NUL after it, and gives the length. */
static size_t copy_text(struct memory *memory, uintptr_t str, char *out, size_t room)
{
	size_t data = (size_t)api.layout->ascii_data, length = 0;
	unsigned state = is_object(memory, str, api.str_type, data) ? *(const uint8_t *)(str + STR_STATE) : 0;
	if (!(state & STR_ASCII))
		data += STR_MORE_FOR_UNICODE + (api.layout->minor < 12 ? sizeof(size_t) : 0);
	size_t width = state >> STR_KIND_SHIFT & 7, count = state ? LESSER(word_at(str + OBJECT_SIZE), room) : 0;
	if (state & STR_COMPACT && width <= sizeof(uint32_t) && memory_has(memory, str + data, count * width))
		for (size_t i = 0; i < count && length + sizeof(uint32_t) < room; i++) {
			uint32_t letter = 0;
			memcpy(&letter, (const char *)(str + data) + i * width, width);
			length += put_utf8(out + length, letter);
		}
	out[length] = 0;
	return length;
}

/* The interpreter's own code has such names, or none; and so has what NumPy puts around its functions. */
static bool is_hidden(const char *file)
{
	return !*file || starts_with(file, "<frozen ") || strcmp(file, "<shim>") == 0 ||
	       strcmp(file, "__init__") == 0 || strcmp(file, "<__array_function__ internals>") == 0 ||
	       strstr(file, MPI4PY_FOLDER);
}

static int line_of(struct memory *memory, const struct python_key *key)
{
	if (!is_object(memory, key->lines, api.bytes_type, BYTES_DATA) ||
	    !memory_has(memory, key->lines + BYTES_DATA, word_at(key->lines + OBJECT_SIZE) + 1))
		return 0;
	int line = api.line_at(key->code, (int)key->offset);
	return line > 0 && line < 1 << PYTHON_LINE_BITS ? line : 0;
}

static uint64_t learn_place(struct stack_walker *walker, struct memory *memory, const struct python_key *key)
{
	char text[RECORD_TEXT_MAX], *file = text + copy_text(memory, key->name, text, NAME_BYTES_MAX) + 1;
	size_t length = (size_t)(file - text) + copy_text(memory, key->file, file, sizeof text - NAME_BYTES_MAX);
	if (is_hidden(file))
		return 0;
	uint64_t code = path_code(&walker->stream, text, length);
	return code == PATH_REFUSED
		       ? frame_make(IMAGE_UNKNOWN, 1)
		       : frame_make(IMAGE_PYTHON, code << PYTHON_LINE_BITS | (uint64_t)line_of(memory, key));
}

/* In bytes, or -1 for a frame that has not begun. */
static int64_t instruction_of(uintptr_t frame, uintptr_t code)
{
	const struct python_layout *layout = api.layout;
	uintptr_t field = frame + (uintptr_t)layout->instruction;
	if (layout->instruction_bytes)
		return GREATER((int64_t) * (const int *)field * layout->instruction_bytes, -1);
	uintptr_t offset = word_at(field) - (code + api.code_size);
	return offset / 2 < word_at(code + OBJECT_SIZE) ? (int64_t)offset : -1;
}

static uint64_t frame_of(struct stack_walker *walker, struct memory *memory, uintptr_t frame)
{
	uintptr_t code = word_at(frame + (uintptr_t)api.layout->code) & ~(uintptr_t)REFERENCE_TAGS;
	if (!code || !is_object(memory, code, api.code_type, api.code_size) || !word_at(code))
		return 0;
	struct python_key key = {code, word_at(code + api.name), word_at(code + api.file), word_at(code + api.lines),
				 instruction_of(frame, code)};
	struct python_place *place =
		&walker->python.places[hash_with(code << 12, (uint64_t)key.offset) >> (64 - PYTHON_CACHE_BITS)];
	if (memcmp(&place->key, &key, sizeof key) != 0)
		*place = (struct python_place){key, learn_place(walker, memory, &key)};
	return place->frame;
}

static uintptr_t innermost_frame(struct stack_walker *walker, struct memory *memory)
{
	uintptr_t at = api.is_running() ? api.thread_state() : 0;
	__atomic_store_n(&walker->python.state, at, __ATOMIC_RELAXED);
	bool found =
		at && memory_word(memory, at + (uintptr_t)api.layout->thread_frame, &at) &&
		(api.layout->then == NO_STEP || (at && memory_word(memory, at + (uintptr_t)api.layout->then, &at)));
	return found ? at : 0;
}

static struct python_walk walk_frames(struct stack_walker *walker, uint64_t *frames, bool after_signal)
{
	struct memory memory = {.size = after_signal ? 0 : UINTPTR_MAX};
	size_t size = (size_t)api.layout->instruction + sizeof(uintptr_t);
	uintptr_t frame = innermost_frame(walker, &memory);
	int count = 0;
	for (int steps = 0; frame && frame % sizeof frame == 0 && steps < WALK_FRAMES_MAX; steps++) {
		if (!memory_has(&memory, frame, size))
			break;
		frames[count] = frame_of(walker, &memory, frame);
		count += frames[count] != 0;
		frame = word_at(frame + (uintptr_t)api.layout->previous);
	}
	return (struct python_walk){count, !frame};
}

static bool copy_words(int fd, uintptr_t address, uintptr_t *words, size_t size)
{
	ssize_t got = pread(fd, words, size, (off_t)address);
	count_known_bytes(false, GREATER(got, 0));
	return got == (ssize_t)size;
}

/* Frames may be unmapped at any moment, so the kernel copies them. */
struct python_walk python_frames_of(struct stack_walker *own, uintptr_t state, uint64_t *frames)
{
	const struct python_layout *layout = api.layout;
	int fd = api.is_running() ? open("/proc/self/mem", O_RDONLY | O_CLOEXEC) : -1, count = 0;
	uintptr_t frame = 0, copy[FRAME_WORDS];
	struct memory memory = {0};
	if (fd < 0)
		return (struct python_walk){0};
	bool found = copy_words(fd, state + (uintptr_t)layout->thread_frame, &frame, sizeof frame) &&
		     (layout->then == NO_STEP || copy_words(fd, frame + (uintptr_t)layout->then, &frame, sizeof frame));
	for (int steps = 0; found && frame && steps < WALK_FRAMES_MAX; steps++) {
		if (!copy_words(fd, frame, copy, (size_t)layout->instruction + sizeof frame))
			break;
		frames[count] = frame_of(own, &memory, (uintptr_t)copy);
		count += frames[count] != 0;
		frame = copy[(size_t)layout->previous / sizeof frame];
	}
	close(fd);
	return (struct python_walk){count, !frame};
}

/* 0 if a code object has no such attribute. */
static uintptr_t code_member(const char *name)
{
	const struct {
		const char *name;
		int type;
		uintptr_t offset;
		int flags;
		const char *doc;
	} *member = (const void *)word_at(api.code_type + TYPE_MEMBERS);
	while (member && member->name && strcmp(member->name, name) != 0)
		member++;
	return member && member->name ? member->offset : 0;
}

static void *find(const char *name)
{
	return dlsym(RTLD_DEFAULT, name);
}

static bool find_api(const char *version)
{
	int minor = starts_with(version, "3.") ? (int)strtol(version + 2, NULL, 10) : 0;
	for (const struct python_layout *layout = layouts; layout < layouts + COUNT(layouts); layout++)
		api.layout = layout->minor == minor ? layout : api.layout;
	api.is_running = find("Py_IsInitialized");
	api.thread_state = find("PyGILState_GetThisThreadState");
	api.line_at = find("PyCode_Addr2Line");
	api.code_type = (uintptr_t)find("PyCode_Type");
	api.str_type = (uintptr_t)find("PyUnicode_Type");
	api.bytes_type = (uintptr_t)find("PyBytes_Type");
	if (!api.layout || !api.is_running || !api.thread_state || !api.line_at || !api.code_type)
		return false;
	/* A free-threaded build has more in front of each object's type. */
	if (word_at(api.code_type + OBJECT_TYPE) != (uintptr_t)find("PyType_Type"))
		return false;
	api.name = code_member("co_qualname") ?: code_member("co_name");
	api.file = code_member("co_filename");
	api.lines = code_member("co_linetable") ?: code_member("co_lnotab");
	api.code_size = word_at(api.code_type + TYPE_BASIC_SIZE);
	return api.name && api.file && api.lines;
}

static bool find_loop(void)
{
	Dl_info where;
	const ElfW(Sym) *symbol = NULL;
	struct image image;
	void *loop = find("_PyEval_EvalFrameDefault");
	if (!loop || !dladdr1(loop, &where, (void **)&symbol, RTLD_DL_SYMENT) || !symbol ||
	    !image_at((uintptr_t)loop, &image))
		return false;
	python.loop = (uintptr_t)loop;
	python.loop_size = symbol->st_size;
	image_roles[image.number] = IMAGE_OF_INTERPRETER;
	return true;
}

static void start_track(struct live_track *track)
{
	if (track->thread || !this_walker)
		return;
	const char *(*version)(void) = find("Py_GetVersion");
	if (version && find_api(version()) && find_loop())
		__atomic_store_n(&python.frames, walk_frames, __ATOMIC_RELEASE);
	else if (version)
		TROUBLE("paths have no Python frames: those of CPython 3.9 to 3.14 can be read, unless it is free-threaded");
	dlerror(); /* the program must not find our failures there */
}

const struct source python_source = {"python", .track_start = start_track};
