/* The fact about nodes that are set aside to serve the others, as for output. rules/00-facts.clp has its slots. */
#pragma once

#include "filters/diagnosis/facts.h"

facts_part servers_fact;
