/* The diagnosis of a trace with gaps: each window is judged alone, and their findings make one list. */
#pragma once

#include "filters/diagnosis/diagnosis.h"

/* As diagnosis_make. */
struct diagnosis *diagnosis_by_window(struct trace *, const char *own_rules);

/* The rules speak of the run. This makes the diagnosis of a trace that is one window speak of that. */
void diagnosis_confine(struct diagnosis *, const char *window);
