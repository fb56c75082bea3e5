/* Finds the locals that a stack protector is meant to guard. */
#pragma once

#include "analysis/frame/frame.h"

/* The first instruction that passes on or stores the address of a local, or that writes into one at a
 * computed place. */
const struct insn *escapes_find(const struct frame_analysis *frames);
