/*
 * A library to preload. It has libgcc take a backtrace at the first visit to each listed instruction of one
 * file, from a breakpoint that it then removes.
 *
 * $SUBJECT is a library's path, or anything else for the program. $ADDRESSES names a file of rising
 * hexadecimal addresses. Each backtrace adds a line to $BACKTRACES: the address, 1 if it got to the program's
 * entry point, and a hash of its frames.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unwind.h>

#ifdef __aarch64__
typedef uint32_t code_unit;
#define BREAKPOINT 0xd4200000
#define PC(context) (context)->uc_mcontext.pc
#define PC_PAST_BREAKPOINT 0
#else
typedef uint8_t code_unit;
#define BREAKPOINT 0xcc
#define PC(context) (context)->uc_mcontext.gregs[REG_RIP]
#define PC_PAST_BREAKPOINT 1
#endif

enum {
	MOST_BREAKPOINTS = 1 << 20,
	MOST_FRAMES = 200,
	ENTRY_CODE_SIZE = 64,
	PAGE = 4096,
	SPARE_DESCRIPTOR = 200,
};

struct breakpoint {
	code_unit *place;
	code_unit replaced;
};

struct backtrace {
	unsigned depth;
	bool is_complete;
	unsigned long hash;
};

static struct breakpoint breakpoints[MOST_BREAKPOINTS];
static size_t breakpoint_count;
static uintptr_t base;
static int output;
static sigjmp_buf after_crash;

/* Only the offset within a page is the same in every run. */
static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument)
{
	struct backtrace *backtrace = argument;
	uintptr_t pc = _Unwind_GetIP(context);

	backtrace->hash = 4099 * backtrace->hash + pc % PAGE;
	backtrace->is_complete = pc - getauxval(AT_ENTRY) < ENTRY_CODE_SIZE;
	return backtrace->is_complete || ++backtrace->depth == MOST_FRAMES ? _URC_END_OF_STACK
									   : _URC_NO_REASON;
}

/* A wrong row can make the unwinder read from anywhere. */
static void on_crash(int number)
{
	siglongjmp(after_crash, number);
}

static int compare_places(const void *place, const void *item)
{
	const void *other = ((const struct breakpoint *)item)->place;

	return (place > other) - (place < other);
}

static void on_breakpoint(int number, siginfo_t *info, void *argument)
{
	ucontext_t *context = argument;
	static struct backtrace backtrace;
	struct sigaction before;

	PC(context) -= PC_PAST_BREAKPOINT;

	struct breakpoint *breakpoint = bsearch((void *)PC(context), breakpoints, breakpoint_count,
						sizeof *breakpoints, compare_places);

	*breakpoint->place = breakpoint->replaced;
	__builtin___clear_cache((char *)breakpoint->place, (char *)(breakpoint->place + 1));
	backtrace = (struct backtrace){0};
	sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_crash}, &before);
	if (!sigsetjmp(after_crash, true))
		_Unwind_Backtrace(visit, &backtrace);
	sigaction(SIGSEGV, &before, NULL);
	dprintf(output, "%lx %d %lx\n", (uintptr_t)breakpoint->place - base, backtrace.is_complete,
		backtrace.hash);
}

/* The program comes first, and has no name. */
static int find_base(struct dl_phdr_info *module, size_t size, void *subject)
{
	if (!*module->dlpi_name || strcmp(module->dlpi_name, subject) == 0)
		base = module->dlpi_addr;
	return 0;
}

__attribute__((constructor)) static void plant_breakpoints(void)
{
	FILE *addresses = fopen(getenv("ADDRESSES"), "r");
	uintptr_t address;

	output = fcntl(creat(getenv("BACKTRACES"), 0644), F_DUPFD, SPARE_DESCRIPTOR);
	dl_iterate_phdr(find_base, getenv("SUBJECT"));
	sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_breakpoint, .sa_flags = SA_SIGINFO}, NULL);
	while (breakpoint_count < MOST_BREAKPOINTS && fscanf(addresses, "%lx", &address) == 1) {
		code_unit *place = (code_unit *)(base + address);

		mprotect((void *)((uintptr_t)place & -PAGE), PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
		breakpoints[breakpoint_count++] = (struct breakpoint){place, *place};
		*place = BREAKPOINT;
		__builtin___clear_cache((char *)place, (char *)(place + 1));
	}
}
