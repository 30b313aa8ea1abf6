/* aims-courier ERRAND FOLDER [HOST...]
 *
 *	clocks	compares the clocks of all hosts, before the run
 *	finish	waits for the run's tasks, or until SIGTERM, and then fetches their parts
 *	fetch	fetches them as they stand, from the HOSTs or from all
 *	serve	answers one of those, on another host
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "monitor/base/map.h"
#include "monitor/courier/courier.h"

enum {
	NAP_MICROSECONDS = 20000,
	QUIET_SECONDS = 3,   /* of waiting, before it is mentioned */
	GRACE_SECONDS = 1,   /* for tasks that are about to end anyway */
	CLOCKS_SECONDS = 20, /* a host that has died must not hold up the run for long */
};

struct child {
	int64_t key; /* its tid */
	bool ended;
};

static struct {
	const char *folder;
	uint64_t machine;
	bool waits;  /* for all tasks, and not just briefly for those of the hosts to be fetched */
	char **only; /* hosts' names */
	struct map hosts, children;
	int messages; /* standard error, which libpvm3 must not use */
} errand = {.hosts = MAP_OF(struct host), .children = MAP_OF(struct child)};

static volatile sig_atomic_t hurried;

static void hurry(int number)
{
	hurried = number;
}

/* The others, of those that are in the machine now. */
static void list_hosts(void)
{
	struct pvmhostinfo *hosts;
	int count, home = pvm_tidtohost(pvm_mytid());
	if (pvm_config(&count, NULL, &hosts) < 0)
		return;
	for (int i = 0; i < count; i++)
		if (pvm_tidtohost(hosts[i].hi_tid) != home) {
			struct host *host = map_get(&errand.hosts, &(int64_t){pvm_tidtohost(hosts[i].hi_tid)});
			host->name = word_of(hosts[i].hi_name)->text;
		}
}

static struct host *host_of(int64_t tid)
{
	return map_find(&errand.hosts, &(int64_t){tid & TID_HOST});
}

static bool is_wanted(const struct host *host)
{
	bool named = !*errand.only;
	for (char **name = errand.only; host && *name; name++)
		named |= strcmp(*name, host->name) == 0;
	return host && host->involved && named;
}

/* Returns the number of writers. */
static int take_survey(const struct buffer *survey)
{
	const int *numbers = BUFFER_ITEMS(survey, int);
	for (size_t i = 1; i < BUFFER_COUNT(survey, int); i++)
		map_get(&errand.children, &(int64_t){numbers[i]});
	return survey->length ? numbers[0] : 0;
}

/* Returns how many of the processes that are waited for still write. */
static int survey_hosts(void)
{
	struct buffer survey = {0};
	survey_folder(errand.folder, errand.machine, &survey);
	int writers = take_survey(&survey) * errand.waits;
	MAP_EACH (&errand.hosts, struct host, host)
		if (host->involved && host_ask(host, errand.folder, ASK_SURVEY, errand.machine, &survey))
			writers += take_survey(&survey) * is_wanted(host);
	buffer_free(&survey);
	list_hosts();
	MAP_EACH (&errand.children, struct child, child)
		if (host_of(child->key))
			host_of(child->key)->involved = true;
	return writers;
}

/* The daemons know of a task from its spawning, before it has a part. */
static int count_running(int enough)
{
	int running = 0;
	MAP_EACH (&errand.children, struct child, child)
		if (running < enough && !child->ended && (errand.waits || is_wanted(host_of(child->key)))) {
			child->ended = pvm_pstat((int)child->key) != PvmOk;
			running += !child->ended;
		}
	return running;
}

/* A task may spawn others, so the run is over only when a survey made after the last task's end finds no new one. */
static void wait_for_tasks(void)
{
	int64_t deadline = clock_nanoseconds() + (errand.waits ? QUIET_SECONDS : GRACE_SECONDS) * SECOND;
	for (;;) {
		bool late = clock_nanoseconds() > deadline, stops = hurried || (late && !errand.waits);
		size_t known = errand.children.count;
		int running = stops ? 0 : count_running(1), writers = running && !late ? 0 : survey_hosts();
		if (errand.children.count > known)
			continue;
		if (stops || !(running || writers))
			return;
		if (late) {
			running = count_running(INT_MAX);
			dprintf(errand.messages, "aimsfs: waiting for %d PVM %s to end; Ctrl-C keeps what there is\n",
				GREATER(running, writers), GREATER(running, writers) == 1 ? "task" : "tasks");
			deadline = INT64_MAX;
		}
		usleep(NAP_MICROSECONDS);
	}
}

static void bring_parts_home(void)
{
	wait_for_tasks();
	MAP_EACH (&errand.hosts, struct host, host) {
		if (is_wanted(host)) {
			host_compare_clock(host, errand.folder);
			host_fetch(host, errand.folder);
		}
		host_leave(host);
	}
}

static void compare_clocks(void)
{
	list_hosts();
	MAP_EACH (&errand.hosts, struct host, host) {
		host_compare_clock(host, errand.folder);
		host_leave(host);
	}
}

/* The command may have had a daemon of its own, and may have halted it. */
static bool find_daemon(void)
{
	char address[ADDRESS_BYTES] = "";
	read_start(word_format("%s/" DAEMON_FILE, errand.folder)->text, address, sizeof address);
	errand.machine = machine_key(address);
	return *address && (*address != '/' || access(address, F_OK) == 0) && setenv("PVMSOCK", address, 1) == 0;
}

static void set_up_process(void)
{
	errand.messages = dup(STDERR_FILENO);
	int nothing = open("/dev/null", O_RDWR);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nothing, fd);
	signal(SIGTTOU, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	sigset_t none;
	sigemptyset(&none);
	signal(SIGTERM, hurry);
	sigprocmask(SIG_SETMASK, &none, NULL);
	unsetenv("PVM_EXPORT");
	unsetenv("PVMTASK");
}

static bool enrol(void)
{
	int context = pvm_mytid() < 0 ? -1 : pvm_newcontext();
	return context >= 0 && pvm_setcontext(context) >= 0;
}

int main(int argc, char **argv)
{
	if (argc < 3) {
		say("this program is run by `aimsfs record`");
		return 2;
	}
	errand.folder = argv[2];
	errand.only = argv + 3;
	errand.waits = strcmp(argv[1], "finish") == 0;
	set_up_process();
	if (strcmp(argv[1], "serve") == 0) {
		serve(errand.folder);
	} else if (strcmp(argv[1], "clocks") == 0) {
		alarm(CLOCKS_SECONDS);
		if (enrol())
			compare_clocks();
	} else if (find_daemon() && enrol()) {
		bring_parts_home();
	}
	return pvm_exit() < 0;
}
