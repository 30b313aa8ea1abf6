/* The messages in flight at a window's start, where a gap before it has counted some without their tags.
 *
 * The counts still tell how many are in flight between two nodes. A receive that ends before any send of its channel
 * has begun in the window must have one of those. If that accounts for all of them, the channels are known. If not,
 * the receives between those nodes are left without partners. */
#pragma once

#include "filters/model/backlog.h"

/* Mends the backlog's `flying`, and adds what stays unknown to `unknown`, as struct channel_count with no tag. -1 with
 * a fault. */
int tagless_recover(struct backlog *, struct window, struct map *unknown);
