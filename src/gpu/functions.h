/* The functions of an AMDGPU code object, and their instructions as text. */
#pragma once

#include "disasm/disasm.h"
#include "elf/symbols.h"
#include "gpu/contents.h"

enum {
	GPU_WORD_SIZE = 4
};

struct gpu_function {
	uint64_t address;
	const char *name; /* the section's, for code that no symbol names */
	struct span code; /* up to the next function, whatever size the symbol claims */
	unsigned wave_size;
	bool is_kernel;
	bool has_symbol;
	uint64_t size; /* what its symbol claims, if that can be true; else that of `code` without padding */
};

struct gpu_functions {
	struct image image;
	struct symbols symbols;
	const struct gpu_target *target;
	VECTOR(struct gpu_function) by_address;
};

/* `code` must be an AMDGPU object, and outlive the result. Call the deinit function whatever the result. */
bool gpu_functions_load(struct gpu_functions *functions, const struct gpu_code *code, struct error *error);
void gpu_functions_deinit(struct gpu_functions *functions);

/* The function whose code holds the address, or NULL. */
const struct gpu_function *gpu_function_at(const struct gpu_functions *functions, uint64_t address);
/* The bytes of `code` without the padding at its end. */
uint64_t gpu_function_unpadded_size(const struct gpu_function *function);

bool gpu_function_disassemble(const struct gpu_functions *functions, const struct gpu_function *function,
			      struct disassembler *disassembler, disasm_visitor *visit, void *context,
			      struct error *error);

/* The label at an address, or NULL. Of several it is the first by name, as in llvm-objdump. */
const char *gpu_label_at(const struct gpu_functions *functions, uint64_t address);
/* Whether the line is a relative branch, and where it goes. Its offset is the last word of its text. */
bool gpu_branch_target(const struct disasm_line *line, uint64_t *target);
