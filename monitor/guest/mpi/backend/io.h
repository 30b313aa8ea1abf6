/* MPI-IO. */
#pragma once

#include "monitor/guest/mpi/backend/transfer.h"

void file_opened(struct call *, MPI_Comm, const char *name, MPI_File);
void file_closing(struct call *, const MPI_File *);

/* Puts the file on the call's line. Returns its label, or 0. */
uint32_t file_of(struct call *, MPI_File);

/* Adds the line of a transfer, and returns a request for it if the call has one. */
struct mpi_request *file_transfer(struct call *, bool writes, int64_t count, MPI_Datatype, MPI_File, bool has_request);

/* After a blocking read, which the end of the file may have cut short. */
void file_was_read(struct call *, const MPI_Status *);
