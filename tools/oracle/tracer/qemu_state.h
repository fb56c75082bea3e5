/*
 * Finds the guest's registers in QEMU's memory. Plugins have no interface to them before QEMU 9, and
 * Debian 12 has 7.2. All that is assumed is that x0 to x30, sp and pc lie in that order.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Where d8 lies, and how far apart such registers are, in words from x0. */
struct vector_layout {
	size_t d8;
	size_t stride;
};

/* x0, of a guest that is about to run its first instruction. */
const uint64_t *qemu_find_registers(uint64_t entry);
/* For a guest that has run vector_probe.s. */
struct vector_layout qemu_find_vectors(const uint64_t *registers);
