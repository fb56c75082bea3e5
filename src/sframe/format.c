#include "sframe/format.h"

#include "base/util.h"

static const struct sframe_abi abis[] = {
	{"aarch64-be", SFRAME_ABI_AARCH64_BIG, EM_AARCH64, .big_endian = true, .sp = 31, .fp = 29, .ra = 30,
	 .ra_state_column = 34},
	SFRAME_AARCH64,
	SFRAME_X86_64,
	{"s390x", SFRAME_ABI_S390X, EM_S390, .big_endian = true, .sp = 15, .fp = 11, .ra = 14,
	 .cfa_bias = SFRAME_S390X_CFA_BIAS, .has_odd_registers = true, .has_ra_padding = true,
	 .saves_sp = true},
};

const struct sframe_abi *sframe_abi_by_id(unsigned id)
{
	return id >= 1 && id <= ARRAY_LENGTH(abis) ? &abis[id - 1] : NULL;
}

const struct sframe_abi *sframe_abi_by_machine(unsigned machine, bool big_endian)
{
	for (size_t i = 0; i < ARRAY_LENGTH(abis); i++)
		if (abis[i].machine == machine && abis[i].big_endian == big_endian)
			return &abis[i];
	return NULL;
}
