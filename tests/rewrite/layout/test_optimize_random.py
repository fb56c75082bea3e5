"""Seeded programs with tangled branches and arbitrary unwind rows, judged by QEMU and by LLVM."""

import random

import pytest

from support.rewrites import emulate, instructions, rewrite, unwind_rows
from support.tools import CROSS, run

ROW_CHANGES = [
    ".cfi_def_cfa sp, {size}",
    ".cfi_def_cfa x29, {size}",
    ".cfi_def_cfa x29, -{size}",
    ".cfi_offset {reg}, -{size}",
    ".cfi_offset {reg}, {size}",
    ".cfi_val_offset {reg}, -{size}",
    ".cfi_restore {reg}",
    ".cfi_undefined {reg}",
    ".cfi_same_value {reg}",
    ".cfi_register {reg}, 9",
    ".cfi_negate_ra_state",
    ".cfi_negate_ra_state",
    ".cfi_escape 0x0f, 3, 0x8f, {small}, 0x06",
    ".cfi_escape 0x10, {reg}, 2, 0x8f, {small}",
    ".cfi_escape 0x16, {reg}, 2, 0x8d, {small}",
]

# x0 hashes the path, x1 is random, and x2 is the fuel.
START = """
  .globl _start
_start:
  ldr x1, [sp]
  mov x0, #0
  mov x2, #30000
  ldr x3, =6364136223846793005
  b block0
finish:
  and x0, x0, #0x3f3f3f3f3f3f3f3f
  orr x0, x0, #0x4040404040404040
  str x0, [sp]
  mov x0, #1
  mov x1, sp
  mov x2, #8
  mov x8, #64
  svc #0
  mov x0, #0
  mov x8, #93
  svc #0
  .ltorg
"""


def make_block(generator, index, count, padding):
    def label(distance):
        target = index + generator.choice([1, 1, -1]) * generator.randint(1, distance)
        return f"block{min(max(target, 0), count - 1)}"

    lines = [f"block{index}:"]
    for change in generator.sample(ROW_CHANGES, 2):
        lines.append(
            change.format(
                size=16 * generator.randint(1, 99),
                small=generator.randint(1, 60),
                reg=generator.choice([19, 29, 30, 72]),
            )
        )
    lines += [
        f"mov x9, #{index}",
        "madd x0, x0, x3, x9",
        "madd x1, x1, x3, x3",
        "subs x2, x2, #1",
        "b.eq leave",
    ]
    lines += generator.choices(
        [
            "add x0, x0, x1",
            "nop",
            "adrp x9, datum; add x0, x0, x9",
            "adr x9, finish; eor x0, x0, x9",
            "bl helper",
            "ldr x9, [sp]",
        ],
        [4, 1, 4, 1, 1, 1],
        k=generator.randint(0, padding),
    )
    lines.append(
        generator.choice(
            [
                f"tbz x1, #{generator.randint(40, 63)}, {label(30)}",
                f"tbnz x1, #{generator.randint(40, 63)}, {label(30)}",
                f"lsr x9, x1, #58; cbz x9, {label(count)}",
                f"lsr x9, x1, #63; cbnz w9, {label(count)}",
                f"cmp x1, x0; b.{generator.choice(['lo', 'ge', 'mi', 'hi', 'vs'])} {label(count)}",
                f"tbz x1, #50, {label(30)}; b block{min(index + 2, count - 1)}",
                f"tbz x1, #51, {label(30)}; adr x9, block{min(index + 3, count - 1)}; br x9",
                "",
            ]
        )
    )
    return "\n".join(lines)


def make_program(folder, seed, count, padding, gap):
    generator = random.Random(seed)
    blocks = "\n".join(make_block(generator, index, count, padding) for index in range(count))
    (folder / "random.s").write_text(
        f"""{START}
        .cfi_startproc; {blocks}
        b block0; leave: b finish; .cfi_endproc
        helper: .cfi_startproc; ror x0, x0, #7; ret; .cfi_endproc
        .bss; datum: .zero {gap}
    """
    )
    run(CROSS + "gcc", "-nostdlib", "-static", folder / "random.s", "-o", folder / "random")
    return folder / "random"


# The larger ones outgrow the reach of tbz; a large gap outgrows that of adr and b.cond.
@pytest.mark.parametrize(
    "seed, count, padding, gap",
    [(1, 12, 3, 8), (2, 60, 6, 2 << 20), (3, 300, 8, 8), (4, 400, 90, 2 << 20), (5, 900, 30, 8)],
)
def test_random_program(tmp_path, seed, count, padding, gap):
    program = make_program(tmp_path, seed, count, padding, gap)
    result = rewrite(program)
    for argument_count in range(3):
        assert (
            emulate(result.new, *["x"] * argument_count).stdout
            == emulate(program, *["x"] * argument_count).stdout
        )

    markers = {
        text: address for address, text in instructions(program, ".text").items() if text.startswith("mov x9")
    }
    code = instructions(result.new, ".text.elfvet")
    copies = {address: markers[text] for address, text in code.items() if text in markers}
    old_rows, new_rows = unwind_rows(program), unwind_rows(result.new)
    assert len(copies) > count // 3
    assert {address: new_rows[address] for address in copies} == {
        address: old_rows[original] for address, original in copies.items()
    }
    assert old_rows.items() <= new_rows.items()
    assert not [
        address for address, text in code.items() if text.startswith("adrp") and address % 4096 >= 0xFF8
    ]


def test_code_too_far_from_the_new_segment_stays(tmp_path):
    result = rewrite(make_program(tmp_path, 1, 12, 3, 130 << 20))
    assert "too-far" in {entry["reason"] for entry in result.report["left_alone"]}
    assert result.new.read_bytes() == result.old.read_bytes()
