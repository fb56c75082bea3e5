/*
 * Decodes a file of raw code, placed at 0x10000, and prints a line of NAME=VALUE for each
 * instruction. Fields that hold their unused value are left out.
 */
#include "base/mapping.h"
#include "isa/machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const flows[] = {
	"", "jump", "branch", "call", "indirect-jump", "indirect-call", "return", "trap", "unknown",
};
static const char *const ops[] = {
	"",       "nop",         "copy",        "constant",     "address",
	"insert", "add",         "sub",         "and",          "or",
	"xor",    "multiply",    "shift-right", "select",       "add-scaled",
	"load",   "store",       "sign",        "authenticate", "strip",
	"pad",    "system-call", "divide",      "shadow-stack",
};
static const char *const extensions[] = {"", "u8", "u16", "u32", "s8", "s16", "s32", "s8-to-32", "s16-to-32"};
static const char *const conditions[] = {
	"", "eq", "ne", "lo", "ls", "hi", "hs", "lt", "le", "gt", "ge", "bit-clear", "bit-set",
};
static const char *const keys[] = {"", "ia", "ib", "da", "db"};
static const char *const pads[] = {"call", "jump", "linker-jump"};
static const char *const attributes[] = {
	"reads-flags", "writes-flags", "authenticates", "pc-modifier",
	"page",        "untracked",    "exclusive",     "pc-relative",
};
static const char *const accesses[] = {"read", "write", "scaled", "may-skip", "scattered", "step-unknown"};

static void print_text(const char *field, const char *text)
{
	if (*text)
		printf(" %s=%s", field, text);
}

static void print_number(const char *field, int64_t number)
{
	if (number != 0)
		printf(" %s=%" PRId64, field, number);
}

static void print_register(const struct machine *machine, const char *field, unsigned reg)
{
	if (reg != REG_NONE)
		print_text(field, machine->register_name(reg));
}

/* A set prints its field once for each member. */
static void print_registers(const struct machine *machine, const char *field, regset set)
{
	regset_for_each (reg, set)
		print_register(machine, field, reg);
}

static void print_flags(const char *field, const char *const *names, unsigned flags)
{
	for (; flags != 0; flags &= flags - 1)
		print_text(field, names[__builtin_ctz(flags)]);
}

static void print_memory(const struct machine *machine, const struct memory_access *memory)
{
	print_flags("access", accesses, memory->kind);
	print_number("size", memory->size);
	print_register(machine, "base", memory->base);
	print_register(machine, "index", memory->index);
	print_text("index-extend", extensions[memory->extend]);
	print_number("index-shift", memory->shift);
	print_number("offset", memory->offset);
	print_register(machine, "writeback", memory->writeback);
}

static void print_insn(const struct machine *machine, const struct insn *insn)
{
	print_number("address", (int64_t)insn->address);
	print_number("length", insn->length);
	print_text("flow", flows[insn->flow]);
	print_text("op", ops[insn->op]);
	print_number("width", insn->width);
	print_register(machine, "dst", insn->dst);
	print_register(machine, "dst2", insn->dst2);
	print_register(machine, "src", insn->src);
	print_register(machine, "src2", insn->src2);
	print_register(machine, "target", insn->target_reg);
	print_text("extend", extensions[insn->extend]);
	print_number("shift", insn->shift);
	print_number("imm", insn->immediate);
	print_text("cond", conditions[insn->condition]);
	print_number("compared", insn->compared);
	print_text("key", keys[insn->key]);
	print_flags("pad", pads, insn->pad);
	print_flags("needs", pads, machine->landing_kind(insn));
	print_flags("is", attributes, insn->attributes);
	print_memory(machine, &insn->memory);
	print_registers(machine, "reads", insn->reads);
	print_registers(machine, "writes", insn->writes);
	putchar('\n');
}

int main(int argc, char **argv)
{
	const uint64_t start = 0x10000;
	const struct machine *machine = argc == 3 ? machine_find(strtoul(argv[1], NULL, 0)) : NULL;
	CLEANUP(mapping_close) struct mapping file = {0};
	struct error error;
	struct insn insn;

	if (!machine || !mapping_open(&file, argv[2], &error)) {
		fputs("usage: dump_insns ELF_MACHINE FILE\n", stderr);
		return 2;
	}
	for (size_t offset = 0; offset < file.bytes.size; offset += insn.length) {
		machine->decode(file.bytes.data + offset, file.bytes.size - offset, start + offset, &insn);
		print_insn(machine, &insn);
	}
	return 0;
}
