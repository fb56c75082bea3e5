/*
 * The instructions around a finding and its witness, for --show-code. It takes two steps, because
 * libLLVM can be asked only while no other thread runs, and by then the image is gone.
 */
#pragma once

#include "disasm/disasm.h"
#include "report/audit/record.h"

/* Copies the instructions' bytes into the arena. The lines have no text yet. */
struct listing listing_pick(struct arena *arena, const struct image *image, const struct machine *machine,
			    const struct finding *finding);

bool listing_is_present(const struct file_record *file);
/* Gives every listing of the file its text. On failure the listings are dropped. */
bool listing_disassemble(struct file_record *file, struct disassembler *disassembler, struct error *error);
void listing_drop(struct file_record *file);
