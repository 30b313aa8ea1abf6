/* Keeps the sampler out of the program's way, and out of its sight: asked about our signal, libc tells what the program
 * has set. Some libraries, such as PETSc, take it for a crash, and never get one. Then it stays ours until one comes.
 */
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "monitor/guest/stacks/sampler.h"

static const int contested[] = {SAMPLE_SIGNAL, SIGPROF, SIGVTALRM};

static bool is_taken;
static struct sigaction programs_action; /* for our signal, while we have it */

static int (*real_sigaction)(int, const struct sigaction *, struct sigaction *);
static sighandler_t (*real_signal)(int, sighandler_t), (*real_sysv_signal)(int, sighandler_t),
	(*real_sigset)(int, sighandler_t);
static int (*real_sigprocmask)(int, const sigset_t *, sigset_t *),
	(*real_pthread_sigmask)(int, const sigset_t *, sigset_t *);

static bool is_function(sighandler_t handler)
{
	return handler != SIG_DFL && handler != SIG_IGN && handler != SIG_ERR && handler != SIG_HOLD;
}

/* The handler that signal() has given SIGSEGV too. One with a real use for our signal must have it at once: the kernel
 * drops a signal for a thread on which one of ours is pending. */
static bool reports_crashes(const struct sigaction *action)
{
	struct sigaction crash;
	return (action->sa_flags & (SA_RESTART | SA_SIGINFO)) == SA_RESTART && sigaction(SIGSEGV, NULL, &crash) == 0 &&
	       crash.sa_handler == action->sa_handler;
}

static bool is_in_the_way(int signal, const struct sigaction *action)
{
	return is_function(action->sa_handler) && (signal != SAMPLE_SIGNAL || !reports_crashes(action));
}

int signals_take(void)
{
	struct sigaction action;
	for (size_t i = 0; i < COUNT(contested); i++)
		if (sigaction(contested[i], NULL, &action) < 0 || is_in_the_way(contested[i], &action))
			return contested[i];
	sigaction(SAMPLE_SIGNAL, NULL, &programs_action);
	action = (struct sigaction){.sa_sigaction = sample_take, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
	memset(&action.sa_mask, 0xff,
	       sizeof action.sa_mask); /* sigfillset leaves out the signal that cancels a thread */
	is_taken = sigaction(SAMPLE_SIGNAL, &action, NULL) == 0;
	return is_taken ? 0 : SAMPLE_SIGNAL;
}

/* To ignore the signal first discards those that are on their way. */
static void restore_programs_action(void)
{
	sigaction(SAMPLE_SIGNAL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
	sigaction(SAMPLE_SIGNAL, &programs_action, NULL);
}

void signals_give_back(void)
{
	if (__atomic_exchange_n(&is_taken, false, __ATOMIC_RELAXED))
		restore_programs_action();
}

/* The kernel delivers it anew, on the stack and under the mask that the program has asked for. That happens as we
 * return, unless a call such as sigsuspend had let it in, whose mask ends then. */
void signals_pass_on(siginfo_t *info, const ucontext_t *context)
{
	if (!is_function(programs_action.sa_handler))
		return;
	sampler_stop(SAMPLE_SIGNAL);
	if (sampler_is_here())
		signals_give_back();
	else
		restore_programs_action();
	syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), SAMPLE_SIGNAL, info);
	sigset_t mask = context->uc_sigmask;
	if (sigismember(&mask, SAMPLE_SIGNAL) == 1 && sigdelset(&mask, SAMPLE_SIGNAL) == 0)
		pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* True if the signal stays ours, so that the action is only to be remembered. That may be NULL. */
static bool hear_of(int signal, const struct sigaction *action)
{
	for (size_t i = 0; is_taken && action && i < COUNT(contested); i++)
		if (signal == contested[i] && is_in_the_way(signal, action) && sampler_is_here()) {
			sampler_stop(signal);
			signals_give_back();
			sampler_tell_stop();
		}
	return is_taken && signal == SAMPLE_SIGNAL && sampler_is_here();
}

static int on_sigaction(int signal, const struct sigaction *action, struct sigaction *before)
{
	if (!hear_of(signal, action))
		return real_sigaction(signal, action, before);
	struct sigaction earlier = programs_action;
	if (action)
		programs_action = *action;
	if (before)
		*before = earlier;
	return 0;
}

static sighandler_t set_handler(sighandler_t (*real)(int, sighandler_t), int signal, sighandler_t handler, int flags)
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
	if (!hear_of(signal, &action) || handler == SIG_ERR)
		return real(signal, handler);
	sighandler_t earlier = programs_action.sa_handler;
	programs_action = action;
	return earlier;
}

static sighandler_t on_signal(int signal, sighandler_t handler)
{
	return set_handler(real_signal, signal, handler, SA_RESTART);
}

static sighandler_t on_sysv_signal(int signal, sighandler_t handler)
{
	return set_handler(real_sysv_signal, signal, handler, 0);
}

/* It changes the mask too, and is too rare to follow. */
static sighandler_t on_sigset(int signal, sighandler_t handler)
{
	hear_of(signal, &(struct sigaction){.sa_handler = signal == SAMPLE_SIGNAL ? (sighandler_t)abort : handler});
	return real_sigset(signal, handler);
}

static int change_mask(int (*real)(int, const sigset_t *, sigset_t *), int how, const sigset_t *set, sigset_t *before)
{
	if (!set || !sampler_is_on())
		return real(how, set, before);
	bool named = sigismember(set, SAMPLE_SIGNAL) == 1;
	if (named && (how == SIG_BLOCK || how == SIG_SETMASK))
		sampler_pause();
	int result = real(how, set, before);
	if (result == 0 && how == (named ? SIG_UNBLOCK : SIG_SETMASK))
		sampler_resume();
	return result;
}

static int on_sigprocmask(int how, const sigset_t *set, sigset_t *before)
{
	return change_mask(real_sigprocmask, how, set, before);
}

static int on_pthread_sigmask(int how, const sigset_t *set, sigset_t *before)
{
	return change_mask(real_pthread_sigmask, how, set, before);
}

#define HOOK(name, as) \
	{ \
#name, on_##as, (void **)&real_##as \
	}
static const struct hook hooks[] = {
	HOOK(sigaction, sigaction), HOOK(signal, signal),	    HOOK(__sysv_signal, sysv_signal),
	HOOK(sigset, sigset),	    HOOK(sigprocmask, sigprocmask), HOOK(pthread_sigmask, pthread_sigmask),
};

const struct hook_set signal_hooks = {HOOK_EXPORTS_LATE, libc_marks, hooks, COUNT(hooks)};
