/* starter WAY LIBRARY PROGRAM ARGUMENT: starts the program in that way, with nothing in its environment but an
 * LD_PRELOAD of that library. It knows no MPI. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define WAY(name) if (strcmp(argv[1], name) == 0)

static int await(pid_t child)
{
	int status = 1;
	waitpid(child, &status, 0);
	return status != 0;
}

static int start(char **argv, char **environment, const char *command)
{
	char *program = argv[3], **arguments = argv + 3;
	pid_t child = 0;
	WAY("execve") execve(program, arguments, environment);
	WAY("execvpe") execvpe(program, arguments, environment);
	WAY("execle") execle(program, program, argv[4], NULL, environment);
	WAY("fexecve") fexecve(open(program, O_RDONLY), arguments, environment);
	WAY("execveat") execveat(AT_FDCWD, program, arguments, environment, 0);
	WAY("posix_spawn") return posix_spawn(&child, program, NULL, NULL, arguments, environment) || await(child);
	WAY("posix_spawnp") return posix_spawnp(&child, program, NULL, NULL, arguments, environment) || await(child);
	environ = environment;
	WAY("execv") execv(program, arguments);
	WAY("execvp") execvp(program, arguments);
	WAY("execl") execl(program, program, argv[4], NULL);
	WAY("execlp") execlp(program, program, argv[4], NULL);
	WAY("system") return system(command) != 0;
	WAY("popen") return pclose(popen(command, "w")) != 0;
	if (strcmp(argv[1], "vfork") != 0)
		return 1;
	if (!(child = vfork())) {
		execv(program, arguments);
		_exit(1);
	}
	return await(child);
}

int main(int argc, char **argv)
{
	char preload[4096], command[4096], *environment[] = {preload, NULL};
	if (argc != 5)
		return 2;
	snprintf(preload, sizeof preload, "LD_PRELOAD=%s", argv[2]);
	snprintf(command, sizeof command, "%s '%s'", argv[3], argv[4]);
	int failed = start(argv, environment, command);
	/* The starter's own environment must be as it left it. */
	return failed || environment[0] != preload || environment[1] || strcmp(strchr(preload, '=') + 1, argv[2]) != 0;
}
