/* Keeps the sampler out of the program's way, and out of its sight: asked about our signal, libc tells what the program
 * has set. */
#include <pthread.h>

#include "monitor/guest/stacks/sampler.h"

static const int contested[] = {SAMPLE_SIGNAL, SIGPROF, SIGVTALRM};

static bool is_taken;
static struct sigaction programs_action; /* for our signal, while we have it: to ignore it, or the default */

static int (*real_sigaction)(int, const struct sigaction *, struct sigaction *);
static sighandler_t (*real_signal)(int, sighandler_t), (*real_sysv_signal)(int, sighandler_t),
	(*real_sigset)(int, sighandler_t);
static int (*real_sigprocmask)(int, const sigset_t *, sigset_t *),
	(*real_pthread_sigmask)(int, const sigset_t *, sigset_t *);

static bool is_function(sighandler_t handler)
{
	return handler != SIG_DFL && handler != SIG_IGN && handler != SIG_ERR && handler != SIG_HOLD;
}

int signals_take(void)
{
	struct sigaction action;
	for (size_t i = 0; i < COUNT(contested); i++)
		if (sigaction(contested[i], NULL, &action) < 0 || is_function(action.sa_handler))
			return contested[i];
	action = (struct sigaction){.sa_sigaction = sample_take, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
	memset(&action.sa_mask, 0xff,
	       sizeof action.sa_mask); /* sigfillset leaves out the signal that cancels a thread */
	is_taken = sigaction(SAMPLE_SIGNAL, &action, &programs_action) == 0;
	return is_taken ? 0 : SAMPLE_SIGNAL;
}

/* By default the signal is ignored, so this also discards those that are on their way. */
void signals_give_back(void)
{
	if (__atomic_exchange_n(&is_taken, false, __ATOMIC_RELAXED))
		sigaction(SAMPLE_SIGNAL, &programs_action, NULL);
}

/* True if the signal stays ours, so that the request is only to be remembered. */
static bool hear_of(int signal, sighandler_t handler)
{
	for (size_t i = 0; is_taken && is_function(handler) && i < COUNT(contested); i++)
		if (signal == contested[i])
			sampler_step_aside(signal);
	return is_taken && signal == SAMPLE_SIGNAL && !is_function(handler);
}

static int on_sigaction(int signal, const struct sigaction *action, struct sigaction *before)
{
	if (!hear_of(signal, action ? action->sa_handler : SIG_DFL))
		return real_sigaction(signal, action, before);
	struct sigaction earlier = programs_action;
	if (action)
		programs_action = *action;
	if (before)
		*before = earlier;
	return 0;
}

static sighandler_t set_handler(sighandler_t (*real)(int, sighandler_t), int signal, sighandler_t handler)
{
	if (!hear_of(signal, handler) || handler == SIG_ERR)
		return real(signal, handler);
	sighandler_t earlier = programs_action.sa_handler;
	programs_action = (struct sigaction){.sa_handler = handler};
	return earlier;
}

static sighandler_t on_signal(int signal, sighandler_t handler)
{
	return set_handler(real_signal, signal, handler);
}

static sighandler_t on_sysv_signal(int signal, sighandler_t handler)
{
	return set_handler(real_sysv_signal, signal, handler);
}

/* It changes the mask too, and is too rare to follow. */
static sighandler_t on_sigset(int signal, sighandler_t handler)
{
	hear_of(signal, signal == SAMPLE_SIGNAL ? (sighandler_t)abort : handler);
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
