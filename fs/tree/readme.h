#pragma once

#include "filters/text/sink.h"

/* The README of a trace's root or, with `several`, of the root above several traces. It is made from the rows. */
void readme_write(bool several, struct sink *);
