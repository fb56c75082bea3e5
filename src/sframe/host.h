/* What a backtrace must know about the machine that it runs on. HOST_ABI is undefined on the others. */
#pragma once

#include "sframe/host_aarch64.h"
#include "sframe/host_x86_64.h"

/*
 * Each machine gives the same things:
 *
 * HOST_BACKTRACE_ENTRY is the body of elfvet_sframe_backtrace(). It stores the registers that its caller
 * expects to be kept, in the order of host_saved_registers[], then the return address, and adds their
 * address to the arguments. So this library needs no table of its own.
 *
 * host_context_registers[] are the DWARF numbers of the words of an mcontext_t, from HOST_CONTEXT_OFFSET on.
 * HOST_PC stands for the program counter there. When a handler has returned to host_sigreturn_code[], the
 * ucontext_t is HOST_UCONTEXT_OFFSET above the stack pointer.
 *
 * host_follows_call() looks at the HOST_CALL_SIZE bytes before a return address.
 *
 * host_row_by_code() is for an interrupted instruction that has no table. It looks at HOST_CODE_SIZE bytes
 * from there on, and HOST_CODE_BEFORE bytes before, and knows the few places whose code shows the frame for
 * certain.
 */
enum {
	HOST_PC = 32
};

#ifdef HOST_ABI
static const struct sframe_abi host_abi = HOST_ABI;
#endif
