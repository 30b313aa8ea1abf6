/* Whether a trace can be mounted here, and what the optional libraries bring. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/commands/inspection.h"
#include "fs/mount/mounts.h"
#include "monitor/base/install.h"
#include "monitor/base/word.h"

#define BUILD_WITH(package) "build aimsfs from source with " package " installed"

static bool is_readable(const char *path)
{
	FILE *file = fopen(path, "re");
	bool readable = file && fgetc(file) != EOF;
	if (file)
		fclose(file);
	return readable;
}

/* The server stays in front, so that it ends with us. */
void inspect_mount(struct inspection *inspection)
{
	const char *folder = word_format("%s/mount", inspection->folder)->text;
	mkdir(folder, 0700);
	char *resolved = mounts_resolve(folder);
	struct trial server =
		trial_start((const char *[]){inspection->aimsfs, "mount", "-f", inspection->paper, folder, NULL});
	while (trial_nap(&server) && !(resolved && mounts_has(resolved)))
		;
	free(resolved);
	bool served = server.pid && is_readable(word_format("%s/info", folder)->text);
	trial_stop(&server);
	if (served)
		inspection_say(inspection, "mount", "yes", "a trace was mounted through FUSE, and read");
	else
		inspection_say(inspection, "mount", "no", "%s; `aimsfs cat` reads the same files%s", server.cause,
			       HAVE_FUSE ? ", or ask an administrator for /dev/fuse and the package fuse3" : "");
}

static void inspect_file(struct inspection *inspection, const char *topic, const char *path, const char *remedy)
{
	struct trial trial = TRIAL(inspection->aimsfs, "cat", inspection->paper, path);
	if (trial.passed)
		inspection_say(inspection, topic, "yes", "%s was made", path);
	else
		inspection_say(inspection, topic, "no", "%s; %s", trial.cause, remedy);
}

static bool instruments(const struct inspection *inspection, const char *name, const char *text)
{
	const char *path = word_format("%s/%s", inspection->folder, name)->text;
	FILE *file = fopen(path, "we");
	if (file) {
		fputs(text, file);
		fclose(file);
	}
	return strstr(TRIAL(installed("bin/xinstrument"), "-l", "--min-size", "0", path).output, "tried");
}

static void inspect_xinstrument(struct inspection *inspection)
{
	bool c = instruments(inspection, "a.c", "void tried(void)\n{\n}\n");
	bool fortran = instruments(inspection, "a.f90", "subroutine tried\nend subroutine\n");
	if (c && fortran)
		inspection_say(inspection, "xinstrument", "yes", "it reads C and Fortran");
	else
		inspection_say(inspection, "xinstrument", "no", "%s; " BUILD_WITH("libclang-dev"),
			       fortran ? "it reads Fortran, but not C or C++" : "it does not run");
}

void inspect_libraries(struct inspection *inspection)
{
	/* This program does that work itself, and would not have started without the library. */
	if (HAVE_DW)
		inspection_say(inspection, "lines", "yes", "sites get a file and a line, in programs built with -g");
	else
		inspection_say(inspection, "lines", "no", "sites are only addresses; " BUILD_WITH("libdw-dev"));
	inspect_file(inspection, "diagnosis", "tune/diagnosis",
		     HAVE_CLIPS ? "install aimsfs again" : BUILD_WITH("libclips-dev"));
	inspect_file(inspection, "otf2", "convert/otf2/traces.otf2",
		     HAVE_OTF2 ? "install aimsfs again" : BUILD_WITH("libopen-trace-format2-dev"));
	inspect_xinstrument(inspection);
}
