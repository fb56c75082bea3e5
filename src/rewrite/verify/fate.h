/* What the code from an address on does with the value of one register, or with the flags. */
#pragma once

#include "rewrite/verify/binary.h"

/* Each is what some path does first. With none of them, every path overwrites the value or makes a call. */
enum {
	FATE_READ = 1 << 0,
	FATE_RETURNED = 1 << 1,
	FATE_UNKNOWN = 1 << 2, /* an indirect jump, or more instructions than are followed */
};

unsigned fate_of_register(const struct binary *binary, uint64_t address, unsigned reg);
/* Assembly passes flags to its own routines, so a direct call is followed for a read. */
unsigned fate_of_flags(const struct binary *binary, uint64_t address);
