/* This folder has the passes that give the run new times.
 *
 * A run replayed with other costs: without the monitor's, or under other settings. aims-predict(1) has the model.
 * A failure gives NULL or -1, with a fault. */
#pragma once

#include "filters/replay/predict/network.h"
#include "filters/text/provider.h"
#include "monitor/trace/trace.h"

/* Facts that such traces have, and hand on to their own views. */
#define FACT_CORRECTED "corrected"   /* "yes" */
#define FACT_PREDICTION "prediction" /* the settings */

/* corrected/ and whatif/SETTINGS/. */
view_function corrected_view, whatif_view;
view_check whatif_check; /* the trace may be NULL, to check the form alone */

/* The same as new traces, which the caller closes. */
struct trace *corrected_trace(struct trace *);
struct trace *whatif_trace(struct trace *, const char *settings);

struct gain {
	int64_t time;  /* by which the span is shorter; it may be negative */
	double spread; /* by how much another run may differ, as the parts of this one do: two standard deviations */
};

/* What whatif/SETTINGS/ gains, with no trace written. It is remembered. Settings are joined by commas:
 *
 *	latency=TIME  overhead=TIME  bandwidth=BYTES  eager=BYTES  net=ideal  io=FACTOR
 *	cpu=FACTOR  cpu@NODE=FACTOR  cpu@NAME=FACTOR  cpu@NODE@NAME=FACTOR  balance=all  balance=NAME  skip=NAME
 *	except=NAME, after net=ideal or a balance
 *
 * aims-predict(1) says what they mean. settings_name writes a NAME. */
int predict_gain(struct trace *, const char *settings, struct gain *);

/* Says that predict_gain will be asked for these, so that one replay serves all that are expected. */
void gain_expect(struct trace *, const char *settings);

const struct word *settings_name(const struct word *);

/* LogGP costs, fitted to the trace. A message of b bytes takes overhead + latency + b * per_byte + overhead.
 * In a run on several hosts they are those of the messages between hosts, if there are any. */
struct model {
	double latency, overhead, per_byte; /* nanoseconds; 0 where unknown */
	int64_t eager;			    /* a larger send waits for its receive */
	bool knows_latency, knows_overhead, knows_bandwidth, knows_eager;
	int64_t transits, sends;   /* the samples behind latency and bandwidth, and behind overhead */
	int64_t smallest, largest; /* sizes among the transits */
	struct size_fit {
		double empty, per_byte; /* the time of a message of no bytes, and of each one */
		int64_t transits;
	} fits[REACHES][SIZE_RANGES];
	double error; /* the median miss of a transit, as a share of its time; NaN without any */
};

/* Remembered on the trace, as is the next. */
const struct model *model_of(struct trace *);

/* That of a host's link, which its tracks share: what bandwidth= sets. For a model that model_of has given. */
double link_per_byte(struct trace *, const struct model *);

enum parameter { PARAMETER_LATENCY, PARAMETER_BANDWIDTH, PARAMETER_CPU, PARAMETERS };
enum { SENSITIVITY_STEPS = 7 };

extern const char *const parameter_names[PARAMETERS];

struct sensitivity {
	int64_t span; /* as measured */
	struct sensitivity_point {
		double factor; /* of the fitted value: rising, with 1 in the middle */
		double value;  /* seconds, bytes a second, or the CPU's factor */
		int64_t span;
	} points[PARAMETERS][SENSITIVITY_STEPS];
	bool assumed[PARAMETERS]; /* the trace does not determine it, so the factors are of a usual value */
};

const struct sensitivity *sensitivity_of(struct trace *);

/* The POP model. Times are from the end of initialization to the start of finalization. */
struct efficiency {
	int64_t run_time, ideal_run_time;
	int64_t mean_useful, max_useful;
	int32_t busiest;		       /* the node with max_useful, or NONE */
	int64_t threads;		       /* of each node's largest team, or 1 */
	int64_t mean_computing, max_computing; /* of those threads */
	/* From 0 to 1, or NaN where there is no time to divide by. */
	double parallel, load_balance, communication, serialization, transfer;
};

const struct efficiency *efficiency_of(struct trace *);
