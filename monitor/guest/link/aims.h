/* Regions, marks and counts in a trace that `aimsfs record` makes: see aims(3). For C89 to C++.
 * It includes nothing, so it may come first. Link with `pkg-config --libs aims`, or through xinstrument. */
#ifndef AIMS_H
#define AIMS_H

#ifdef __cplusplus
extern "C" {
#endif

/* A name is copied, so it may be made at run time. Leaving a region also leaves those still open inside it. */
void aims_enter(const char *name);
void aims_leave(const char *name);
void aims_mark(const char *name);
void aims_count(const char *name, double value);

/* Whether this process runs under `aimsfs record`. */
int aims_recording(void);

/* The rest makes the above a mere branch, and serves the sources that xinstrument writes. Its numbers are fixed. */
#define AIMS_PROBE_ENTER 1
#define AIMS_PROBE_LEAVE 2
#define AIMS_PROBE_MARK 3
/* From here on the text is a constant, "NAME FILE:LINE", in which %XX stands for a byte. */
#define AIMS_PROBE_ROUTINE 4 /* enters a routine; an empty text is one that is not shown */
#define AIMS_PROBE_RETURN 5  /* leaves the innermost routine */
#define AIMS_PROBE_OPEN 6    /* enters a construct */
#define AIMS_PROBE_CLOSE 7   /* leaves a construct, if it is open in the innermost routine */
#define AIMS_PROBE_JOIN 8    /* enters it, if it is not */
#define AIMS_PROBE_BUFFERS 9 /* "SENT RECEIVED": the variables of the next call */

extern int aims_active;

/* Entering returns a scope, which is never 0. */
int aims_probe(int probe, const char *text);

/* Leaves the scope and all inside it. */
void aims_unwind(int scope);

/* A longjmp has come back to the scope. */
void aims_land(int scope);

#ifdef __GNUC__
/* Functions, so that an OpenMP `default(none)` meets no variable; not static, so that inline functions may call. */
#define AIMS_INLINE extern __inline__ __attribute__((__gnu_inline__, __always_inline__, __no_instrument_function__))

#ifdef AIMS_DISABLE
#define AIMS_WHEN(condition) 0
#define aims_recording() 0
#else
#define AIMS_WHEN(condition) __builtin_expect(condition, 0)
#endif
#define AIMS_IF(condition, call) (AIMS_WHEN(condition) ? call : 0)

/* A probe leaves a function or lambda fit for constant expressions, in which it does nothing. */
#if defined __cplusplus && __cplusplus >= 201402 && (__GNUC__ >= 9 || (defined __clang__ && __clang_major__ >= 9))
#define AIMS_CONSTEXPR constexpr
#define AIMS_RUNNING (!__builtin_is_constant_evaluated())
#else
#define AIMS_CONSTEXPR
#define AIMS_RUNNING 1
int aims_inline_probe(int, const char *);
void aims_inline_unwind(const int *);
#endif
int aims_inline_active(void);
int aims_inline_leave(int);
int aims_inline_land(int, int);

AIMS_INLINE int aims_inline_active(void)
{
	return AIMS_IF(aims_active, 1);
}

AIMS_INLINE AIMS_CONSTEXPR int aims_inline_probe(int aims_which, const char *aims_text)
{
	return AIMS_IF(AIMS_RUNNING && aims_active, aims_probe(aims_which, aims_text));
}

/* If gcc saw that the tests on entry and on exit agree, it would join them by copying the head of a loop between them,
 * and optimize that loop less well. */
AIMS_INLINE int aims_inline_leave(int aims_scope)
{
	__asm__("" : "+r"(aims_scope));
	return AIMS_IF(aims_scope, (aims_unwind(aims_scope), 0));
}

AIMS_INLINE AIMS_CONSTEXPR void aims_inline_unwind(const int *aims_scope)
{
	(void)(AIMS_RUNNING ? aims_inline_leave(*aims_scope) : 0);
}

AIMS_INLINE int aims_inline_land(int aims_result, int aims_scope)
{
	(void)AIMS_IF(aims_result && aims_scope, (aims_land(aims_scope), 0));
	return aims_result;
}

/* The call stands in the macro, so that its site is the user's line. Arguments are evaluated once, recorded or not. */
#define AIMS_NAMED(probe, name) (AIMS_WHEN(aims_inline_active()) ? (void)aims_probe(probe, name) : (void)(name))
#define aims_enter(name) AIMS_NAMED(AIMS_PROBE_ENTER, name)
#define aims_leave(name) AIMS_NAMED(AIMS_PROBE_LEAVE, name)
#define aims_mark(name) AIMS_NAMED(AIMS_PROBE_MARK, name)
#define aims_count(name, value) \
	(AIMS_WHEN(aims_inline_active()) ? aims_count(name, value) : ((void)(name), (void)(value)))

/* Declarations: the region lasts to the end of the block, however it is left. Were the variable const, C++
 * would work its value out while compiling. */
#define AIMS_UNTIL_END(number, probe, text) \
	int aims_scope_##number __attribute__((__cleanup__(aims_inline_unwind), __unused__)) = \
		aims_inline_probe(probe, text)
#define AIMS_ROUTINE(text) AIMS_UNTIL_END(0, AIMS_PROBE_ROUTINE, text)
#define AIMS_INNER(number, text) AIMS_UNTIL_END(number, AIMS_PROBE_ROUTINE, text) /* a routine in another */
#define AIMS_SCOPE(number, text) AIMS_UNTIL_END(number, AIMS_PROBE_OPEN, text)

/* Expressions, for a construct that a jump may enter. */
#define AIMS_OPEN(text) ((void)aims_inline_probe(AIMS_PROBE_OPEN, text))
#define AIMS_CLOSE(text) ((void)aims_inline_probe(AIMS_PROBE_CLOSE, text))
#define AIMS_JOIN(text) ((void)aims_inline_probe(AIMS_PROBE_JOIN, text))

#define AIMS_BUFFERS(text) ((void)aims_inline_probe(AIMS_PROBE_BUFFERS, text))
#define AIMS_SETJMP(number, call) aims_inline_land(call, aims_scope_##number)
#endif

#ifdef __cplusplus
}
#endif
#endif
