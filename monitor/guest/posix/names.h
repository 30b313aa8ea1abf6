/* The labels of files, by their absolute paths. Pipes, sockets, devices, and what lies in /proc or /sys have none. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { DESCRIPTORS = 1 << 20, FILE_UNKNOWN = 0, NO_FILE = 1 };

/* By descriptor: a label, or one of those two. A child that any kind of fork has made finds it blank, and so the mark
 * after its end. */
extern uint32_t *descriptor_files;

static inline uint32_t file_known(int fd)
{
	return (unsigned)fd < DESCRIPTORS && descriptor_files ? __atomic_load_n(&descriptor_files[fd], __ATOMIC_RELAXED)
							      : NO_FILE;
}

void names_start(void);

/* False in a child that has come about without fork's handlers, as by vfork. */
bool in_recorded_process(void);

/* The same without a system call, but true after vfork too, whose child may add lines while the parent waits. */
static inline bool in_recorded_memory(void)
{
	return descriptor_files && descriptor_files[DESCRIPTORS];
}

/* The working directory may have changed. It is safe anywhere. */
void folder_forget(void);

/* These three give a label or NO_FILE. They need a track, and a place that is safe (../core/safety.h). */
uint32_t file_of_descriptor(int fd, uintptr_t site);
uint32_t file_of_path(int folder, const char *path, uintptr_t site);
uint32_t file_just_opened(int fd, int folder, const char *path, uintptr_t site);

/* Whether it is an ordinary file, as far as is known without its name. It is safe anywhere. */
bool is_of_file(int fd);

/* The descriptors from `first` to `last` may mean other files from now on. It is safe anywhere. */
void descriptors_forget(unsigned first, unsigned last);
