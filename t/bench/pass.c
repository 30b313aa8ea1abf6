/* The floor under any analysis: decodes each event of a trace once, on one core, and prints their number. */
#include <stdio.h>

#include "monitor/trace/scan.h"

int main(int argc, char **argv)
{
	struct trace *trace = argc == 2 ? trace_open(argv[1]) : NULL;
	if (!trace) {
		say("%s", argc == 2 ? fault_text() : "usage: pass TRACE");
		return 2;
	}
	struct scan *scan = scan_open(trace, (struct selection){.by_thread = true});
	unsigned long long events = 0;
	while (scan_next(scan))
		events++;
	printf("%llu\n", events);
	int result = scan_close(scan);
	trace_close(trace);
	return result < 0;
}
