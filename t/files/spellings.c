/* Uses each of libc's calls on files, in the folder `data`. The argument says which kind. */
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static char bytes[1 << 16];
static volatile size_t some = 100; /* unknown to the compiler, so that _FORTIFY_SOURCE checks it in libc */
static volatile int reading = O_RDONLY;

static void must(long result)
{
	if (result < 0) {
		perror("spellings");
		exit(1);
	}
}

static void descriptors(void)
{
	struct iovec parts[] = {{bytes, 10}, {bytes, 20}};
	struct stat status;
	struct statx more;
	int fd = open("data/a", O_RDWR | O_CREAT, 0600), folder = open("data", reading);
	for (int i = 0; i < 50; i++) {
		must(write(fd, bytes, some + i));
		must(i % 10 ? lseek(fd, 0, SEEK_CUR) : fdatasync(fd));
	}
	must(pwrite(fd, bytes, sizeof bytes, 7) | writev(fd, parts, 2) | pwritev(fd, parts, 2, 3) | fsync(fd));
	must(fstat(fd, &status) | ftruncate(fd, 5000) | close(fd));
	must(fd = openat(folder, "a", reading));
	must(pread(fd, bytes, some, 1) | readv(fd, parts, 2) | preadv(fd, parts, 2, 4990));
	while (read(fd, bytes, some) > 0)
		continue;
	must(close(fd) | stat("data/a", &status) | lstat("data/./a", &status) | fstatat(folder, "a", &status, 0));
	must(statx(folder, "a", 0, STATX_SIZE, &more) | access("data/a", R_OK));
	for (int i = 0; i < 3; i++)
		must(-!stat("data/none", &status));
	must(rename("data/a", "data/b") | unlink("data/b") | mkdir("data/c", 0700) | close(creat("data/c/d", 0600)));
	must(chdir("data/c") | stat("d", &status) | chdir("../.."));
	must(unlinkat(folder, "c/d", 0) | rmdir("data/c") | close(folder));
}

static void streams(void)
{
	FILE *file = fopen("data/numbers", "w");
	for (int i = 0; i < 20000; i++)
		fprintf(file, "%d %f\n", i, i / 7.0);
	fclose(file);
	file = fopen("data/numbers", "r");
	int whole;
	double real;
	while (fscanf(file, "%d %lf", &whole, &real) == 2)
		continue;
	fclose(file);

	int fd = open("data/direct", O_RDWR | O_CREAT, 0600);
	must(dprintf(fd, "%d\n", fd) | pread(fd, bytes, some, 0) | close(fd));

	memset(bytes, 'x', sizeof bytes - 1);
	file = fopen("data/mixed", "w");
	for (size_t i = 0; i < 3000; i++) {
		fwrite(bytes, 2, i % 500 ? i % some : 20000, file);
		fputs(bytes + sizeof bytes - 1 - i % some, file);
		fputc('\n', file);
		fprintf(file, "%.*s.", i % 700 ? 3 : 9000, bytes);
		if (i % 1000 == 0)
			fflush(file);
	}
	fclose(file);
	file = fopen("data/mixed", "r");
	char *line = NULL;
	size_t room = 0;
	while (fgets(bytes, (int)some, file) && fgetc(file) != EOF && fread(bytes, 1, some, file) &&
	       getline(&line, &room, file) > 0)
		continue;
	fclose(file);
}

/* Of its 3,000,000 bytes, libc sees none. */
static void behind_libc(void)
{
	int fd = open("data/raw", O_RDWR | O_CREAT, 0600);
	for (int i = 0; i < 100; i++)
		must(syscall(SYS_write, fd, bytes, 30000) | write(fd, bytes, 50000));
	close(fd);
}

static void many(void)
{
	int fd = open("data/many", O_WRONLY | O_CREAT, 0600);
	FILE *file = fopen("data/buffered", "w");
	for (int i = 0; i < 500000; i++) {
		must(write(fd, bytes, 1) | lseek(fd, 0, SEEK_SET));
		fwrite(bytes, 1, 8, file);
	}
	fclose(file);
	close(fd);
}

static void polls(void)
{
	int found;
	for (int i = 0; i < 100; i++) {
		MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
		usleep(1000);
	}
}

static void through_mpi(void)
{
	MPI_File file;
	MPI_File_open(MPI_COMM_WORLD, "data/mpi", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
	MPI_File_write_at(file, 0, bytes, sizeof bytes, MPI_CHAR, MPI_STATUS_IGNORE);
	MPI_File_close(&file);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {{"descriptors", descriptors},
		     {"streams", streams},
		     {"behind-libc", behind_libc},
		     {"many", many},
		     {"polls", polls},
		     {"mpi", through_mpi}};
	MPI_Init(&argc, &argv);
	for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
		if (strcmp(argv[1], kinds[i].name) == 0)
			kinds[i].run();
	return MPI_Finalize();
}
