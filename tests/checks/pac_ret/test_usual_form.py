"""A function in the usual form passes the pac-ret check without the solver. Both ways must agree.

Each random function is built twice. One starts with a nop; the other with a copy of x30 that nothing
uses, which changes no finding but is not the usual form.
"""

import random

import pytest

from support.assembler import assemble
from support.cases import audit_file
from support.tools import run

FUNCTIONS = 1500
FRAMES = [
    (["paciasp", "stp x29, x30, [sp, #-32]!", "mov x29, sp"], ["ldp x29, x30, [sp], #32", "autiasp"]),
    (["pacibsp", "sub sp, sp, #48", "str x30, [sp, #8]"],
     ["ldr x30, [sp, #8]", "add sp, sp, #48", "autibsp"]),
    (["paciasp", "stp x29, x30, [sp, #-16]!", "mov x29, sp", "sub sp, sp, x1"],
     ["mov sp, x29", "ldp x29, x30, [sp], #16", "autiasp"]),
]
EXITS = [["ret"], ["ret"], ["b other"], ["br x2"], ["cbz x0, other", "ret"]]
HARMLESS = ["add x0, x0, #1", "ldr x1, [x0]", "bl other", "blr x3", "adrp x4, other"]
HARMFUL = [
    "paciasp", "pacibsp", "autiasp", "autibsp", "paciaz", "autiaz", "pacia x30, x1", "autia x30, x1",
    "xpaclri", "retaa", "retab", "ret", "ret x1", "sub sp, sp, #16", "mov x29, x0", "mov x30, x1",
    "ldr x30, [x0]", "str x30, [sp, #8]", "bl other", "b other", "cbz x0, other", "cbz x0, 1f", "b 1f",
    "b.eq 2f", "brk #1",
]


def random_function(chance):
    prologue, epilogue = chance.choice(FRAMES)
    lines = ["cbz x0, 2f"] if chance.random() < 0.5 else []
    lines += prologue + ["0:"] + chance.choices(HARMLESS, k=2) + ["tbz x0, #0, 1f", "b.ne 0b"]
    lines += chance.choices(HARMLESS, k=2) + ["1:"] + epilogue + ["2:"] + chance.choice(EXITS)
    for _ in range(chance.choice([0, 1, 1, 1, 2])):
        place = chance.randrange(len(lines))
        if chance.random() < 0.7:
            lines.insert(place, chance.choice(HARMFUL))
        elif not lines[place].endswith(":"):
            lines.insert(chance.randrange(len(lines)), lines.pop(place).replace("0b", "2f"))
    return "\n".join(lines + ["1:", "2:", "brk #1"])


def findings_of(bodies, first_instruction, folder):
    source = ".type other, %function\nother: ret\n.size other, 4\n"
    for number, body in enumerate(bodies):
        source += (f".type f{number}, %function\nf{number}:\n.cfi_startproc\n{first_instruction}\n{body}\n"
                   f".cfi_endproc\n.size f{number}, . - f{number}\n")
    run("ld.lld-22", "-shared", assemble(folder / "random.o", source), "-o", folder / "random.so")
    findings = audit_file(folder / "random.so", "--checks", "pac-ret")["findings"]
    return {(finding["function"], finding["address"], finding["rule"]) for finding in findings}


@pytest.mark.parametrize("seed", range(3))
def test_the_solver_finds_nothing_more(seed, tmp_path):
    chance = random.Random(seed)
    bodies = [random_function(chance) for _ in range(FUNCTIONS)]
    solved = findings_of(bodies, "mov x9, x30", tmp_path)
    faulty = {function for function, _, _ in solved}

    assert FUNCTIONS / 4 < len(faulty) < FUNCTIONS * 3 / 4
    assert findings_of(bodies, "nop", tmp_path) == solved
