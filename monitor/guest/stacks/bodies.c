#include "monitor/guest/stacks/bodies.h"

#include "monitor/guest/stacks/walker.h"

uintptr_t site_with_body(uintptr_t site, uintptr_t body)
{
	struct stack_walker *walker = this_walker;
	if (!(site & SITE_IS_PATH) || !walker || !walker_enter(walker))
		return site;
	uint64_t frame = unwinder_frame(&walker->unwinder, body);
	uint32_t path = frame_image(frame) == IMAGE_UNKNOWN
				? PATH_REFUSED
				: path_extend((struct path_asker){&walker->stream, PATHS_FOR_CALLS}, (uint32_t)site,
					      frame | FRAME_IS_BODY);
	if (path != PATH_REFUSED)
		path_mark_calls(&walker->stream, path);
	walker_leave(walker);
	return path == PATH_REFUSED ? site : SITE_IS_PATH | path;
}
