/* Reads from a folder's notes which tasks belong to the run. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "monitor/courier/courier.h"

static void list_children(FILE *notes, uint64_t machine, struct buffer *survey)
{
	bool ours = false;
	char *line = NULL;
	size_t room = 0;
	for (ssize_t length; (length = getline(&line, &room, notes)) > 0 && line[length - 1] == '\n';) {
		char *rest = line;
		const char *word = strsep(&rest, " ");
		if (rest && strcmp(word, "network") == 0)
			ours = strtoull(rest, NULL, 10) == machine;
		else if (rest && ours && strcmp(word, "child") == 0)
			*BUFFER_PUSH(survey, int) = (int)strtol(rest, NULL, 10);
	}
	free(line);
}

/* The writers are counted first: if there are none, the notes are whole. */
void survey_folder(const char *folder, uint64_t machine, struct buffer *survey)
{
	*BUFFER_PUSH(survey, int) = folders_writers(&(struct folders){.local = (char *)folder});
	glob_t found;
	if (chdir(folder) < 0 || glob("{*.notes," RUN_NOTES "}", GLOB_NOSORT | GLOB_BRACE, NULL, &found) != 0)
		return;
	for (char **name = found.gl_pathv; *name; name++) {
		FILE *notes = fopen(*name, "re");
		if (notes) {
			list_children(notes, machine, survey);
			fclose(notes);
		}
	}
	globfree(&found);
}
