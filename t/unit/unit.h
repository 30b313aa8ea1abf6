/* What each file of Check tests in this folder provides. */
#pragma once

#include <check.h>

void add_tests(TCase *);
