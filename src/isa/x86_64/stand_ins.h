#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>

#define STATUS_FLAGS                                                                                         \
	(ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF |      \
	 ZYDIS_CPUFLAG_OF)

/* ZydisDecoderDecodeInstruction(), extended to some vector instructions that Zydis lacks. */
bool x86_64_read_instruction(const ZydisDecoder *decoder, ZydisDecoderContext *context, const uint8_t *bytes,
			     size_t available, ZydisDecodedInstruction *instruction);
