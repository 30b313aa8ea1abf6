/* The namespace. README shows the rows in this order. */
#include "fs/tree/row.h"

#include "convert/formats/formats.h"
#include "filters/compare/by_step.h"
#include "filters/compare/diff.h"
#include "filters/compare/models.h"
#include "filters/compare/scaling.h"
#include "filters/diagnosis/diagnosis.h"
#include "filters/diagnosis/facts.h"
#include "filters/now/verdict.h"
#include "filters/replay/predict/predict.h"
#include "filters/replay/step_tables.h"
#include "filters/replay/tune.h"
#include "filters/tables/inside.h"
#include "filters/tables/tables.h"
#include "filters/text/events.h"
#include "filters/views/views.h"
#include "viewers/data/pictures.h"

#define SEVERAL .several = true
#define LOG_HELP "the latest errors with their causes, and the progress of long work"

const struct row rows[] = {
	{"README", "what each entry is, with one-liners to try", .builtin = BUILTIN_README},
	{"info", "the run at a glance: command, nodes, events, span, completeness", .table = info_table, .summed = true,
	 .live = true, .basis = BASIS_OWN},
	{"log", LOG_HELP, .builtin = BUILTIN_LOG, .live = true},
	{"now", "where each thread stands, and for whom it waits", .file = now_file, .basis = BASIS_OWN},
	{"profile", "the time of each routine, region and call", .table = profile_table, .summed = true,
	 .basis = BASIS_TOTALS},
	{"events", "every node's events, in time order", .table = events_table, .builtin = BUILTIN_EVENTS,
	 .basis = BASIS_OWN},
	{"follow", "the events of a running job as they come, for tail -f", .builtin = BUILTIN_FOLLOW, .live = true,
	 .basis = BASIS_OWN},

	{"nodes", "a folder for each node", .folder = true, .basis = BASIS_OWN},
	{"nodes/N", "node N alone", .folder = true, .basis = BASIS_OWN},
	{"nodes/N/info", "its host, process and counts", .node_table = node_info_table, .live = true,
	 .basis = BASIS_OWN},
	{"nodes/N/profile", "its calls, time and bytes for each name", .node_table = node_profile_table,
	 .basis = BASIS_TOTALS},
	{"nodes/N/events", "its events, in time order", .node_table = node_events_table, .builtin = BUILTIN_EVENTS,
	 .basis = BASIS_OWN},

	{"tally", "where the time went", .folder = true},
	{"tally/nodes", "each node's life: busy, sending, receiving, in collectives", .table = nodes_table,
	 .basis = BASIS_TOTALS},
	{"tally/threads", "each thread's life: busy, in calls, waiting for other threads, idle", .table = threads_table,
	 .basis = BASIS_TOTALS},
	{"tally/sites", "the profile by place in the source", .table = sites_table, .basis = BASIS_TOTALS},
	{"tally/steps", "each step of the main loop: its time by use, and its slowest node", .table = steps_table,
	 .basis = BASIS_OWN},
	{"tally/memory", "each node's resident size, and how it grows", .table = memory_table, .basis = BASIS_TOTALS},
	{"tally/handles", "communicators, types, requests, windows and files: made and freed", .table = handles_table},
	{"tally/io", "reads and writes of each file", .table = io_table, .basis = BASIS_TOTALS},
	{"tally/calltree", "routines, regions and calls by the path that led to them", .table = calltree_table,
	 .basis = BASIS_TOTALS},
	{"tally/paths", "each numbered call path, with its lines", .table = paths_table, .basis = BASIS_TOTALS},
	{"tally/lines", "the lines that samples found running, by call path", .table = lines_table,
	 .basis = BASIS_TOTALS},
	{"tally/stacks", "the call tree, folded for flame graphs", .file = stacks_file, .basis = BASIS_TOTALS},
	{"tally/samples", "the routines and calls that samples found running", .table = samples_table,
	 .basis = BASIS_TOTALS},
	{"tally/counters", "what each counter of `record --counters` gained, by name", .table = counters_table},
	{"tally/buffers", "messages and their time by variable, in an instrumented program", .table = buffers_table},
	{"tally/source", "each source file, with time and calls beside its lines", .subtree = &source_subtree,
	 .basis = BASIS_TOTALS},

	{"comm", "messages and collectives", .folder = true},
	{"comm/messages", "each message, with both its ends", .table = messages_table},
	{"comm/matrix", "messages and bytes from each node to each other", .table = matrix_table,
	 .basis = BASIS_TOTALS},
	{"comm/sizes", "messages by size, in powers of two", .table = sizes_table, .basis = BASIS_TOTALS},
	{"comm/collectives", "collectives by communicator and name", .table = collectives_table, .basis = BASIS_TOTALS},
	{"comm/comms", "communicators, their members and their traffic", .table = comms_table, .basis = BASIS_TOTALS},
	{"comm/windows", "one-sided transfers and synchronization on each window", .table = windows_table,
	 .basis = BASIS_TOTALS},
	{"comm/unmatched", "sends and receives that have no partner", .table = unmatched_table},
	{"comm/pending", "where each node stood when the run died", .table = pending_table},

	{"tune", "why time was lost, and whose fault it is", .folder = true},
	{"tune/diagnosis", "what is slow, whose fault it is, and what to try", .file = diagnosis_file,
	 .basis = BASIS_OWN},
	{"tune/findings", "the same as a table, by time lost", .table = findings_table, .basis = BASIS_OWN},
	{"tune/facts", "the measurements that the diagnosis rests on", .file = facts_file},
	{"tune/phases", "start-up, each run of like steps, and shut-down", .table = phases_table},
	{"tune/waits", "time lost waiting, by pattern, node and site", .table = waits_table},
	{"tune/causes", "the node and the code that each wait goes back to", .table = causes_table},
	{"tune/critpath", "the code that the run's length depends on", .table = critpath_table},
	{"tune/efficiency", "parallel efficiency, and its factors", .table = efficiency_table},
	{"tune/tree", "all time by use, routine, site and node, in a summary a folder", .subtree = &tuning_tree},
	{"tune/coverage", "what these analyses paired, and what they left out", .table = coverage_table},
	{"tune/model", "the network's costs, fitted to the trace", .table = model_table},
	{"tune/links", "the same by range of sizes, within hosts and between them", .table = links_table},
	{"tune/sensitivity", "the run's length against latency, bandwidth and CPU speed", .table = sensitivity_table},

	{"view", "pictures", .folder = true},
	{"view/timeline.txt", "what each node does over time, for a terminal", .file = timeline_text},
	{"view/timeline.svg", "states, waits, messages and the critical path", .file = timeline_svg},
	{"view/utilization.svg", "the share of nodes that compute, communicate and wait", .file = utilization_svg},
	{"view/profile.svg", "each node's time, by state", .file = profile_svg},
	{"view/steps.svg", "each step's time by use, and its slowest node", .file = steps_svg},
	{"view/memory.svg", "each node's resident size over time", .file = memory_svg, .basis = BASIS_TOTALS},
	{"view/matrix.svg", "bytes and messages between each pair of nodes", .file = matrix_svg, .basis = BASIS_TOTALS},
	{"view/sizes.svg", "messages and their bytes, by size", .file = sizes_svg, .basis = BASIS_TOTALS},
	{"view/flame.svg", "a flame graph of routines, regions and calls", .file = flame_svg, .basis = BASIS_TOTALS},
	{"view/sensitivity.svg", "the run time against latency, bandwidth and CPU speed", .file = sensitivity_svg},
	{"view/index.html", "findings, timeline and call tree, in one file to mail", .placed_file = page_html},
	{"view/detail", "what index.html loads as one zooms", .subtree = &page_detail, .unlisted = true},

	{"convert", "the trace in other tools' formats", .folder = true},
	{"convert/pablo.sddf", "for Pablo: a record for each event", .file = pablo_file},
	{"convert/paragraph.trf", "for ParaGraph: PICL records", .file = paragraph_file},
	{"convert/avs.fld", "for AVS: busy share and bytes sent, by node and time", .file = avs_field_file},
	{"convert/avs.inp", "for AVS and ParaView: the same, as cells", .file = avs_cells_file},
	{"convert/explorer.lat", "for IRIS Explorer: the same, as a lattice", .file = explorer_file},
	{"convert/upshot.alog", "for Upshot and Jumpshot", .file = upshot_file},
	{"convert/trace.paje", "for ViTE and PajeNG", .file = paje_file},
	{"convert/chrome.json", "for Perfetto, chrome://tracing and speedscope", .file = chrome_file},
	{"convert/perfetto.pftrace", "for Perfetto, and smaller than the JSON", .file = perfetto_file},
	{"convert/profile.pprof", "for pprof: time and calls by call path, with lines", .file = pprof_file,
	 .basis = BASIS_TOTALS},
	{"convert/otf2", "for Vampir and Pipit: open traces.otf2 here, or copy the folder", .subtree = &otf2_folder},
	{"convert/trace.aims", "this view as a trace of its own", .file = aims_file, .basis = BASIS_OWN},

	{"raw", "times as each host's clock gave them", .view = raw_view, .basis = BASIS_OWN},
	{"corrected", "causal, with the monitor's cost and its knock-on waits taken out", .view = corrected_view},
	{"time", "a window, such as time/2-3.5/", .view = window_view, "A-B", window_check, window_usage,
	 .basis = BASIS_OWN},
	{"step", "some steps, such as step/100-200/", .view = step_view, "A-B", step_check, step_usage,
	 .basis = BASIS_OWN},
	{"phase", "one phase, such as phase/1/", .view = phase_view, "N", phase_check, phase_usage},
	{"only", "some nodes, such as only/0-3,8/", .view = only_view, "LIST", only_check, only_usage,
	 .basis = BASIS_OWN},
	{"whatif", "the run under other conditions", .view = whatif_view, "SETTINGS", whatif_check, whatif_usage},

	{"README", "what each entry is", SEVERAL, .builtin = BUILTIN_README},
	{"log", LOG_HELP, SEVERAL, .builtin = BUILTIN_LOG, .live = true},
	{"scaling", "speed-up and efficiency by number of nodes", SEVERAL, .placed_table = scaling_table},
	{"scaling.svg", "the same as curves", SEVERAL, .placed_file = scaling_svg},
	{"models", "a growth law for the run and each routine, the worst first", SEVERAL, .placed_table = models_table},
	{"predict", "predict/N is the profile expected on N nodes", SEVERAL, .subtree = &predict_subtree},

	{"diff", "two runs side by side", SEVERAL, .folder = true},
	{"diff/A", "run A against the others", SEVERAL, .folder = true},
	{"diff/A/B", "what changed from run A to run B", SEVERAL, .folder = true},
	{"diff/A/B/summary", "what changed, in sentences", SEVERAL, .placed_file = diff_summary_file},
	{"diff/A/B/steps", "a step's time in both, and whether its change is real", SEVERAL,
	 .placed_table = diff_steps_table},
	{"diff/A/B/profile", "both profiles, by change in time", SEVERAL, .placed_table = diff_profile_table},
	{"diff/A/B/sites", "the same by call site", SEVERAL, .placed_table = diff_sites_table},
	{"diff/A/B/waits", "the same for waits", SEVERAL, .placed_table = diff_waits_table},
	{"diff/A/B/index.html", "all these and both timelines, in one file", SEVERAL, .placed_file = diff_page_html},
};
const size_t row_count = COUNT(rows);

enum entry_type row_type(const struct row *row)
{
	if (row->folder || row->subtree || row->view)
		return ENTRY_FOLDER;
	return row->table || row->node_table || row->placed_table ? ENTRY_TABLE : ENTRY_FILE;
}
