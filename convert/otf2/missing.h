/* What a build without the OTF2 library says when it is asked for an archive. */
#pragma once

#define OTF2_MISSING "this build has no OTF2; install libopen-trace-format2-dev and build again"
