/* Checks the values of --counters, --sample and --without before the run. Each gives the text, or NULL with a fault. */
#pragma once

const char *counters_check(const char *list);
const char *without_check(const char *list);
const char *sampling_check(const char *rate);
