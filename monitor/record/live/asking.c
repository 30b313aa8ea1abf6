#include "monitor/record/live/asking.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "monitor/base/io.h"
#include "monitor/part/clock.h"
#include "monitor/record/gather/folders.h"

enum { NAP_MICROSECONDS = 40000 };
static const int64_t PATIENCE = 5 * SECOND;

struct asking {
	struct map *hosts;
	int drop;
	bool at_home;
	uint64_t request;
};

/* Whether it differs from the one before. */
static bool read_answer(const struct asking *asking, struct asked_host *host)
{
	struct copies_answer answer;
	int fd = openat(asking->drop, word_format("%s/" COPIES_ANSWER, host->key->text)->text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	bool is_new = read_fully(fd, &answer, sizeof answer, 0) && memcmp(&answer, &host->answer, sizeof answer) != 0;
	if (is_new) {
		host->answer = answer;
		host->answer.host[sizeof answer.host - 1] = 0;
		host->parts.length = 0;
		host->is_silent = false;
		for (struct copied_part part; read_fully(fd, &part, sizeof part, sizeof answer + host->parts.length);)
			*BUFFER_PUSH(&host->parts, struct copied_part) = part;
	}
	close(fd);
	return is_new;
}

static void find_hosts(const struct asking *asking)
{
	int fd = openat(asking->drop, COPIES_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : must_alloc(fdopendir(fd));
	for (struct dirent *entry; listing && (entry = readdir(listing));)
		if (entry->d_name[0] != '.' && !starts_with(entry->d_name, COPIES_REQUEST))
			map_get(asking->hosts, &(const struct word *){word_format(COPIES_FOLDER "/%s", entry->d_name)});
	if (listing)
		closedir(listing);
}

static bool is_asked(const struct asked_host *host)
{
	return host->answer.when.wall && !host->is_own && !host->answer.has_left;
}

/* Makes it at least `wanted`, and gives what it was. Readers may overtake one another. */
static uint64_t raise_request(const struct asking *asking, const char *name, uint64_t wanted)
{
	uint64_t number = 0;
	int fd = openat(asking->drop, word_format(COPIES_FOLDER "/%s", name)->text, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return 0;
	number = read_fully(fd, &number, sizeof number, 0) ? number : 0;
	if (number < wanted)
		(void)!pwrite(fd, &wanted, sizeof wanted, 0);
	close(fd);
	return number;
}

static uint64_t raise_requests(const struct asking *asking, uint64_t wanted)
{
	uint64_t home = asking->at_home ? 0 : raise_request(asking, COPIES_HOME_REQUEST, wanted);
	uint64_t others = raise_request(asking, COPIES_REQUEST, wanted);
	return GREATER(home, others);
}

/* Gives how many are still awaited. */
static size_t hear_answers(const struct asking *asking, int64_t *deadline)
{
	size_t awaited = 0;
	MAP_EACH (asking->hosts, struct asked_host, host) {
		if (host->is_fresh || !is_asked(host))
			continue;
		if (read_answer(asking, host))
			*deadline = clock_nanoseconds() + PATIENCE;
		host->is_fresh = host->answer.request >= asking->request;
		awaited += !host->is_fresh && !host->is_silent && is_asked(host);
	}
	return awaited;
}

static int await_answers(struct asking *asking, bool (*is_needless)(void *), void *context)
{
	asking->request = raise_requests(asking, 0) + 1;
	int64_t deadline = clock_nanoseconds() + PATIENCE;
	for (;; usleep(NAP_MICROSECONDS)) {
		raise_requests(asking, asking->request);
		if (!hear_answers(asking, &deadline) || clock_nanoseconds() > deadline || is_needless(context))
			break;
		if (interrupted())
			return -1;
	}
	/* A copier also answers for the other folders on its host, which were not known before. */
	find_hosts(asking);
	MAP_EACH (asking->hosts, struct asked_host, host) {
		if (!host->answer.when.wall && read_answer(asking, host))
			host->is_fresh = host->answer.request >= asking->request;
		host->is_silent = !host->is_fresh && is_asked(host);
	}
	return 0;
}

int hosts_ask(struct map *hosts, const char *drop, bool sees_folder, bool (*is_needless)(void *), void *context)
{
	struct asking asking = {hosts, open(drop, O_RDONLY | O_DIRECTORY | O_CLOEXEC), false, 0};
	bool any = false;
	uint64_t clock = clock_start();
	find_hosts(&asking);
	MAP_EACH (hosts, struct asked_host, host) {
		read_answer(&asking, host);
		host->is_fresh = false;
		host->is_own = sees_folder && host->answer.is_home && host->answer.clock == clock;
		asking.at_home |= host->is_own;
		any |= is_asked(host);
	}
	int result = any ? await_answers(&asking, is_needless, context) : 0;
	if (asking.drop >= 0)
		close(asking.drop);
	return result;
}

void hosts_free(struct map *hosts)
{
	MAP_EACH (hosts, struct asked_host, host)
		buffer_free(&host->parts);
	map_free(hosts);
}
