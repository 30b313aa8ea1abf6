/* The functions of libpvm3 and libgpvm3 that the monitor takes over. */
#pragma once

#include <stdint.h>
#include <stdio.h> /* without it, pvm3.h leaves out pvm_catchout */

#include <pvm3.h>

/* Only timed: the name, and the parameters' types. */
// clang-format off
#define TIMED_FUNCTIONS(X) \
	X(pkmesg, int) X(pkmesgbody, int) X(upkmesg) \
	X(mkbuf, int) X(freebuf, int) X(bufinfo, int, int *, int *, int *) X(getsbuf) X(getrbuf) \
	X(getminfo, int, struct pvmminfo *) X(setminfo, int, struct pvmminfo *) \
	X(getcontext) X(setcontext, int) X(newcontext) X(freecontext, int) X(delmhf, int) \
	X(gsize, char *) X(getinst, char *, int) X(freezegroup, char *, int) \
	X(mytid) X(siblings, int **) X(tasks, int, int *, struct pvmtaskinfo **) X(tidtohost, int) \
	X(config, int *, int *, struct pvmhostinfo **) X(addhosts, char **, int, int *) X(archcode, char *) \
	X(hostsync, int, struct timeval *, struct timeval *) X(start_pvmd, int, char **, int) \
	X(getopt, int) X(setopt, int, int) X(export, char *) X(unexport, char *) X(catchout, FILE *) \
	X(getfds, int **) X(getnoresets, int **, int *) X(perror, char *) X(tickle, int, int *, int *, int *) \
	X(putinfo, char *, int, int) X(delinfo, char *, int, int) X(insert, char *, int, int) X(delete, char *, int) \
	X(getmboxinfo, char *, int *, struct pvmmboxinfo **) \
	X(reg_hoster) X(reg_tasker) X(reg_rm, struct pvmhostinfo **) \
	X(reg_tracer, int, int, int, int, char *, int, int)

/* Likewise, but a negative result is an answer, such as "there is no parent", and not a failure. */
#define ASKING_FUNCTIONS(X) \
	X(parent) X(pstat, int) X(mstat, char *) X(recvinfo, char *, int, int) X(lookup, char *, int, int *)

/* Each has a wrapper of its own. */
#define WRITTEN_FUNCTIONS(X) \
	X(send) X(psend) X(mcast) X(recv) X(nrecv) X(trecv) X(precv) X(probe) X(notify) X(addmhf) \
	X(initsend) X(setsbuf) X(setrbuf) X(pkstr) X(upkstr) X(packf) X(unpackf) \
	X(joingroup) X(lvgroup) X(gettid) X(barrier) X(bcast) X(reduce) X(gather) X(scatter) \
	X(spawn) X(kill) X(sendsig) X(exit) X(halt) X(delhosts)

/* For pvm_pkNAME and pvm_upkNAME: the name, the C type and PVM's. */
#define PACKED_TYPES(X, ...) \
	X(byte, char, PVM_BYTE, __VA_ARGS__) X(short, short, PVM_SHORT, __VA_ARGS__) \
	X(int, int, PVM_INT, __VA_ARGS__) X(long, long, PVM_LONG, __VA_ARGS__) \
	X(ushort, unsigned short, PVM_USHORT, __VA_ARGS__) X(uint, unsigned, PVM_UINT, __VA_ARGS__) \
	X(ulong, unsigned long, PVM_ULONG, __VA_ARGS__) \
	X(float, float, PVM_FLOAT, __VA_ARGS__) X(double, double, PVM_DOUBLE, __VA_ARGS__) \
	X(cplx, float, PVM_CPLX, __VA_ARGS__) X(dcplx, double, PVM_DCPLX, __VA_ARGS__)
#define BOTH_WAYS(name, type, code, X) X(pk##name) X(upk##name)
// clang-format on

#define WRAPPED_FUNCTIONS(X) TIMED_FUNCTIONS(X) ASKING_FUNCTIONS(X) WRITTEN_FUNCTIONS(X) PACKED_TYPES(BOTH_WAYS, X)
/* `handler` is no function: it stands for the delivery of a message to a handler. */
#define ALL_FUNCTIONS(X) WRAPPED_FUNCTIONS(X) X(vpackf) X(vunpackf) X(handler)
#define FUNCTION_CONSTANT(name, ...) P_##name,
enum pvm_function { ALL_FUNCTIONS(FUNCTION_CONSTANT) PVM_FUNCTIONS };

extern const char *const function_names[PVM_FUNCTIONS];
extern void *function_reals[PVM_FUNCTIONS];

/* The library's own function, or one that fails if no library has it. */
void *function_find(enum pvm_function);

#define REAL(name) \
	((typeof(&pvm_##name))(__atomic_load_n(&function_reals[P_##name], __ATOMIC_RELAXED) ?: function_find(P_##name)))
