/* The installed tree may be moved, so a program in its bin/ finds the rest from its own place. */
#pragma once

/* The path of a file or folder of that tree, such as "lib/aimsfs". It lasts as long as the program. Without /proc, this
 * ends the program with a message. */
const char *installed(const char *relative);
