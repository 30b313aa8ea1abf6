/* PMI: requests and replies in text, over a socket. MPICH has its client built in, and Slurm allows a rank only one
 * greeting, so the monitor can neither call a client nor be one. It waits until MPI writes its first barrier, which
 * shows the socket and the version, and slips its own requests in before.
 *
 * MPICH 5 under its own launcher, Hydra, starts without a barrier of all ranks, and a key that is put does not spread.
 * There the key goes to Hydra's name service, which takes a name only once. A rank that misses another's key enters it
 * as absent, so all agree even about a rank that was merely late: that one finds its name taken, and stays silent. */
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/probe.h"
#include "monitor/guest/hooks/hooks.h"
#include "monitor/guest/mpi/launcher/store.h"

#define BARRIER_1 "cmd=barrier_in\n"
#define BARRIER_2 "cmd=kvs-fence;"
#define EARLY_REQUEST "cmd=get_appnum\n" /* follows the greeting */
#define SERVICE "service=aimsfs-%s-%d"
#define KEY "key=aimsfs-%d"
#define VALUE "value=listens"

/* A message of version 1 is a line. One of version 2 starts with its length, in this many characters. */
enum { LENGTH_DIGITS = 6, MESSAGE_MAX = 1024, NAME_MAX_BYTES = 256 };

static int server, version;
static char store_name[NAME_MAX_BYTES + 1], reply[MESSAGE_MAX + 1];

static bool receive(char *into, size_t length)
{
	for (ssize_t got; length; into += got, length -= (size_t)got)
		if ((got = TEMP_FAILURE_RETRY(recv(server, into, length, 0))) <= 0)
			return false;
	*into = 0;
	return true;
}

static bool receive_reply(void)
{
	if (version == 2) {
		size_t length = receive(reply, LENGTH_DIGITS) ? strtoul(reply, NULL, 10) : SIZE_MAX;
		return length <= MESSAGE_MAX && receive(reply, length);
	}
	for (char *at = reply; at < reply + MESSAGE_MAX && receive(at, 1); at++)
		if (*at == '\n')
			return true;
	return false;
}

/* Returns the reply, which is empty after a failure. */
static __attribute__((format(printf, 1, 2))) const char *ask(const char *format, ...)
{
	char request[MESSAGE_MAX], message[LENGTH_DIGITS + MESSAGE_MAX];
	va_list arguments;
	va_start(arguments, format);
	int length = vsnprintf(request, sizeof request, format, arguments);
	va_end(arguments);
	length = version == 1 ? snprintf(message, sizeof message, "%s\n", request)
			      : snprintf(message, sizeof message, "%-*d%s", LENGTH_DIGITS, length, request);
	bool sent = TEMP_FAILURE_RETRY(send(server, message, (size_t)length, MSG_NOSIGNAL)) == length;
	return sent && receive_reply() ? reply : "";
}

static bool find_store_name(void)
{
	const char *field = version == 1 ? strstr(ask("cmd=get_my_kvsname"), " kvsname=")
					 : strstr(ask("cmd=job-getid;"), ";jobid=");
	return field && sscanf(strchr(field, '=') + 1, "%256[^ ;\n]", store_name) == 1;
}

static bool put(int rank)
{
	return strstr(version == 1 ? ask("cmd=put kvsname=%s " KEY " " VALUE, store_name, rank)
				   : ask("cmd=kvs-put;" KEY ";" VALUE ";", rank),
		      "rc=0");
}

static bool has(int rank)
{
	return strstr(version == 1 ? ask("cmd=get kvsname=%s " KEY, store_name, rank)
				   : ask("cmd=kvs-get;jobid=%s;srcid=%d;" KEY ";", store_name, rank, rank),
		      VALUE);
}

static bool holds_at(const char *bytes, size_t length, size_t offset, const char *text)
{
	return length >= offset + strlen(text) && memcmp(bytes + offset, text, strlen(text)) == 0;
}

static bool publish(int rank, const char *state)
{
	return strstr(ask("cmd=publish_name " SERVICE " port=%s", store_name, rank, state), "rc=0");
}

static bool is_published(int rank)
{
	return strstr(ask("cmd=lookup_name " SERVICE, store_name, rank), "port=listens");
}

static bool has_published(int rank)
{
	return is_published(rank) || (!publish(rank, "absent") && is_published(rank));
}

/* The rank, or -1 if there is no store to use. */
static int join(int fd, int spoken)
{
	const char *rank = getenv(getenv("PMI_FD") ? "PMI_RANK" : "PMI_ID");
	server = fd;
	version = spoken;
	return rank && find_store_name() ? (int)strtol(rank, NULL, 10) : -1;
}

static bool is_recent_hydra(void)
{
	return getenv("MPI_LOCALNRANKS") && getenv("PMI_HOSTNAME");
}

void pmi_writing(int fd, const void *bytes, size_t length)
{
	static bool past_barrier;
	if (!store_key_is_due() || past_barrier)
		return;
	KEEP_ERRNO;
	bool first = holds_at(bytes, length, 0, BARRIER_1);
	if (first || holds_at(bytes, length, LENGTH_DIGITS, BARRIER_2)) {
		int rank = join(fd, first ? 1 : 2);
		store_key_sent(rank >= 0 && put(rank) ? has : NULL);
		past_barrier = true;
	} else if (holds_at(bytes, length, 0, EARLY_REQUEST) && is_recent_hydra()) {
		int rank = join(fd, 1);
		store_key_sent(rank >= 0 && publish(rank, "listens") ? has_published : NULL);
	}
}

static ssize_t watched_write(int fd, const void *bytes, size_t length)
{
	pmi_writing(fd, bytes, length);
	ssize_t written = write(fd, bytes, length);
	count_known_bytes(true, GREATER(written, 0));
	return written;
}

const struct hook_set pmi_hooks = {HOOK_IMPORTS,
				   (const char *const[]){"PMPI_Wtick", "PMI_Barrier", "PMI2_KVS_Fence", NULL},
				   &(const struct hook){"write", watched_write, NULL}, 1};
