#include "isa/abi.h"

#include <elf.h>

/* `save` leaves the caller's local and input registers in the sixteen words at the CFA. */
enum {
	FIRST_LOCAL = 16,
	WINDOW_WORDS = 16,
};

/* Those of the 32-bit machine are among them. */
static const struct static_relocation static_relocations[] = {
	{R_SPARC_DISP32, RELOCATION_RELATIVE, .datum_bits = 32},
	{R_SPARC_DISP64, RELOCATION_RELATIVE, .datum_bits = 64},
	{R_SPARC_32, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{R_SPARC_UA32, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{R_SPARC_64, RELOCATION_ABSOLUTE, .datum_bits = 64},
	{R_SPARC_UA64, RELOCATION_ABSOLUTE, .datum_bits = 64},
	{0},
};

const struct abi abi_sparc64 = {
	.name = "sparc64",
	.static_relocations = static_relocations,
	.first_window_column = FIRST_LOCAL,
	.window_size = WINDOW_WORDS,
	.loading.largest_page = 8192,
	.loading.multiarch = {{"sparc64-linux-gnu", 8, ELFDATA2MSB}},
};

const struct abi abi_sparc32 = {
	.static_relocations = static_relocations,
	.first_window_column = FIRST_LOCAL,
	.window_size = WINDOW_WORDS,
	.loading.largest_page = 8192,
};
