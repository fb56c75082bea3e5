/*
 * Single-steps the first thread of an x86-64 program, and exits as it does.
 *
 * usage: step-x86-64 TRACE PROGRAM [ARGUMENT]...
 */
#include "recorder.h"

#include <Zydis/Zydis.h>
#include <err.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

const struct machine machine = {
	.stack_pointer = 7,
	.call_push_size = 8,
	.address_mask = UINT64_MAX,
	.preserved_count = 6,
	.preserved = {{3, "rbx"}, {6, "fp"}, {12, "r12"}, {13, "r13"}, {14, "r14"}, {15, "r15"}},
};

static pid_t child;
static struct user_regs_struct registers;

bool read_register(unsigned number, uint64_t *value)
{
	static const unsigned long long *const by_number[] = {
		&registers.rax, &registers.rdx, &registers.rcx, &registers.rbx, &registers.rsi,
		&registers.rdi, &registers.rbp, &registers.rsp, &registers.r8,  &registers.r9,
		&registers.r10, &registers.r11, &registers.r12, &registers.r13, &registers.r14,
		&registers.r15, &registers.rip,
	};

	if (number >= sizeof by_number / sizeof *by_number)
		return false;
	*value = *by_number[number];
	return true;
}

bool read_word(uint64_t address, uint64_t *value)
{
	errno = 0;
	*value = ptrace(PTRACE_PEEKDATA, child, address, NULL);
	return errno == 0;
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	bool is_direct = decoded->raw.imm[0].is_relative;

	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return is_direct ? FLOW_DIRECT_CALL : FLOW_INDIRECT_CALL;
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_DIRECT_JUMP;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return is_direct ? FLOW_DIRECT_JUMP : FLOW_INDIRECT_JUMP;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	default:
		return FLOW_NEXT;
	}
}

static struct instruction decode(uint64_t pc)
{
	uint64_t bytes[2];
	ZydisDecoder decoder;
	ZydisDecodedInstruction decoded;

	read_word(pc, &bytes[0]);
	read_word(pc + sizeof *bytes, &bytes[1]);
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, sizeof bytes, &decoded)))
		errx(2, "cannot decode the instruction at %#lx", pc);

	enum flow flow = flow_of(&decoded);

	return (struct instruction){
		.size = decoded.length,
		.flow = flow,
		.target_needs_pad = flow != FLOW_RETURN && !(decoded.attributes & ZYDIS_ATTRIB_HAS_NOTRACK),
	};
}

static void visit(void)
{
	if (ptrace(PTRACE_GETREGS, child, NULL, &registers) != 0)
		return; /* another thread has ended the program */

	uint64_t pc = registers.rip;
	struct site *site = sites_find(pc);

	recorder_visit(site ? site : sites_add(pc, modules_locate(child, pc), decode(pc)));
}

/* The two processes take turns, which is several times faster when neither has to wake another core. */
static void stay_on_this_core(void)
{
	cpu_set_t cores;

	CPU_ZERO(&cores);
	CPU_SET(sched_getcpu(), &cores);
	sched_setaffinity(0, sizeof cores, &cores);
}

static void start(char **command)
{
	child = fork();
	if (child < 0)
		err(2, "fork");
	if (child > 0)
		return;
	if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
		err(2, "ptrace");
	execv(command[0], command);
	err(2, "%s", command[0]);
}

int main(int argc, char **argv)
{
	int status = 0;

	if (argc < 3)
		errx(2, "usage: step-x86-64 TRACE PROGRAM [ARGUMENT]...");
	stay_on_this_core();
	start(argv + 2);
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		long signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);

		if (!signal)
			visit();
		ptrace(PTRACE_SINGLESTEP, child, NULL, signal);
	}
	sites_write(argv[1]);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
