/* The reader's side of monitor/part/copies.h: asks the job's hosts for their parts, and waits for their answers. */
#pragma once

#include "monitor/base/map.h"
#include "monitor/base/word.h"
#include "monitor/part/copies.h"

struct asked_host {
	const struct word *key; /* the folder of its copy, within the drop */
	struct copies_answer answer;
	struct buffer parts; /* of struct copied_part */
	bool is_own;	     /* the reader needs no copy of it */
	bool is_fresh;	     /* it has answered the latest request */
	bool is_silent;	     /* it has let one pass, and is not waited for until it stirs */
};

/* Updates a map of struct asked_host. A reader on the host of `record` that sees its folder spares that host. The wait
 * ends early once `is_needless` says so. -1 if interrupted. */
int hosts_ask(struct map *hosts, const char *drop, bool sees_folder, bool (*is_needless)(void *), void *context);

void hosts_free(struct map *hosts);
