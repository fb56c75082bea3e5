#include "isa/abi.h"

#include "base/util.h"

#include <elf.h>

extern const struct abi abi_aarch64, abi_x86_64, abi_arm, abi_i386, abi_loongarch, abi_m68k, abi_mips,
	abi_powerpc, abi_powerpc64, abi_riscv, abi_s390x, abi_sparc32, abi_sparc64;

static const struct abi abi_amdgpu = {
	.name = "amdgpu", .llvm.backend = "AMDGPU", .loading.has_own_loader = true};
static const struct abi abi_bpf = {.name = "bpf", .loading.has_own_loader = true};
static const struct abi abi_cuda = {.name = "cuda", .loading.has_own_loader = true};
static const struct abi abi_bytecode = {.loading.has_own_loader = true}; /* such as Guile's */
static const struct abi abi_unknown;

static const struct abi *const abis[] = {
	[EM_NONE] = &abi_bytecode,   [EM_AARCH64] = &abi_aarch64,
	[EM_X86_64] = &abi_x86_64,   [EM_ARM] = &abi_arm,
	[EM_386] = &abi_i386,        [EM_LOONGARCH] = &abi_loongarch,
	[EM_68K] = &abi_m68k,        [EM_MIPS] = &abi_mips,
	[EM_PPC] = &abi_powerpc,     [EM_PPC64] = &abi_powerpc64,
	[EM_RISCV] = &abi_riscv,     [EM_S390] = &abi_s390x,
	[EM_SPARC] = &abi_sparc32,   [EM_SPARC32PLUS] = &abi_sparc32,
	[EM_SPARCV9] = &abi_sparc64, [EM_AMDGPU] = &abi_amdgpu,
	[EM_BPF] = &abi_bpf,         [EM_CUDA] = &abi_cuda,
};

const struct abi *abi_find(unsigned elf_machine)
{
	return elf_machine < ARRAY_LENGTH(abis) && abis[elf_machine] ? abis[elf_machine] : &abi_unknown;
}

unsigned abi_next_machine(unsigned elf_machine)
{
	while (++elf_machine < ARRAY_LENGTH(abis))
		if (abis[elf_machine])
			return elf_machine;
	return 0;
}
