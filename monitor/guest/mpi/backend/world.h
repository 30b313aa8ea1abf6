/* MPI's beginning and end in this process. */
#pragma once

#include "monitor/guest/mpi/backend/real.h"

/* After MPI_Init, and around MPI_Finalize. */
void world_begin(struct call *);
void world_ending(struct call *);
void world_ended(void);

#ifdef MPI_SESSION_NULL /* Open MPI 5 has sessions, though it calls itself MPI-3.1 */
void session_begin(MPI_Session);
void session_ending(struct call *, const MPI_Session *);
#endif

/* MPI_Pcontrol: level 0 pauses the recording, and any other resumes it. */
void world_control(struct call *, int level);
