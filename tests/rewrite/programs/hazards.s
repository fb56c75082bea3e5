// Each function runs once. Its name is the reason for which it, or a block of it, must be left alone.
  .arch armv8.5-a
  .macro function name
  .globl \name
  .type \name,%function
\name:
  .cfi_startproc
  .endm
  .macro end name
  .cfi_endproc
  .size \name, .-\name
  .endm

  .text
function main
  stp x29, x30, [sp, #-16]!
  .cfi_def_cfa_offset 16
  .cfi_offset 29, -16
  .cfi_offset 30, -8
  .irp callee, read_as_data, read_as_data.2, read_as_data.3, uses_own_address, system_call, pauth_lr, rseq, rseq.2, patchable, unknown_instruction, personality, unwind_entry, pc_relative, exclusive, return_address, probe, waits, requested
  bl \callee
  .endr
  adrp x1, read_as_data.2
  ldr w0, [x1, :lo12:read_as_data.2]
  lsr w0, w0, #24
  sub w0, w0, #0xd6 // the exit status is 0 if that is still a ret
  ldp x29, x30, [sp], #16
  .cfi_def_cfa_offset 0
  .cfi_restore 29
  .cfi_restore 30
  ret
end main

function read_as_data
1: ldr w0, 1b
  ret
end read_as_data

function read_as_data.2
  ret
end read_as_data.2

// Its only reader lies outside the code sections.
function read_as_data.3
  ret
end read_as_data.3

  .pushsection .rodata
  .balign 4
function stray_reader
  ldr w0, read_as_data.3
  ret
end stray_reader
  .popsection

function uses_own_address
  mov x1, x30
  bl 1f
1: ret x1
end uses_own_address

function system_call
  mov x8, #172
  svc #0
  ret
end system_call

function pauth_lr
  hint #39 // pacm
  ret
end pauth_lr

function rseq
  ret
  .inst 0xd428bc00
1: ret
end rseq

// Only its descriptor shows this one.
function rseq.2
2: mov x0, #0
  ret
end rseq.2
  .data
  .balign 32
  .long 0, 0
  .quad 2b, 4, 1b
  .text

function patchable
  nop
  nop
  ret
end patchable

function unknown_instruction
  ret
  .word 0xffffffff
end unknown_instruction

function personality
  .cfi_personality 0x1b, waits
  ret
end personality

function unwind_entry
  .cfi_escape 0x16, 30, 3, 0x92, 32, 0 // x30 is computed from the pc
  ret
end unwind_entry

function pc_relative
  ldr x0, 1f
  ret
end pc_relative
  .balign 8
1: .quad 5

function exclusive
  sub x1, sp, #16
  cbz x1, 2f
1: ldxr x0, [x1]
  cbz x1, 2f
  add x0, x0, #1
  cbz x1, 2f
  stxr w2, x0, [x1]
  cbnz w2, 1b
2: ret
end exclusive

function return_address
  mov x1, x30
  bl take_argument
  add x0, x0, #1 // never run
  ret x1
end return_address
take_argument:
  ldr w0, [x30], #4
  ret

function probe
  mov x0, #0
1: nop
  ret
end probe
  .section .note.stapsdt,"",%note
  .balign 4
  .long 8, 28, 3
  .asciz "stapsdt"
  .quad 1b, 0, 0
  .asciz "a", "b"
  .text

function waits
  mov x0, #0
  .rept 300
  nop
  .endr
  ret
end waits

function start_up
  ret
end start_up
  .section .init_array,"aw"
  .balign 8
  .quad start_up
  .text

function requested
  ret
end requested
  .section .note.GNU-stack,"",%progbits
