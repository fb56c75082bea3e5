"""Seeded random functions, each a list of steps that carry their assembly."""

from dataclasses import dataclass

REGISTERS = ["x0", "x1", "x2", "x30"]

# A step works on the registers {a}, {b} and {c}. x9 decides branches, x16 and x17 are scratch.
# The number is the step's weight.
STEPS = {
    "authenticate": (12, ["autia {a}, x9", "autdb {a}, sp", "autiza {a}", "autdzb {a}"]),
    "sign": (7, ["pacib {a}, x9", "pacda {a}, sp", "pacizb {a}", "pacdza {a}"]),
    "address": (5, ["adr {a}, variable", "adrp {a}, variable"]),
    "constant": (3, ["mov {a}, #7"]),
    "copy": (6, ["mov {a}, {b}", "add {a}, {b}, #8", "sub {a}, {b}, #16"]),
    "compute": (2, ["mul {a}, {b}, {c}", "ldr {a}, [{b}, {c}]"]),
    "strip": (1, ["xpaci {a}", "xpacd {a}"]),
    "store": (2, ["str {a}, [x9]", "str x9, [{a}]", "cmp {a}, #0"]),
    "reload": (3, ["ldr {a}, [sp]"]),
    "probe": (6, ["ldr x17, [{a}]", "ldrb w17, [{a}, #1]", "ldr x17, [{a}, #8]!", "ldr x17, [{a}], #8",
                  "ldp x16, x17, [{a}]"]),
    "load-authenticated": (1, ["ldraa x17, [{a}]"]),
    "load-authenticated-back": (2, ["ldraa x17, [{a}]!", "ldrab x17, [{a}, #8]!"]),
    "check": (6, ["eor x16, {a}, {a}, lsl #1; tbz x16, #62, 1f; brk #0xc471; 1:",
                  "mov x16, {a}; xpacd x16; cmp {a}, x16; b.eq 1f; brk #0xc472; 1:",
                  "mov x16, x30; xpaclri; cmp x30, x16; b.eq 1f; brk #0xc470; 1:"]),
    "stripping-check": (1, ["mov x16, {a}; xpaci {a}; cmp {a}, x16; b.eq 1f; brk #0xc470; 1:"]),
    "inverted-check": (1, ["eor x16, {a}, {a}, lsl #1; tbnz x16, #62, 1f; b 2f; 1: brk #0xc471; 2:",
                           "mov x16, {a}; xpacd x16; cmp x16, {a}; b.ne 1f; b 2f; 1: brk #0xc472; 2:"]),
    "false-check": (1, ["eor x16, {a}, {a}, lsl #1; tbz x16, #61, 1f; brk #0xc471; 1:",
                        "eor x16, {a}, {a}, lsl #1; tbz x16, #62, 1f; nop; 1:"]),
    "read-only-load": (1, ["adrp x16, constant; ldr {a}, [x16, :lo12:constant]"]),
    "add-register": (1, ["mov x16, #0x12340000; add {a}, {b}, x16"]),
    "select": (1, ["csel {a}, {b}, {c}, eq"]),
    "call": (2, ["bl opaque", "blraa x9, x9"]),
    "call-leaf": (1, ["bl leaf"]),
    "call-indirect": (4, ["blr {a}"]),
    "maybe-die": (1, ["cbz x9, 1f; bl die; 1:"]),
    "maybe-trap": (1, ["cbz x9, 1f; brk #0xc470; 1:"]),
    "maybe-return": (1, ["cbz x9, 1f; ret; 1:"]),
    "branch": (6, ["cbz x9, {label}", "tbnz x9, #3, {label}"]),
}
ENDS = {
    "return": (4, ["ret"]),
    "return-authenticated": (1, ["retab"]),
    "tail-call": (4, ["b opaque", "braa x9, x9"]),
    "tail-call-indirect": (2, ["br {a}"]),
    "trap": (2, ["brk #0xc470"]),
}

PRELUDE = """
    .arch armv8.5-a
    .macro function name
    .globl \\name
    .type \\name, %function
\\name:
    .endm
    .data
variable: .xword 0
    .section .rodata
    .p2align 3
constant: .xword opaque
    .text
    function _start; brk #1; .size _start, . - _start
    function opaque; braa x9, x9; .size opaque, . - opaque
    function leaf; ret; .size leaf, . - leaf
    function die; brk #1; .size die, . - die
"""


@dataclass
class Step:
    kind: str
    a: str
    b: str
    c: str
    target: int
    text: str

    @property
    def size(self):
        return 4 * sum(not part.endswith(":") for part in self.text.split(";"))


def make_function(random, name):
    count = random.randint(2, 9)
    registers = random.sample(REGISTERS, random.randint(1, 3))
    steps = []
    for index in range(count):
        table = STEPS if index < count - 1 else ENDS
        [kind] = random.choices(list(table), [weight for weight, _ in table.values()])
        a, b, c = random.choices(registers, k=3)
        target = random.randrange(count)
        text = random.choice(table[kind][1]).format(a=a, b=b, c=c, label=f".L{name}_{target}")
        steps.append(Step(kind, "x30" if "xpaclri" in text else a, b, c, target, text))
    return steps


def assembly(functions):
    lines = [PRELUDE]
    for name, steps in functions.items():
        lines.append(f"function {name}")
        lines += [f".L{name}_{index}: {step.text}" for index, step in enumerate(steps)]
        lines.append(f".size {name}, . - {name}\n")
    return "\n".join(lines)
