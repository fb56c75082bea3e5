"""Random functions, judged by running them on a model of the stack."""

import itertools
import random

from stack_support import audit, reported_functions, shared_library

GUARD = 4096
SLACK = 1024  # at entry, and for variable allocations
MASK = 2 ** 64 - 1
FUNCTION_COUNT = 600
SIZES = [0, 15, 100, 1000, 2047, 4000, 4095, 65535, 70000, 2 ** 31, 2 ** 32 + 5, 2 ** 32 + 20, 2 ** 40]
SKIPS = 3


def fixed_step(rng):
    """An instruction, and what it does to a dictionary of registers. It returns any address touched."""
    size = rng.randrange(1, 160) * 16
    bit = rng.randrange(SKIPS)
    return rng.choice([
        (f"sub sp, sp, #{size}", lambda state: state.update(sp=state["sp"] - size)),
        (f"sub sp, sp, #{size}", lambda state: state.update(sp=state["sp"] - size)),
        (f"str xzr, [sp, #{size // 32 * 8}]", lambda state: state["sp"] + size // 32 * 8),
        ("tbz x2, #%d, .+8" % bit, lambda state: state.update(skip=not state["x2"] >> bit & 1)),
    ])


def size_step(rng):
    """Arithmetic on, or a test of, the size in x0."""
    number = rng.choice([15, 100, 1000, 4000])
    mask = rng.choice([0xff, 0xff0, 0xffff, MASK - 15])
    shift = rng.randrange(1, 5)

    def assigns(text, compute):
        return text, lambda state: state.update(x0=compute(state["x0"]) & MASK)

    def requires(text, holds):
        return text + " 9f", lambda state: state.update(done=not holds(state["x0"]))

    return rng.choice([
        assigns(f"add x0, x0, #{number}", lambda x: x + number),
        assigns(f"add w0, w0, #{number}", lambda x: (x + number) % 2 ** 32),
        assigns(f"sub w0, w0, #{number}", lambda x: (x - number) % 2 ** 32),
        assigns(f"and x0, x0, #{mask}", lambda x: x & mask),
        assigns(f"lsl x0, x0, #{shift}", lambda x: x << shift),
        assigns(f"lsr x0, x0, #{shift}", lambda x: x >> shift),
        assigns("mov w0, w0", lambda x: x % 2 ** 32),
        assigns("str w0, [x29, #16]\nldr w0, [x29, #16]", lambda x: x % 2 ** 32),
        assigns(f"mov x1, #{number}\ncmp x0, x1\ncsel x0, x0, x1, lo", lambda x: min(x, number)),
        assigns(f"mov x1, #{number}\ncmp x0, x1\ncsel x0, x0, x1, hi", lambda x: max(x, number)),
        requires(f"cmp x0, #{number}\nb.hi", lambda x: x <= number),
        requires(f"cmp w0, #{number}\nb.hi", lambda x: x % 2 ** 32 <= number),
        requires(f"cmp x0, #{number}\nb.lo", lambda x: x >= number),
        requires(f"sub w1, w0, #15\ncmp w1, #{number}\nb.hi", lambda x: (x - 15) % 2 ** 32 <= number),
    ])


ALLOCATE = ("sub sp, sp, x0", lambda state: state.update(sp=state["sp"] - state["x0"]))
TOUCH = ("str xzr, [sp]", lambda state: state["sp"])


def widest_gap(steps, size, skips):
    state = {"sp": 0, "x0": size, "x2": skips}
    touched = widest = 0
    for _, execute in steps:
        if state.get("done"):
            break
        address = None if state.pop("skip", False) else execute(state)
        if address is not None:
            widest = max(widest, touched - address)
            touched = min(touched, address)
    return widest


def audit_functions(folder, functions):
    """The positions of the functions that are reported."""
    source = "".join(
        f".globl f{number}\n.type f{number}, %function\nf{number}:\nstp x29, x30, [sp, #-32]!\nmov x29, sp\n"
        + "".join(text + "\n" for text, _ in steps) + "9: mov sp, x29\nldp x29, x30, [sp], #32\nret\n"
        for number, steps in enumerate(functions))
    report = audit(shared_library(folder, "aarch64", source), "stack-clash", "--guard-size", str(GUARD))
    assert report["coverage"]["incomplete_functions"] == 0
    return {int(name[1:]) for name in reported_functions(report)}


def test_fixed_frames_are_judged_exactly(tmp_path):
    rng = random.Random(1)
    functions = []
    while len(functions) < FUNCTION_COUNT:
        steps = [fixed_step(rng) for _ in range(8)]
        pairs = [(first[0].split(), second[0].split()) for first, second in zip(steps, [*steps[1:], TOUCH])]
        skipped = [(first[2], second[0]) for first, second in pairs if first[0] == "tbz"]
        # The analysis does not relate one test to another, and sp must stay the same on all paths.
        if len(dict(skipped)) == len(skipped) and all(name == "str" for _, name in skipped):
            functions.append([*steps, TOUCH])
    unsafe = {number for number, steps in enumerate(functions)
              if any(widest_gap(steps, 0, skips) > GUARD for skips in range(2 ** SKIPS))}

    assert FUNCTION_COUNT / 10 < len(unsafe) < FUNCTION_COUNT * 9 / 10
    assert audit_functions(tmp_path, functions) == unsafe


def test_no_oversized_allocation_is_missed(tmp_path):
    rng = random.Random(2)
    functions = [[*(size_step(rng) for _ in range(rng.randrange(1, 5))), ALLOCATE, TOUCH]
                 for _ in range(FUNCTION_COUNT)]
    unsafe = {number for (number, steps), size in itertools.product(enumerate(functions), SIZES)
              if widest_gap(steps, size, 0) > GUARD + SLACK}

    reported = audit_functions(tmp_path, functions)

    assert len(unsafe) > FUNCTION_COUNT / 10
    assert unsafe - reported == set()
    assert len(reported - unsafe) < FUNCTION_COUNT / 20
