/* See host.h. */
#pragma once

#if defined(__x86_64__) && defined(__LP64__)

#include "sframe/row.h"

#include <ucontext.h>

#define HOST_ABI SFRAME_X86_64
#define HOST_PUSH(reg) "push %" #reg "; .cfi_adjust_cfa_offset 8;"
#define HOST_BACKTRACE_ENTRY                                                                                 \
	"endbr64;" HOST_PUSH(r15) HOST_PUSH(r14) HOST_PUSH(r13) HOST_PUSH(r12) HOST_PUSH(rbp) HOST_PUSH(rbx) \
		HOST_PUSH(rax) "mov %rsp, %r8; call sframe_backtrace_from_caller;"                           \
			       "add $56, %rsp; .cfi_adjust_cfa_offset -56; ret"
#define HOST_CONTEXT_OFFSET offsetof(mcontext_t, gregs)
#define HOST_UCONTEXT_OFFSET 0

enum {
	HOST_CALL_SIZE = 7,
	HOST_CODE_SIZE = 8,
	HOST_CODE_BEFORE = 11,
	/* The frame pointer and return address are saved just below the caller's stack pointer. */
	HOST_RECORD_ENDS_FRAME = true,
};

/* rax is there only to align the stack. */
static const uint8_t host_saved_registers[] = {0, 3, 6, 12, 13, 14, 15};
static const uint8_t host_context_registers[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 32};

/* mov $SYS_rt_sigreturn, %rax; syscall */
static const uint8_t host_sigreturn_code[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};

static inline uint64_t host_signature_mask(void)
{
	return 0;
}

static inline void host_add_constant_registers(struct elfvet_sframe_registers *registers
					       __attribute__((unused)))
{
}

/* Of `call *OPERAND` without its prefixes; 0 for another instruction. */
static inline size_t host_indirect_call_size(const uint8_t *code, size_t room)
{
	unsigned mode = code[1] >> 6, base = code[1] & 7;
	bool has_index = mode != 3 && base == 4;

	if (code[0] != 0xff || (code[1] >> 3 & 7) != 2 || (has_index && room < 3))
		return 0;
	if (has_index)
		base = code[2] & 7;
	return 2 + has_index + (mode == 1) + (mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
}

static inline bool host_follows_call(const uint8_t *before)
{
	const uint8_t *end = before + HOST_CALL_SIZE;

	for (size_t size = 2; size <= HOST_CALL_SIZE; size++)
		if (host_indirect_call_size(end - size, size) == size)
			return true;
	return end[-5] == 0xe8;
}

/* jmp *slot(%rip); push $number; jmp first_entry */
static inline bool host_is_lazy_plt_entry(const uint8_t *entry)
{
	return entry[0] == 0xff && entry[1] == 0x25 && entry[6] == 0x68 && entry[11] == 0xe9;
}

/* push slot(%rip); jmp *slot(%rip) */
static inline bool host_is_first_plt_entry(const uint8_t *entry)
{
	return entry[0] == 0xff && entry[1] == 0x35 && entry[6] == 0xff && entry[7] == 0x25;
}

/* With the return address; 0 if the code does not show it. */
static inline int32_t host_frame_size_by_code(const uint8_t *code)
{
	static const struct {
		uint8_t size;
		uint8_t bytes[6];
		uint8_t frame_size;
	} places[] = {
		{1, {0xc3}, 8},                               /* ret */
		{2, {0xff, 0x25}, 8},                         /* jmp *slot(%rip), in lld's PLT */
		{6, {0xf3, 0x0f, 0x1e, 0xfa, 0xff, 0x25}, 8}, /* the same after endbr64 */
		{4, {0x55, 0x48, 0x89, 0xe5}, 8},             /* push %rbp; mov %rsp, %rbp */
		{6, {0xf3, 0x0f, 0x1e, 0xfa, 0x55, 0x48}, 8}, /* the same after endbr64 */
		{3, {0x48, 0x89, 0xe5}, 16},                  /* between the two */
	};

	if (host_is_lazy_plt_entry(code - 6))
		return 8;
	if (host_is_lazy_plt_entry(code - 11) || host_is_first_plt_entry(code))
		return 16;
	if (host_is_first_plt_entry(code - 6))
		return 24;
	for (size_t i = 0; i < ARRAY_LENGTH(places); i++)
		if (memcmp(code, places[i].bytes, places[i].size) == 0)
			return places[i].frame_size;
	return 0;
}

static inline bool host_row_by_code(const uint8_t *code, struct elfvet_sframe_row *row)
{
	*row = (struct elfvet_sframe_row){
		.cfa_rule = ELFVET_SFRAME_RULE_REGISTER,
		.cfa_register = 7,
		.cfa_offset = host_frame_size_by_code(code),
		.ra_rule = ELFVET_SFRAME_RULE_AT_CFA,
		.ra_offset = -8,
	};
	return row->cfa_offset != 0;
}

#endif
