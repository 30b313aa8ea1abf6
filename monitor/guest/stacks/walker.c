#include "monitor/guest/stacks/walker.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "monitor/guest/core/notes.h"
#include "monitor/guest/stacks/images.h"

enum { GUARD_BYTES = 64 << 10, CUT_FRAMES = 4, PATHS_FOR_CUTS = PROCESS_PATHS_MAX / 4 };

/* A stack without a limit seems to reach down to the heap. */
#define STACK_BYTES_MAX (1ULL << 32)

PER_THREAD struct stack_walker *this_walker;
struct stack_walker *walkers;
int64_t sample_period = SECOND / DEFAULT_SAMPLE_RATE;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_exit;
static bool have_thread_exit;

/* Below the side stack lies memory that cannot be touched. */
static struct stack_walker *walker_make(void)
{
	size_t size = SIDE_STACK_BYTES + sizeof(struct stack_walker);
	char *memory = mmap(NULL, GUARD_BYTES + size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	if (memory == MAP_FAILED)
		return NULL;
	mprotect(memory, GUARD_BYTES, PROT_NONE);
	struct stack_walker *walker = (struct stack_walker *)(void *)(memory + GUARD_BYTES + SIDE_STACK_BYTES);
	walker->side_stack = memory + GUARD_BYTES;
	walker->next = walkers;
	__atomic_store_n(&walkers, walker, __ATOMIC_RELEASE);
	return walker;
}

static struct stack_walker *walker_of(pid_t tid)
{
	struct stack_walker *walker = __atomic_load_n(&walkers, __ATOMIC_ACQUIRE);
	while (walker && !(walker->is_taken && walker->tid == tid))
		walker = walker->next;
	return walker;
}

static void walker_assign(struct stack_walker *walker, pid_t tid)
{
	walker->is_taken = true;
	walker->is_busy = walker->is_adopted = false;
	walker->tid = tid;
	walker->calls.epoch = 0;
	walker->python.state = 0;
	walker->reading = (struct cpu_reading){0};
	walker->unwinder.stack_low = walker->unwinder.stack_high = 0;
}

static struct stack_walker *walker_take(pid_t tid)
{
	struct stack_walker *walker = walkers;
	while (walker && (walker->is_taken || walker->has_track))
		walker = walker->next;
	if (!walker && !(walker = walker_make()))
		return NULL;
	walker_assign(walker, tid);
	walker->timer.is_carried = false;
	stream_begin_thread(&walker->stream, (uint64_t)sample_period);
	return walker;
}

static void walker_release(void *context)
{
	struct stack_walker *walker = context;
	if (walker != this_walker) /* the parent's, in a forked child */
		return;
	KEEP_ERRNO;
	AT_OWN_WORK;
	if (walker->releasing)
		walker->releasing(walker);
	if (this_track)
		this_track->walker = NULL;
	this_walker = NULL;
	pthread_mutex_lock(&lock);
	walker->is_taken = false;
	pthread_mutex_unlock(&lock);
}

static void find_stack(struct unwinder *unwinder)
{
	pthread_attr_t attributes;
	void *low;
	size_t size;
	if (pthread_getattr_np(pthread_self(), &attributes) != 0)
		return;
	if (pthread_attr_getstack(&attributes, &low, &size) == 0) {
		unwinder->stack_low = (uintptr_t)low + size - LESSER(size, STACK_BYTES_MAX);
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		unwinder->stack_high = (uintptr_t)low + size;
	}
	pthread_attr_destroy(&attributes);
}

static void make_own(struct stack_walker *walker)
{
	this_walker = walker;
	walker->is_adopted = false;
	find_stack(&walker->unwinder);
	if (have_thread_exit)
		pthread_setspecific(thread_exit, walker);
}

struct stack_walker *walker_get(void)
{
	if (this_walker && !this_walker->is_adopted)
		return this_walker;
	KEEP_ERRNO;
	pid_t tid = (pid_t)syscall(SYS_gettid);
	pthread_mutex_lock(&lock);
	struct stack_walker *walker = walker_of(tid) ?: walker_take(tid);
	pthread_mutex_unlock(&lock);
	if (!walker) {
		note_no_memory();
		return NULL;
	}
	make_own(walker);
	return walker;
}

void walker_give_up(void)
{
	if (this_walker)
		walker_release(this_walker);
}

void walker_inherit(struct stack_walker *walker)
{
	walker_give_up();
	pthread_mutex_lock(&lock);
	walker_assign(walker, (pid_t)syscall(SYS_gettid));
	pthread_mutex_unlock(&lock);
	make_own(walker);
}

void walker_tie(struct stack_walker *walker, bool has_track)
{
	pthread_mutex_lock(&lock);
	walker->has_track = has_track;
	pthread_mutex_unlock(&lock);
}

struct stack_walker *walker_if_any(void)
{
	if (this_walker)
		return this_walker;
	struct stack_walker *walker = walker_of((pid_t)syscall(SYS_gettid));
	return walker && walker->is_adopted ? this_walker = walker : NULL;
}

struct stack_walker *walker_adopt(pid_t tid)
{
	pthread_mutex_lock(&lock);
	struct stack_walker *walker = walker_of(tid) ? NULL : walker_take(tid);
	if (walker)
		walker->is_adopted = true;
	pthread_mutex_unlock(&lock);
	return walker;
}

void walkers_start(void)
{
	have_thread_exit = have_thread_exit || pthread_key_create(&thread_exit, walker_release) == 0;
	paths_forget();
	images_forget();
}

void walkers_forget(void)
{
	if (this_walker)
		stream_forget(&this_walker->stream);
	walkers = this_walker = NULL;
	lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static enum image_role role_of(uint64_t frame)
{
	return image_roles[frame_image(frame)];
}

/* Where the frames end that Python has called. A compiler may have moved part of the interpreter's loop elsewhere, and
 * then its first frame of any sort has to do. -1 if the walk was cut before that. */
static int python_boundary(const struct unwinder *unwinder, int first)
{
	int boundary = -1;
	for (int i = first; i < unwinder->count; i++) {
		if (unwinder->addresses[i] - python.loop < python.loop_size)
			return i;
		if (boundary < 0 && role_of(unwinder->frames[i]) == IMAGE_OF_INTERPRETER)
			boundary = i;
	}
	return boundary;
}

int walker_keep_frames(struct stack_walker *walker, int first, bool under_python)
{
	const struct unwinder *unwinder = &walker->unwinder;
	int count = 0, end = under_python ? python_boundary(unwinder, first) : unwinder->count;
	for (int i = first; i < (end < 0 ? unwinder->count : end); i++) {
		enum image_role role = role_of(unwinder->frames[i]);
		if (role == IMAGE_ORDINARY || (role == IMAGE_OF_INTERPRETER && !under_python) ||
		    (role == IMAGE_OF_MONITOR && !i && !first))
			walker->frames[count++] = unwinder->frames[i];
	}
	if (end < 0)
		walker->frames[count++] = frame_make(IMAGE_UNKNOWN, 0);
	return count;
}

uint32_t walker_path(struct stack_walker *walker, const uint64_t *frames, int count, bool is_whole, uint32_t limit)
{
	struct path_asker asker = {&walker->stream, limit};
	uint32_t path = path_extend_all(asker, is_whole ? 0 : PATH_CUT, frames, count);
	asker.limit += PATHS_FOR_CUTS;
	return path == PATH_REFUSED ? path_extend_all(asker, PATH_CUT, frames, LESSER(count, CUT_FRAMES)) : path;
}
