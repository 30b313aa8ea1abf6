/* This folder starts the job with the guest in its environment, and sees it to its end.
 *
 * `aimsfs record`. */
#pragma once

/* Takes its own name as argv[0], and returns the exit status. */
int record_command(int argc, char **argv);
