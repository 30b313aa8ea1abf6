#include <sys/wait.h>

#include "task.h"

/* Not in pvm3.h: it lets a forked child become a task of its own. */
int pvmendtask(void);

static void touch(const char *name)
{
	fclose(fopen(name, "w"));
}

static void await(const char *name)
{
	for (int i = 0; i < 6000 && access(name, F_OK) < 0; i++)
		usleep(10000);
}

/* The program's own PVM_EXPORT is replaced just before, and must stay as it is. */
static void family(void)
{
	setenv("PVM_EXPORT", "HEIRLOOM", 1);
	setenv("HEIRLOOM", "clock", 1);
	hear(spawn("child", 1, &(int){0}, 1), 1);
	EXPECT(strcmp(getenv("PVM_EXPORT"), "HEIRLOOM") == 0);
}

static void child(void)
{
	tell(parent, 1, hear(spawn("grandchild", 1, &(int){0}, 0), 1));
}

static void grandchild(void)
{
	EXPECT(getenv("HEIRLOOM"));
	printf("hello from the grandchild\n");
	tell(parent, 1, 0);
}

/* The worker is a script that makes no PVM call until the master has gone. */
static void leave_first(void)
{
	char *here = getcwd(NULL, 0),
	     *script = "until [ -e \"$1/go\" ]; do sleep 0.05; done; exec \"$0\" child-alone \"$1\"";
	char *host = getenv("FAR") ? getenv("FAR") : ".";
	pvm_spawn("/bin/sh", (char *[]){"-c", script, (char *)program, here, NULL}, PvmTaskHost, host, 1, NULL);
}

static void use_worker(int far)
{
	int worker = spawn("never-exit", 1, &(int){0}, far);
	pvm_notify(PvmTaskExit, 9, 1, &worker);
	tell(worker, 1, hear(worker, 1));
	pvm_recv(-1, 9);
}

static void child_alone(void)
{
	use_worker(0);
}

/* It ends on a receive, since without pvm_exit the daemon may drop a last message. */
static void never_exit(void)
{
	tell(parent, 1, 0);
	hear(parent, 1);
	exit(0);
}

static void hang(void)
{
	tell(parent, 1, 0);
	pvm_recv(parent, 42);
}

static void kill_workers(void)
{
	int tids[2];
	spawn("hang", 2, tids, 1);
	hear(-1, 1);
	hear(-1, 1);
	pvm_notify(PvmTaskExit, 9, 2, tids);
	await("blocked");
	pvm_kill(tids[0]);
	pvm_sendsig(tids[1], SIGKILL);
	pvm_recv(-1, 9);
	pvm_recv(-1, 9);
	usleep(100000);
}

static void abandon(void)
{
	hear(spawn("hang", 1, &(int){0}, 1), 1);
}

static void deadlock(void)
{
	abandon();
	touch("deadlocked");
	pvm_recv(-1, 43);
}

static void halt(void)
{
	use_worker(1);
	pvm_halt();
}

static void delete_host(void)
{
	use_worker(1);
	EXPECT(pvm_delhosts((char *[]){getenv("FAR")}, 1, NULL) == 1);
}

static void fail_to_spawn(void)
{
	int tids[2];
	EXPECT(pvm_spawn("no-such-worker", NULL, 0, "", 2, tids) == 0 && tids[1] == PvmNoFile);
	tell(me, 1, 0);
	hear(me, 1);
}

static void spawn_static(void)
{
	program = realpath("static", NULL);
	use_worker(0);
}

static void enrol_again(void)
{
	tell(me, 1, 0);
	hear(me, 1);
	pvm_exit();
	me = pvm_mytid();
	int first = me;
	if (fork() == 0) {
		pvmendtask();
		me = pvm_mytid();
		tell(first, 2, 0);
		return;
	}
	hear(-1, 2);
	wait(NULL);
}

static void leave_on_signal(int number)
{
	(void)number;
	pvm_exit(); // NOLINT(bugprone-signal-handler): as many PVM programs do
	_exit(0);
}

static void exit_in_handler(void)
{
	signal(SIGALRM, leave_on_signal);
	ualarm(100000, 0);
	pvm_recv(-1, -1);
}

static void idler(void)
{
	tell(parent, 1, 0);
	sleep(150);
}

static void abandon_idler(void)
{
	hear(spawn("idler", 1, &(int){0}, 0), 1);
}

/* A pipe holds less than is printed before the file is made, so the daemon is busy with its log by then. */
static void chatter(void)
{
	tell(parent, 1, 0);
	hear(parent, 1);
	alarm(150);
	for (long line = 0; puts("chatter") >= 0; line++)
		if (line == 20000)
			touch("chattering");
}

static void hear_chatter(void)
{
	int worker = spawn("chatter", 1, &(int){0}, 0);
	tell(worker, 1, hear(worker, 1));
	pvm_recv(-1, 43);
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{"family", family},
		{"child", child},
		{"grandchild", grandchild},
		{"leave-first", leave_first},
		{"child-alone", child_alone},
		{"never-exit", never_exit},
		{"hang", hang},
		{"kill", kill_workers},
		{"abandon", abandon},
		{"deadlock", deadlock},
		{"halt", halt},
		{"delete-host", delete_host},
		{"fail-to-spawn", fail_to_spawn},
		{"spawn-static", spawn_static},
		{"enrol-again", enrol_again},
		{"exit-in-handler", exit_in_handler},
		{"idler", idler},
		{"abandon-idler", abandon_idler},
		{"chatter", chatter},
		{"hear-chatter", hear_chatter},
		{0},
	};
	return argc < 2 || play(scenes, argv);
}
