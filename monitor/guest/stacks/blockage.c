/* The kernel gives a blocked thread's stack pointer and program counter to its own process. A frame that rests on any
 * other register ends the walk, and the path is then cut. */
#include <dirent.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "monitor/guest/core/files.h"
#include "monitor/guest/stacks/images.h"
#include "monitor/guest/stacks/lookout.h"

/* The fields of /proc/TID/syscall. Outside a system call there are only the first and the last two. */
enum { FIELD_NUMBER, FIELD_OPERATION = 2, FIELD_TIMEOUT = 4, FIELDS = 9 };

static bool read_about(pid_t tid, const char *file, char *text, size_t size)
{
	char path[64];
	snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, file);
	bool was_read = read_start(path, text, size);
	count_known_bytes(false, (int64_t)strlen(text));
	return was_read;
}

bool blockage_read(pid_t tid, struct blockage *blockage)
{
	char text[256] = "", *at = text;
	uintptr_t fields[FIELDS] = {0};
	int count = 0;
	if (!read_about(tid, "syscall", text, sizeof text))
		return false;
	for (char *before = NULL; count < FIELDS && at != before; count += at != before)
		fields[count] = strtoul(before = at, &at, 0);
	if (count < 3)
		return false;
	int operation = (int)fields[FIELD_OPERATION] & ~FUTEX_CLOCK_REALTIME;
	*blockage =
		(struct blockage){fields[count - 2], fields[count - 1],
				  count == FIELDS && fields[FIELD_NUMBER] == SYS_futex && !fields[FIELD_TIMEOUT] &&
					  (operation == FUTEX_WAIT_PRIVATE || operation == FUTEX_WAIT_BITSET_PRIVATE)};
	return true;
}

static void unwind_other(struct unwinder *own, const struct unwinder *other, const struct blockage *blockage)
{
	own->stack_low = other->stack_low;
	own->stack_high = other->stack_high;
	own->is_confined = true;
	do {
		struct registers registers = {blockage->pc, .known = 1ULL << REGISTER_SP, .was_interrupted = true};
		registers.values[REGISTER_SP] = blockage->sp;
		unwind(own, &registers);
	} while (own->met_unknown_code && images_refresh());
	own->is_confined = false;
}

/* The state that the thread has left for us may be stale, unless the interpreter is on its stack. */
static struct python_walk python_of_other(struct stack_walker *own, const struct stack_walker *other, uint64_t *frames)
{
	bool interprets = false;
	for (int i = 0; i < own->unwinder.count; i++)
		interprets |= image_roles[frame_image(own->unwinder.frames[i])] == IMAGE_OF_INTERPRETER;
	uintptr_t state = __atomic_load_n(&other->python.state, __ATOMIC_RELAXED);
	return python.frames && interprets && state ? python_frames_of(own, state, frames) : (struct python_walk){0};
}

uint32_t blockage_path(const struct stack_walker *of, const struct blockage *blockage, int64_t cpu_time)
{
	struct stack_walker *own = walker_get();
	if (!own)
		return 0;
	unwind_other(&own->unwinder, &of->unwinder, blockage);
	uint64_t *frames = own->frames, *outer_frames = frames + WALK_FRAMES_MAX + 1;
	bool has_run = thread_cpu_time(of->tid) != cpu_time;
	struct python_walk outer = has_run ? (struct python_walk){0} : python_of_other(own, of, outer_frames);
	int count = walker_keep_frames(own, 0, outer.count);
	memmove(frames + count, outer_frames, (size_t)outer.count * sizeof *frames);
	count += outer.count;
	if (!count || thread_cpu_time(of->tid) != cpu_time)
		return 0;
	uint32_t path = walker_path(own, frames, count, outer.count ? outer.is_whole : own->unwinder.is_whole,
				    PATHS_FOR_SAMPLES);
	if (path == PATH_REFUSED)
		return 0;
	path_mark_calls(&own->stream, path);
	return path;
}

static bool is_stranger(pid_t tid)
{
	char name[32] = "";
	struct blockage blockage;
	return !(blockage_read(tid, &blockage) && blockage.is_parked) &&
	       !(read_about(tid, "comm", name, sizeof name) && starts_with(name, "aims-"));
}

int strangers_count(bool (*is_known)(pid_t))
{
	DIR *tasks = opendir("/proc/self/task");
	int count = !tasks;
	for (const struct dirent *task; tasks && (task = readdir(tasks));) {
		pid_t tid = (pid_t)strtol(task->d_name, NULL, 10);
		count += tid > 0 && !is_known(tid) && is_stranger(tid);
	}
	if (tasks)
		closedir(tasks);
	return count;
}
