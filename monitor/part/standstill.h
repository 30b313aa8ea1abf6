/* If `record` has no process of the job on its own host, it makes this file in the folder beside the output. Rank 0
 * then keeps a uint64_t in it, which is 0 unless it has stood in one call for seconds, and which differs for each such
 * call. */
#pragma once

#define STANDSTILL_FILE "standstill"
