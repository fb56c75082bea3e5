// A range stub must take the unwind row of its branch, and not of whatever precedes it.
// The tbnz runs with a frame and a signed LR; the hot part ends with no frame and a plain LR.
  .text
  .globl main
  .type main,%function
main:
  .cfi_startproc
  paciasp
  .cfi_negate_ra_state
  stp x29, x30, [sp, #-16]!
  .cfi_def_cfa_offset 16
  .cfi_offset 29, -16
  .cfi_offset 30, -8
  bl filler
  tbnz w0, #1, 2f
1: .cfi_remember_state
  mov w0, #0
  ldp x29, x30, [sp], #16
  .cfi_def_cfa_offset 0
  .cfi_restore 29
  .cfi_restore 30
  autiasp
  .cfi_negate_ra_state
  ret
2: .cfi_restore_state
  .rept 3
  bl getpid
  .endr
  b 1b
  .cfi_endproc
  .size main, .-main
  .globl filler            // pushes main's cold part out of tbnz range
  .type filler,%function
filler:
  .cfi_startproc
  .rept 10000
  add x9, x9, #1
  .endr
  ret
  .cfi_endproc
  .size filler, .-filler
