/* The calls that need no more than their time. */
#include "monitor/guest/pvm/task.h"

/* From a list of up to seven types, the parameters and the arguments. */
#define EIGHTH(a, b, c, d, e, f, g, h, eighth, ...) eighth
#define BY_COUNT(list, ...) \
	EIGHTH(_, ##__VA_ARGS__, list##7, , , list##4, list##3, list##2, list##1, list##0)(__VA_ARGS__)
#define PARAMETERS0() void
#define PARAMETERS1(A) A a
#define PARAMETERS2(A, B) A a, B b
#define PARAMETERS3(A, B, C) A a, B b, C c
#define PARAMETERS4(A, B, C, D) A a, B b, C c, D d
#define PARAMETERS7(A, B, C, D, E, F, G) A a, B b, C c, D d, E e, F f, G g
#define ARGUMENTS0(...)
#define ARGUMENTS1(...) a
#define ARGUMENTS2(...) a, b
#define ARGUMENTS3(...) a, b, c
#define ARGUMENTS4(...) a, b, c, d
#define ARGUMENTS7(...) a, b, c, d, e, f, g

#define WRAPPER(name, can_fail, ...) \
	int pvm_##name(BY_COUNT(PARAMETERS, ##__VA_ARGS__)) \
	{ \
		struct call *call = task_enter(P_##name); \
		if (!call) \
			return REAL(name)(BY_COUNT(ARGUMENTS, ##__VA_ARGS__)); \
		call_run(call); \
		int result = REAL(name)(BY_COUNT(ARGUMENTS, ##__VA_ARGS__)); \
		task_finish(call, (can_fail) || result == PvmSysErr ? result : 0); \
		return result; \
	}
#define TIMED(name, ...) WRAPPER(name, true, ##__VA_ARGS__)
#define ASKING(name, ...) WRAPPER(name, false, ##__VA_ARGS__)

TIMED_FUNCTIONS(TIMED)
ASKING_FUNCTIONS(ASKING)
