#include "monitor/trace/format/bits.h"

/* A change is coded as a signed is, plus one: as many zeros as that has bits below its leading one, a one, and those.
 */
#define CODE(change) ((change) < 0 ? -2 * (change) : 2 * (change) + 1)
#define ZEROS(change) (31 - __builtin_clz(CODE(change)))
#define HEAD(change) \
	{ \
		((CODE(change) ^ 1 << ZEROS(change)) * 2 + 1) << ZEROS(change), 2 * ZEROS(change) + 1 \
	}
#define HEADS_4(from) HEAD(from), HEAD((from) + 1), HEAD((from) + 2), HEAD((from) + 3)
#define HEADS_16(from) HEADS_4(from), HEADS_4((from) + 4), HEADS_4((from) + 8), HEADS_4((from) + 12)
#define HEADS_64(from) HEADS_16(from), HEADS_16((from) + 16), HEADS_16((from) + 32), HEADS_16((from) + 48)

const struct bits_head bits_heads[2 * BITS_CHANGE_MAX] = {HEADS_64(-BITS_CHANGE_MAX), HEADS_64(0)};
