/*
 * Traces the first thread of an AArch64 program. QEMU must run with -singlestep, because it stores the
 * guest's registers only between blocks.
 *
 * -plugin FILE,probe=OUT                    with vector_probe.s: writes the options `d8=N,stride=N` to OUT
 * -plugin FILE,trace=OUT,d8=N,stride=N      writes the trace to OUT
 */
#include "../../qemu-plugin/qemu_api.h"
#include "qemu_state.h"
#include "recorder.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
	SP = 31,
	V8 = 72,
	V15 = 79,
	/* QEMU maps at least 8 MB of stack, and the arguments take some of that. */
	MAPPED_STACK_SIZE = 4 << 20,
};

const struct machine machine = {
	.stack_pointer = SP,
	.link_register = 30,
	.address_mask = (UINT64_C(1) << 48) - 1,
	.preserved_count = 19,
	.preserved = {{19, "x19"},
		      {20, "x20"},
		      {21, "x21"},
		      {22, "x22"},
		      {23, "x23"},
		      {24, "x24"},
		      {25, "x25"},
		      {26, "x26"},
		      {27, "x27"},
		      {28, "x28"},
		      {29, "fp"},
		      {72, "v8"},
		      {73, "v9"},
		      {74, "v10"},
		      {75, "v11"},
		      {76, "v12"},
		      {77, "v13"},
		      {78, "v14"},
		      {79, "v15"}},
};

static const struct {
	uint32_t mask, value;
	enum flow flow;
} branch_encodings[] = {
	{0xfc000000, 0x14000000, FLOW_DIRECT_JUMP},   /* b */
	{0xff000000, 0x54000000, FLOW_DIRECT_JUMP},   /* b.cond */
	{0x7c000000, 0x34000000, FLOW_DIRECT_JUMP},   /* cbz, cbnz, tbz, tbnz */
	{0xfc000000, 0x94000000, FLOW_DIRECT_CALL},   /* bl */
	{0xfeff0000, 0xd61f0000, FLOW_INDIRECT_JUMP}, /* br, braa and their like */
	{0xfeff0000, 0xd63f0000, FLOW_INDIRECT_CALL}, /* blr, blraa and their like */
	{0xffff0000, 0xd65f0000, FLOW_RETURN},        /* ret, retaa, retab */
};

int qemu_plugin_version = 1;

static char *trace_path;
static char *probe_path;
static pid_t first_process;
static const uint64_t *registers;
static struct vector_layout vectors;
static uintptr_t guest_base;
static uint64_t first_sp;

bool read_register(unsigned number, uint64_t *value)
{
	if (number <= SP)
		*value = registers[number];
	else if (number >= V8 && number <= V15)
		*value = registers[vectors.d8 + (number - V8) * vectors.stride];
	else
		return false;
	return true;
}

bool read_word(uint64_t address, uint64_t *value)
{
	struct iovec to = {value, sizeof *value};
	struct iovec from = {(void *)(guest_base + address), sizeof *value};

	/* A wrong row can point anywhere, so the kernel does the loads that might fault. */
	if (first_sp - address >= MAPPED_STACK_SIZE)
		return process_vm_readv(first_process, &to, 1, &from, 1, 0) == sizeof *value;
	memcpy(value, from.iov_base, sizeof *value);
	return true;
}

static struct instruction decode(uint32_t word)
{
	struct instruction instruction = {.size = sizeof word, .flow = FLOW_NEXT};

	for (size_t i = 0; i < sizeof branch_encodings / sizeof *branch_encodings; i++)
		if ((word & branch_encodings[i].mask) == branch_encodings[i].value)
			instruction.flow = branch_encodings[i].flow;
	instruction.target_needs_pad = instruction.flow != FLOW_RETURN;
	instruction.signs_return_address = (word & 0xffffff9f) == 0xd503231f; /* paci[ab]sp, paci[ab]z */
	return instruction;
}

static void on_execution(unsigned thread, void *site)
{
	if (thread == 0)
		recorder_visit(site);
}

/* QEMU translates one block at a time. */
static void on_translation(__attribute__((unused)) uint64_t id, struct qemu_plugin_tb *block)
{
	uint64_t pc = qemu_plugin_tb_vaddr(block);
	const uint32_t *code = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(block, 0));
	struct site *site = sites_find(pc);

	if (qemu_plugin_tb_n_insns(block) != 1)
		errx(2, "the tracer needs -singlestep");
	if (!registers) {
		registers = qemu_find_registers(pc);
		guest_base = (uintptr_t)code - pc;
		first_sp = registers[SP];
	}
	if (!site)
		site = sites_add(pc, modules_locate(getpid(), (uintptr_t)code), decode(*code));
	qemu_plugin_register_vcpu_tb_exec_cb(block, on_execution, QEMU_PLUGIN_CB_NO_REGS, site);
}

static void write_probe(void)
{
	struct vector_layout found = qemu_find_vectors(registers);
	FILE *file = fopen(probe_path, "we");

	if (!file || fprintf(file, "d8=%zu,stride=%zu", found.d8, found.stride) < 0 || fclose(file) != 0)
		err(2, "%s", probe_path);
}

static void on_guest_exit(__attribute__((unused)) uint64_t id, __attribute__((unused)) void *data)
{
	if (probe_path)
		write_probe();
	else if (getpid() == first_process)
		sites_write(trace_path);
}

static bool read_option(const char *option)
{
	return sscanf(option, "trace=%m[^\n]", &trace_path) == 1 ||
	       sscanf(option, "probe=%m[^\n]", &probe_path) == 1 ||
	       sscanf(option, "d8=%zu", &vectors.d8) == 1 ||
	       sscanf(option, "stride=%zu", &vectors.stride) == 1;
}

int qemu_plugin_install(uint64_t id, __attribute__((unused)) const void *info, int argc, char **argv)
{
	for (int i = 0; i < argc; i++)
		if (!read_option(argv[i]))
			errx(2, "unknown option '%s'", argv[i]);
	if (!probe_path && !(trace_path && vectors.stride))
		errx(2, "the tracer needs probe=, or trace=, d8= and stride=");
	first_process = getpid();
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	qemu_plugin_register_atexit_cb(id, on_guest_exit, NULL);
	return 0;
}
