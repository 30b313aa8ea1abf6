/* `aimsfs record`. */
#pragma once

/* Takes its own name as argv[0], and returns the exit status. */
int record_command(int argc, char **argv);
