/* Growth laws for the run and for each name of its profile, from runs of several sizes. */
#pragma once

#include "filters/text/provider.h"

placed_table_function models_table;

/* predict/N */
extern const struct subtree predict_subtree;
