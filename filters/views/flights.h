/* The messages that are in flight at a window's start, and which receives inside the window take them.
 * The steps come in this order, each with the lines of a merged scan. */
#pragma once

#include "monitor/trace/trace.h"

struct flights;

/* `counted`: the lines before the window will be given from the trace's start. */
struct flights *flights_open(struct trace *, bool counted);

/* Takes the `send`, `post`, `recv` and `done` lines before the window. */
void flights_count(struct flights *, const struct event *);
void flights_reach_edge(struct flights *);

/* Unless counted, takes the window's `send` and `recv` lines: a receive that finds nothing sent shows one more. */
void flights_infer(struct flights *, const struct event *);

/* If there are any, flights_offer takes the window's `post`, `recv` and `done` lines. */
bool flights_any(const struct flights *);
void flights_offer(struct flights *, const struct event *);

/* Adds the posts that were open at the edge to a buffer of struct event, with `cut=1` if their send lies before it. */
void flights_choose(struct flights *, struct buffer *open_posts);

/* Takes the window's `send`, `post`, `recv` and `done` lines. True if the other end lies before the window. */
bool flights_cross(struct flights *, const struct event *);

void flights_close(struct flights *);
