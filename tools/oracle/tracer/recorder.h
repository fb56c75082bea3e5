/*
 * Follows one thread. The truth is a stack of the calls that it made, each with the state at the call.
 * It owes nothing to any table or to any analysis of the code.
 */
#pragma once

#include "sites.h"

/* To be called before each instruction runs. */
void recorder_visit(struct site *site);
