/* Prints the CPU nanoseconds per instruction of a peer, `decode` and `outline` on a file of raw code. */
#include "../tests/isa/llvm_oracle.h"
#include "base/mapping.h"
#include "isa/aarch64/aarch64.h"

#include <Zydis/Zydis.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	PIECE_SIZE = 256 * 1024
};

struct subject {
	const struct machine *machine;
	struct llvm_oracle *llvm;
	ZydisDecoder zydis;
};

/* Decodes one instruction and gives its length. */
typedef size_t (*stepper)(const struct subject *subject, const uint8_t *bytes, size_t available);

static size_t step_decode(const struct subject *subject, const uint8_t *bytes, size_t available)
{
	struct insn insn;

	subject->machine->decode(bytes, available, 0, &insn);
	return insn.length;
}

static size_t step_outline(const struct subject *subject, const uint8_t *bytes, size_t available)
{
	return subject->machine->outline(bytes, available, 0).length;
}

static size_t step_llvm(const struct subject *subject, const uint8_t *bytes, size_t available)
{
	struct llvm_effects effects;

	if (available >= WORD_SIZE)
		llvm_describe(subject->llvm, read_word(bytes), 0, &effects);
	return WORD_SIZE;
}

static size_t step_zydis(const struct subject *subject, const uint8_t *bytes, size_t available)
{
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&subject->zydis, bytes, available, &instruction, operands)))
		return 1;
	return instruction.length;
}

struct timing {
	stepper step;
	double ticks;
	double instructions;
};

static void time_piece(const struct subject *subject, struct timing *timing, const uint8_t *bytes,
		       size_t size)
{
	clock_t start = clock();
	size_t count = 0;

	for (size_t offset = 0; offset < size; count++)
		offset += timing->step(subject, bytes + offset, size - offset);
	timing->ticks += (double)(clock() - start);
	timing->instructions += (double)count;
}

int main(int argc, char **argv)
{
	struct subject subject = {.machine = argc == 3 ? machine_find(strtoul(argv[1], NULL, 0)) : NULL};
	CLEANUP(mapping_close) struct mapping file = {0};
	struct error error;

	if (!subject.machine || !mapping_open(&file, argv[2], &error)) {
		fputs("usage: decoder_speed ELF_MACHINE FILE\n", stderr);
		return 2;
	}
	subject.llvm = llvm_oracle_create();
	ZydisDecoderInit(&subject.zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);

	stepper step_peer = subject.machine == &machine_aarch64 ? step_llvm : step_zydis;
	struct timing timings[] = {{.step = step_peer}, {.step = step_decode}, {.step = step_outline}};

	/* Taking turns on small pieces spreads any other load on the machine over all three. */
	for (size_t offset = 0; offset < file.bytes.size; offset += PIECE_SIZE) {
		size_t rest = file.bytes.size - offset;

		for (size_t i = 0; i < ARRAY_LENGTH(timings); i++)
			time_piece(&subject, &timings[i], file.bytes.data + offset,
				   rest < PIECE_SIZE ? rest : PIECE_SIZE);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(timings); i++)
		printf("%f\n", 1e9 * timings[i].ticks / CLOCKS_PER_SEC / timings[i].instructions);
	llvm_oracle_destroy(subject.llvm);
	return 0;
}
