#include "filters/text/ticker.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "monitor/base/decimal.h"

enum { TICK_NANOSECONDS = SECOND / 4, LABEL_MAX = 48, PATIENCE_MILLISECONDS = 100 };

/* At the cursor, the text must not wrap, or it could not be erased. */
static const struct {
	const char *first, *before, *after, *erase;
} escapes[] = {
	[NOTICE_AT_CURSOR] = {"", "\0337\033[?7l", "\033[K\033[?7h\0338", "\033[K"},
	[NOTICE_IN_TITLE] = {"\033[22;2t", "\033]2;", "\a", TITLE_RESTORE},
};

struct ticker {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	pthread_t thread;
	bool has_thread, is_idle, is_stopping;
	LIST_HEAD(, progress_notice) notices;
};

bool terminal_is_raw(int fd)
{
	struct termios modes;
	return tcgetattr(fd, &modes) == 0 && !(modes.c_lflag & ICANON);
}

static bool takes_output(int fd, int milliseconds)
{
	return poll(&(struct pollfd){fd, POLLOUT, 0}, 1, milliseconds) > 0;
}

/* A terminal that is stopped must not hold up the work. */
static void send_text(int fd, const char *text)
{
	ssize_t sent = 1;
	while (*text && sent > 0 && takes_output(fd, PATIENCE_MILLISECONDS))
		if ((sent = write(fd, text, strlen(text))) > 0)
			text += sent;
}

static void erase(struct progress_notice *notice)
{
	if (notice->place == NOTICE_HIDDEN)
		return;
	send_text(notice->terminal, escapes[notice->place].erase);
	close(notice->terminal);
	notice->place = NOTICE_HIDDEN;
}

/* A long path keeps its end, which names the file. */
static void describe(const struct progress_notice *notice, char *text, size_t size)
{
	char progress[64];
	if (notice->meter->is_told)
		meter_describe(notice->meter, progress, sizeof progress);
	else
		snprintf(progress, sizeof progress, "%lld s", meter_age(notice->meter) / SECOND);
	size_t excess = strlen(notice->label) - LESSER(strlen(notice->label), (size_t)LABEL_MAX);
	snprintf(text, size, "%s%s: %s", excess ? "..." : "", notice->label + excess, progress);
	for (char *c = text; *c; c++)
		if ((unsigned char)*c < ' ' || (unsigned char)*c > '~')
			*c = '?';
}

static void draw(struct progress_notice *notice, enum notice_place place)
{
	char text[128], all[sizeof text + 32];
	describe(notice, text, sizeof text);
	snprintf(all, sizeof all, "%s%s%s%s", notice->place == place ? "" : escapes[place].first, escapes[place].before,
		 text, escapes[place].after);
	notice->place = place;
	send_text(notice->terminal, all);
}

/* A raw terminal under flowing output is a pager's, whose user is reading and not waiting. */
static void update(struct progress_notice *notice)
{
	if (meter_age(notice->meter) < SECOND)
		return;
	enum notice_place place = notice->output_at < meter_now() - SECOND ? NOTICE_AT_CURSOR : NOTICE_IN_TITLE;
	int fd = notice->open_terminal(notice->context, place);
	bool shows = fd >= 0 && !(place == NOTICE_IN_TITLE && terminal_is_raw(fd));
	if (!shows || place != notice->place)
		erase(notice);
	if (shows && takes_output(fd, 0)) {
		if (notice->place != NOTICE_HIDDEN)
			close(notice->terminal);
		notice->terminal = fd;
		draw(notice, place);
	} else if (fd >= 0) {
		close(fd);
	}
}

static void await_tick(struct ticker *ticker)
{
	struct timespec due;
	clock_gettime(CLOCK_REALTIME, &due);
	due.tv_nsec += TICK_NANOSECONDS;
	due = (struct timespec){due.tv_sec + due.tv_nsec / SECOND, due.tv_nsec % SECOND};
	pthread_cond_timedwait(&ticker->changed, &ticker->lock, &due);
}

static void *tick(void *context)
{
	struct ticker *ticker = context;
	pthread_mutex_lock(&ticker->lock);
	while (!ticker->is_stopping) {
		if ((ticker->is_idle = LIST_EMPTY(&ticker->notices)))
			pthread_cond_wait(&ticker->changed, &ticker->lock);
		else
			await_tick(ticker);
		for (struct progress_notice *notice = LIST_FIRST(&ticker->notices); notice;
		     notice = LIST_NEXT(notice, all))
			update(notice);
	}
	pthread_mutex_unlock(&ticker->lock);
	return NULL;
}

/* Its thread takes no signal: those are for the threads that they are to wake. */
struct ticker *ticker_start(void)
{
	struct ticker *ticker = allocate(1, sizeof *ticker);
	*ticker = (struct ticker){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	ticker->has_thread = pthread_create(&ticker->thread, NULL, tick, ticker) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return ticker;
}

void ticker_stop(struct ticker *ticker)
{
	pthread_mutex_lock(&ticker->lock);
	ticker->is_stopping = true;
	pthread_cond_signal(&ticker->changed);
	pthread_mutex_unlock(&ticker->lock);
	if (ticker->has_thread)
		pthread_join(ticker->thread, NULL);
	free(ticker);
}

void ticker_add(struct ticker *ticker, struct progress_notice *notice)
{
	pthread_mutex_lock(&ticker->lock);
	LIST_INSERT_HEAD(&ticker->notices, notice, all);
	notice->is_listed = true;
	if (ticker->is_idle)
		pthread_cond_signal(&ticker->changed);
	pthread_mutex_unlock(&ticker->lock);
}

void ticker_remove(struct ticker *ticker, struct progress_notice *notice)
{
	pthread_mutex_lock(&ticker->lock);
	erase(notice);
	if (notice->is_listed)
		LIST_REMOVE(notice, all);
	notice->is_listed = false;
	pthread_mutex_unlock(&ticker->lock);
}

void ticker_give_way(struct ticker *ticker, struct progress_notice *notice)
{
	pthread_mutex_lock(&ticker->lock);
	notice->output_at = OUTPUT_FLOWS;
	if (notice->place == NOTICE_AT_CURSOR)
		erase(notice);
	pthread_mutex_unlock(&ticker->lock);
}
