/* See host.h. */
#pragma once

#if defined(__AARCH64EL__) && defined(__LP64__)

#include "sframe/row.h"

#include <signal.h>
#include <sys/auxv.h>
#include <ucontext.h>

#define HOST_ABI SFRAME_AARCH64
#define HOST_BACKTRACE_ENTRY                                                                                 \
	"hint #25 /* paciasp */; .cfi_negate_ra_state; stp x19, x20, [sp, #-96]!; .cfi_def_cfa_offset 96;"   \
	"stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]; stp x25, x26, [sp, #48];"                         \
	"stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80]; .cfi_offset x30, -8;"                             \
	"mov x4, sp; bl sframe_backtrace_from_caller;"                                                       \
	"ldr x30, [sp, #88]; .cfi_restore x30; add sp, sp, #96; .cfi_def_cfa_offset 0;"                      \
	"hint #29 /* autiasp */; .cfi_negate_ra_state; ret"
#define HOST_CONTEXT_OFFSET offsetof(mcontext_t, regs)
#define HOST_UCONTEXT_OFFSET sizeof(siginfo_t)

enum {
	HOST_CALL_SIZE = 4,
	HOST_CODE_SIZE = 24,
	HOST_CODE_BEFORE = 20,
	/* GCC saves the frame pointer and return address below a frame's variables. */
	HOST_RECORD_ENDS_FRAME = false,
	HOST_VECTOR_GRANULES = 46, /* the DWARF register by which SVE frames are sized */
};

static const uint8_t host_saved_registers[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29};
static const uint8_t host_context_registers[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
						 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
						 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};

/* mov x8, #SYS_rt_sigreturn; svc #0 */
static const uint8_t host_sigreturn_code[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4};

/* The bits that xpaclri clears: none on a CPU without pointer authentication. */
static inline uint64_t host_signature_mask(void)
{
	const uint64_t user_address = (UINT64_C(1) << 55) - 1;
	register uint64_t stripped __asm__("x30") = user_address;

	__asm__("hint #7 /* xpaclri */" : "+r"(stripped));
	return ~stripped;
}

static inline void host_add_constant_registers(struct elfvet_sframe_registers *registers)
{
	if (!(getauxval(AT_HWCAP) & HWCAP_SVE))
		return;

	register uint64_t granules __asm__("x0");

	__asm__ volatile(".inst 0x04e0e3e0 /* cntd x0 */" : "=r"(granules));
	registers->values[HOST_VECTOR_GRANULES] = granules;
	registers->known |= UINT64_C(1) << HOST_VECTOR_GRANULES;
}

static inline bool host_follows_call(const uint8_t *before)
{
	uint32_t word = load_unsigned(before, 4, false);

	return (word & 0xfc000000) == 0x94000000 || (word & 0xfeff0000) == 0xd63f0000; /* bl; blr and blraa */
}

/* Whether this is one of the instructions with which a PLT entry or a veneer makes its target. */
static inline bool host_prepares_jump(uint32_t word)
{
	static const struct {
		uint32_t mask, bits;
	} forms[] = {
		{0x1f00001e, 0x10000010}, /* adrp or adr x16 or x17 */
		{0xffc003ff, 0xf9400211}, /* ldr x17, [x16, #offset] */
		{0xff00001f, 0x58000010}, /* ldr x16, literal */
		{0xff8003ff, 0x91000210}, /* add x16, x16, #offset */
		{0xffffffff, 0x8b110210}, /* add x16, x16, x17 */
		{0xffffffbf, 0xd503219f}, /* autia1716 or autib1716 */
		{0xffffffff, 0xd503245f}, /* bti c */
	};

	for (size_t i = 0; i < ARRAY_LENGTH(forms); i++)
		if ((word & forms[i].mask) == forms[i].bits)
			return true;
	return false;
}

/* The first PLT entry, through which lazy calls go, begins with `stp x16, x30, [sp, #-16]!`. */
static inline bool host_is_in_first_plt_entry(const uint8_t *code)
{
	size_t back = 4;

	while (back < HOST_CODE_BEFORE && host_prepares_jump(load_unsigned(code - back, 4, false)))
		back += 4;
	return load_unsigned(code - back, 4, false) == 0xa9bf7bf0;
}

/* Linkers give no table to PLT entries and veneers, which end with `br x16` or `br x17`. */
static inline bool host_row_by_code(const uint8_t *code, struct elfvet_sframe_row *row)
{
	size_t offset = 0;

	while (offset + 4 < HOST_CODE_SIZE && host_prepares_jump(load_unsigned(code + offset, 4, false)))
		offset += 4;

	uint32_t last = load_unsigned(code + offset, 4, false);

	if ((last & 0xffffffdf) != 0xd61f0200 && last != 0xd65f03c0 /* ret */)
		return false;
	*row = (struct elfvet_sframe_row){.cfa_rule = ELFVET_SFRAME_RULE_REGISTER,
					  .cfa_register = 31,
					  .cfa_offset = host_is_in_first_plt_entry(code) ? 16 : 0};
	return true;
}

#endif
