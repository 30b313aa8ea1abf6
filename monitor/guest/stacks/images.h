/* The executable and the libraries, in a table that a signal handler may read while another thread changes it. */
#pragma once

#include <stdbool.h>

#include "monitor/part/clock.h"
#include "monitor/part/stream.h"

#define MPI4PY_FOLDER "-packages/mpi4py/"

/* mpi4py counts as part of the interpreter. */
enum image_role { IMAGE_ORDINARY, IMAGE_OF_MONITOR, IMAGE_OF_INTERPRETER };

struct image {
	uintptr_t start, end, bias; /* no end: it is not loaded */
	uintptr_t frame_table;	    /* its .eh_frame_hdr, or 0 */
	unsigned number;
};

/* Changes when an image has gone, since an address may then mean other code. Never 0. */
extern UNEXPORTED uint32_t images_epoch;

extern uint8_t image_roles[IMAGES_MAX];

/* Brings the table up to date, and notes the new images. Not for a signal handler. False if nothing has changed. */
bool images_refresh(void);

/* Gives a copy. */
bool image_at(uintptr_t address, struct image *);

/* For a new part. */
void images_forget(void);
