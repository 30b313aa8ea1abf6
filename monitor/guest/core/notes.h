/* Notes and labels: what is too rare, or too long, for a line. Each costs a few system calls. Any thread may call. */
#pragma once

#include "monitor/part/part.h"

void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A note whose last field is any text. */
void note_text(const char *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* What a process that has no part has started, into the notes of `record`. Only on its host is it heard. */
void note_children_of_run(const char *program, uint64_t network, const int *addresses, int count);

/* A sentence for the trace's `info`, and for `record` to print. */
#define TROUBLE(...) note("trouble " __VA_ARGS__)
void note_no_memory(void);

void note_clock(void);

/* How many lines a thread has had. They are only mapped, so this can tell the gatherer that some were lost. */
void note_lines(int thread, const struct live *);

/* This process's ticks, and another clock's, at one moment. */
void note_same_moment(int64_t ticks, uint64_t other_clock, int64_t other_ticks);

/* What the process has used so far, at the "start" or the "finish" of the program's own work. */
void note_usage(const char *when);

/* The nanoseconds for which one of its threads has waited for a core, or 0. */
int64_t thread_queueing(pid_t);

/* The first of `count` new labels. This alone costs nothing. */
uint32_t labels_new(uint32_t count);

/* Gives a label its text, also for the lines that already use it. */
void label_define(uint32_t label, const char *text);

/* The label that has this text. It takes a lock: keep the answer, but not across a fork. */
uint32_t label_of(const char *text);

/* New labels for the texts, in their order. Returns the first. */
uint32_t labels_of(const char *const *texts, uint32_t count);

void labels_forget(void);
