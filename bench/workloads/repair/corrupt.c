/*
 * A library to preload on AArch64. It waits until the file whose path holds $SUBJECT calls malloc. With
 * $CORRUPT set to "return" it then overwrites that caller's return address, and with "jump" it calls the
 * caller's second instruction.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

#define ADDRESS_BITS ((1UL << 48) - 1)

void *__libc_malloc(size_t size);

struct caller {
	uintptr_t call_site;
	uintptr_t start;
	uintptr_t return_address;
	uintptr_t *frame_end;
};

static bool is_armed;
static void (*target)(void);

static void finish(const char *line)
{
	_exit(write(STDOUT_FILENO, line, strlen(line)) < 0);
}

static void diverted(void)
{
	finish("diverted\n");
}

static void on_illegal_instruction(int number, siginfo_t *info, void *context)
{
	finish(info->si_addr == target ? "stopped at the target\n" : "stopped elsewhere\n");
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument)
{
	struct caller *caller = argument;

	if (caller->start) {
		caller->return_address = _Unwind_GetIP(context);
		caller->frame_end = (uintptr_t *)_Unwind_GetCFA(context);
		return _URC_END_OF_STACK;
	}
	if (_Unwind_GetIP(context) == caller->call_site)
		caller->start = _Unwind_GetRegionStart(context);
	return _URC_NO_REASON;
}

static void corrupt(uintptr_t call_site, volatile uintptr_t *stack)
{
	struct caller caller = {call_site};

	_Unwind_Backtrace(visit, &caller);
	if (strcmp(getenv("CORRUPT"), "jump") == 0) {
		target = (void (*)(void))(caller.start + 4);
		sigaction(SIGILL,
			  &(struct sigaction){.sa_sigaction = on_illegal_instruction, .sa_flags = SA_SIGINFO},
			  NULL);
		target();
	}
	for (; stack < caller.frame_end; stack++)
		if ((*stack & ADDRESS_BITS) == caller.return_address)
			*stack = (uintptr_t)diverted;
}

void *malloc(size_t size)
{
	void *call_site = __builtin_return_address(0);
	Dl_info module;

	if (is_armed && dladdr(call_site, &module) && strstr(module.dli_fname, getenv("SUBJECT"))) {
		is_armed = false;
		corrupt((uintptr_t)call_site, __builtin_dwarf_cfa());
	}
	return __libc_malloc(size);
}

__attribute__((constructor)) static void arm(void)
{
	is_armed = true;
}
