/* The one ELF file that is being profiled, and where QEMU has mapped it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define OUTSIDE UINT64_MAX

/* Reports the failure itself. */
bool subject_open(const char *path);
/* "BUILD-ID:", or "" for a file that has none. */
const char *subject_prefix(void);
/* Its absolute path if `elfvet optimize` wrote it, since its profile can only be read with it. Else NULL. */
const char *subject_path_if_optimized(void);
/* The profile's location for the code that QEMU holds at this address of its own, or OUTSIDE. */
uint64_t subject_locate(const void *host_address, uint64_t guest_address);
