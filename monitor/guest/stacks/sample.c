/* The signal handler. It may have interrupted anything: malloc, the loader, an exception, or the monitor. */
#include "monitor/guest/stacks/sampler.h"

#include "monitor/guest/stacks/images.h"
#include "monitor/guest/stacks/resident.h"

struct tick {
	struct stack_walker *walker;
	const ucontext_t *context;
	int64_t time;
	uint64_t periods;
};

static void record_inside(const struct tick *tick, const struct call *call)
{
	STREAM_PUT(&tick->walker->stream, RECORD_INSIDE, (uint64_t)tick->time, tick->periods, call->name,
		   !!(call->site & SITE_IS_PATH), call->site & ~SITE_IS_PATH);
}

/* The C library's routines are not the program's while the monitor calls them. */
static void blame_monitor(struct unwinder *unwinder)
{
	own_samples--;
	for (int i = 0; i < unwinder->count; i++)
		if (image_roles[frame_image(unwinder->frames[i])] == IMAGE_OF_MONITOR) {
			for (int inner = 0; inner < i; inner++)
				unwinder->frames[inner] = unwinder->frames[i];
			return;
		}
}

static void record_stack(const struct tick *tick)
{
	struct stack_walker *walker = tick->walker;
	struct registers registers;
	registers_of_signal(&registers, tick->context);
	unwind(&walker->unwinder, &registers);
	if (own_samples)
		blame_monitor(&walker->unwinder);
	uint64_t *frames = walker->frames, *outer_frames = frames + WALK_FRAMES_MAX + 1;
	struct python_walk outer = python.frames ? python.frames(walker, outer_frames, true) : (struct python_walk){0};
	int count = walker_keep_frames(walker, 0, outer.count);
	memmove(frames + count, outer_frames, (size_t)outer.count * sizeof *frames);
	count += outer.count;
	if (!count)
		frames[count++] = frame_make(IMAGE_UNKNOWN, 0);
	bool is_whole = outer.count ? outer.is_whole : walker->unwinder.is_whole;
	uint32_t path = walker_path(walker, frames + 1, count - 1, is_whole, PATHS_FOR_SAMPLES);
	walker_note_region(walker, this_track);
	STREAM_PUT(&walker->stream, RECORD_SAMPLE, (uint64_t)tick->time, tick->periods,
		   path == PATH_REFUSED ? PATH_CUT : path, frame_image(*frames), frame_offset(*frames));
}

static void record(void *context)
{
	const struct tick *tick = context;
	const struct live_track *track = this_track;
	if (probe.mode & MODE_PAUSED) {
		tick->walker->reading.ticks = 0; /* or the pause's time off the processor would be told after it */
		return;
	}
	if (track && !track->depth)
		idle_read(tick->walker, track, track->boundary, tick->time);
	resident_read(tick->walker, tick->time);
	resident_note_faults(tick->walker);
	if (track && track->depth) {
		record_inside(tick, &track->calls[track->depth - 1]);
		return;
	}
	record_stack(tick);
	pace_read();
}

#ifdef __x86_64__
__asm__(".pushsection .text\n"
	".type call_on_stack, @function\n"
	"call_on_stack: .cfi_startproc\n"
	"push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
	"mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
	"mov %rdx, %rsp; call *%rsi\n"
	"leave; .cfi_def_cfa %rsp, 8\n"
	"ret; .cfi_endproc\n"
	".popsection");
#elif defined __aarch64__
__asm__(".pushsection .text\n"
	".balign 4; .type call_on_stack, %function\n"
	"call_on_stack: .cfi_startproc\n"
	"stp x29, x30, [sp, -16]!; .cfi_offset x29, -16; .cfi_offset x30, -8\n"
	"mov x29, sp; .cfi_def_cfa x29, 16\n"
	"mov sp, x2; blr x1; mov sp, x29\n"
	"ldp x29, x30, [sp], 16; .cfi_def_cfa sp, 0; .cfi_restore x29; .cfi_restore x30\n"
	"ret; .cfi_endproc\n"
	".popsection");
#else
#define call_on_stack(context, function, top) function(context)
#endif
__attribute__((visibility("hidden"))) void(call_on_stack)(void *context, void (*function)(void *), char *top);

static bool is_ours(const siginfo_t *info)
{
	const struct stack_walker *walker =
		info->si_code == SI_TIMER ? __atomic_load_n(&walkers, __ATOMIC_ACQUIRE) : NULL;
	while (walker && walker != info->si_value.sival_ptr)
		walker = walker->next;
	return walker;
}

/* The signal may have waited behind a mask that we did not hear of, until a call such as ppoll let it in. */
static bool is_due(const struct stack_walker *walker, const siginfo_t *info, const ucontext_t *context)
{
	if (!walker || info->si_code != SI_TIMER || info->si_value.sival_ptr != walker)
		return false;
	bool was_blocked = sigismember(&context->uc_sigmask, SAMPLE_SIGNAL);
	if (was_blocked)
		sampler_pause();
	return !was_blocked;
}

/* The program's own alternate stack may have room for little more than the kernel's frame. */
void sample_take(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	KEEP_ERRNO;
	struct stack_walker *walker = sampler_is_on() ? walker_if_any() : NULL;
	if (!is_due(walker, info, context)) {
		if (!is_ours(info))
			signals_pass_on(info, context);
		return;
	}
	if (!walker_enter(walker))
		return;
	struct tick tick = {walker, context, clock_ticks(), arrears_pay(walker, info->si_overrun)};
	if ((uintptr_t)__builtin_frame_address(0) - (uintptr_t)walker->side_stack < SIDE_STACK_BYTES)
		record(&tick);
	else
		call_on_stack(&tick, record, walker->side_stack + SIDE_STACK_BYTES);
	walker_leave(walker);
}
