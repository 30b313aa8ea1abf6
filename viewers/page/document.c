#include "viewers/page/document.h"

#include "viewers/data/state.h"
#include "viewers/page/json.h"

/* rules.mk joins the files of script/ into these. */
#define EMBED(symbol, file) \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"" PAGE_FOLDER file "\"\n.byte 0\n.popsection"); \
	extern const char symbol[] __attribute__((visibility("hidden")))
EMBED(page_before_data, "page.before");
EMBED(page_after_data, "page.after");
EMBED(diff_before_data, "diff.before");
EMBED(diff_after_data, "diff.after");

static void write_palette(struct sink *sink)
{
	sink_text(sink, "\"states\":[");
	for (const struct look *look = state_looks; look < state_looks + STATES; look++)
		sink_print(sink, "{\"label\":\"%s\",\"colour\":\"%s\",\"dark\":%s},", look->label, look->colour,
			   look->dark ? "true" : "false");
	json_close(sink, "],\"shades\":[");
	for (int shade = 0; shade < SHADES; shade++)
		sink_print(sink, "\"%s\",", traffic_shades[shade]);
	json_close(sink, "],");
}

int document_write(enum document document, const struct place *place, placed_file_function *write_members,
		   struct sink *sink)
{
	struct sink data = {0};
	sink_text(&data, "{");
	write_palette(&data);
	int result = write_members(place, &data);
	json_close(&data, "}");
	if (result == 0) {
		sink_text(sink, document == DOCUMENT_RUN ? page_before_data : diff_before_data);
		sink_bytes(sink, data.held.data, data.held.length);
		sink_text(sink, document == DOCUMENT_RUN ? page_after_data : diff_after_data);
	}
	return sink_close(&data) | result;
}
