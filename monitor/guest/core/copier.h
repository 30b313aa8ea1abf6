/* Shows a running process to a reader on another host, as monitor/part/copies.h describes.
 *
 * A rank that hangs makes no call, and its host has no daemon of ours. So each process whose folder will not be
 * gathered has a thread, which takes no signal and has descriptors of its own. Of those on a host, the one that holds
 * the lock on their folder is the copier. The others only wait to succeed it. */
#pragma once

/* Only the first call does anything. */
void copier_start(const char *drop);

/* It does not wait for the thread. */
void copier_stop(void);

void copier_forget(void);
