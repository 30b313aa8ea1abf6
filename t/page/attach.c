/* attach TRACE NAME TEXT: packs the event lines on standard input, with TEXT as the attachment NAME. */
#include <string.h>

#include "filters/commands/input.h"

int main(int argc, char **argv)
{
	struct writer *writer = argc == 4 ? writer_create(argv[1]) : NULL;
	if (writer && input_pack(NULL, writer) == 0 && writer_attach(writer, argv[2], argv[3], strlen(argv[3])) == 0 &&
	    writer_finish(writer) == 0)
		return 0;
	say("%s", argc == 4 ? fault_text() : "usage: attach TRACE NAME TEXT");
	return 1;
}
