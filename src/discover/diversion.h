/* Recognises the old code that `optimize` or `repair` leaves behind when it diverts a block to its copy. */
#pragma once

#include "object/object.h"

/*
 * Where no path leads into it, straight code that a diversion starts (after any landing pads) is dead:
 * its copy runs instead. Gives the end of such code at the start of `range`, or that start.
 */
uint64_t diversion_skip(const struct object *object, struct address_range range);

/* Whether the code at `address` was sent to a copy, so that old paths to it may be gone. */
bool diversion_covers(const struct object *object, uint64_t address);

/* Whether this is a return or an indirect jump that the stub for the instruction before it repeats. */
bool diversion_repeats_exit(const struct object *object, uint64_t address);

/* Whether the address lies among the stubs that `repair` has added. */
bool diversion_is_stub(const struct object *object, uint64_t address);
