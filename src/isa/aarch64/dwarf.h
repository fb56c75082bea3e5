/* AArch64's DWARF register numbers, beyond those of the general registers. */
#pragma once

enum {
	CFI_AARCH64_PC = 32,
	CFI_AARCH64_RA_SIGN_STATE = 34,
	CFI_AARCH64_VG = 46,
	CFI_AARCH64_V0 = 64,
};
