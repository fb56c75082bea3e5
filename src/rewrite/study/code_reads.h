/* Finds the functions whose bytes the program reads as data. No word of those may be changed. */
#pragma once

#include "rewrite/study/binary.h"

/*
 * One flag for each FDE of the table; free it. It sees literal loads, and loads through an address
 * that adr or adrp made a few instructions before.
 */
bool *code_reads_find(const struct binary *binary);
/* Its step for one instruction of an FDE, for a caller that decodes them all anyway. */
void code_reads_note(const struct binary *binary, bool *is_read, const struct insn *insn);
