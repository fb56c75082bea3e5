#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>

/* ZydisDecoderDecodeInstruction(), extended to some vector instructions that Zydis lacks. */
bool x86_64_read_instruction(const ZydisDecoder *decoder, ZydisDecoderContext *context, const uint8_t *bytes,
			     size_t available, ZydisDecodedInstruction *instruction);
