/* The courier on another host. */
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/courier/courier.h"

static int parent;

/* Anything else, such as the notice of the parent's end, reads as ASK_LEAVE. */
static enum question hear(uint64_t *number)
{
	int source, tag, length;
	bool heard = pvm_precv(-1, -1, number, sizeof *number, PVM_BYTE, &source, &tag, &length) >= 0;
	return heard && source == parent ? (enum question)tag : ASK_LEAVE;
}

static bool answer(enum question question, const void *bytes, size_t length)
{
	return pvm_psend(parent, (int)question, (void *)bytes, (int)length, PVM_BYTE) >= 0;
}

/* A daemon holds whatever it is given, so each parcel waits to be asked for. */
static bool hand_over(const struct parcel *parcel, void *asked)
{
	enum question *question = asked;
	return answer(*question, parcel, parcel_size(parcel)) && (*question = hear(&(uint64_t){0})) == ASK_MORE;
}

static bool send_parts(const char *folder)
{
	static struct parcel room;
	enum question question = ASK_PARTS;
	bool going = true;
	if (folder)
		folder_note_living(folder);
	for (size_t i = 0; folder && going && i < FILE_KINDS; i++) {
		glob_t found;
		const char *pattern = word_format("*.%s", file_kinds[i].suffix)->text;
		if (chdir(folder) < 0 || glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
			continue;
		for (char **name = found.gl_pathv; going && *name; name++)
			going = parcels_of_file(folder, *name, &room, hand_over, &question);
		globfree(&found);
	}
	return going && answer(question, "", 0);
}

static bool is_ours(const char *folder)
{
	struct stat status;
	return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

/* Where the tasks here have put their parts. NULL if they have none, or share the folder of `record`. */
static const char *find_parts(const char *wanted)
{
	const char *folder = is_ours(wanted) ? wanted : word_format("/tmp/%s", basename(wanted))->text;
	return is_ours(folder) && access(word_format("%s/" RUN_NOTES, folder)->text, F_OK) < 0 ? folder : NULL;
}

static bool send_survey(const char *folder, uint64_t machine)
{
	struct buffer survey = {0};
	if (folder)
		survey_folder(folder, machine, &survey);
	bool sent = answer(ASK_SURVEY, survey.length ? survey.data : "", survey.length);
	buffer_free(&survey);
	return sent;
}

static bool remove_parts(const char *folder)
{
	if (folder)
		folder_remove(folder);
	return answer(ASK_REMOVE, "", 0);
}

void serve(const char *folder)
{
	uint64_t clock = clock_start(), number = 0;
	parent = pvm_parent();
	for (bool going = pvm_notify(PvmTaskExit, ASK_LEAVE, 1, &parent) >= 0; going;) {
		enum question question = hear(&number);
		if (question == ASK_CLOCK)
			going = answer(question, &(struct clock_answer){clock, clock_read()},
				       sizeof(struct clock_answer));
		else if (question == ASK_SURVEY)
			going = send_survey(find_parts(folder), number);
		else if (question == ASK_PARTS)
			going = send_parts(find_parts(folder));
		else
			going = question == ASK_REMOVE && remove_parts(find_parts(folder));
	}
}
