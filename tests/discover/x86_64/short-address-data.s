# A word among the code is proven to be data by a load with a 32-bit address too.
# link: -static
	.include "macros.inc"
	features 1
exported _start
	.cfi_startproc
	endbr64
	addr32 mov word, %eax
	ret
	.cfi_endproc
finish _start
word:
	.long 0x06060606
