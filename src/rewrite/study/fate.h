/*
 * What the code from an address on does with the value of one register, or with the flags. Each question
 * comes in two strengths. "Dead" is proven: every path overwrites the value first. "Read" is found: some path
 * reads it. Between them lie paths that pass it to a callee, return it, or go further than is followed.
 */
#pragma once

#include "rewrite/study/binary.h"

bool register_is_dead(const struct binary *binary, uint64_t address, unsigned reg);
bool register_is_read(const struct binary *binary, uint64_t address, unsigned reg);

/* The ABI returns nothing in flags, but assembly does from its own routines: say so with `are_returned`. */
bool flags_are_dead(const struct binary *binary, uint64_t address, bool are_returned);
bool flags_are_read(const struct binary *binary, uint64_t address);
