/* GCC gives the call that starts a parallel region the line of whatever came before, so that two in a row share one.
 * The function into which it has moved the region's body has the directive's. */
#pragma once

#include <stdint.h>

/* For a call of this thread that runs `body`: its site with that at the end of its path. One without a path stays. */
uintptr_t site_with_body(uintptr_t site, uintptr_t body);
