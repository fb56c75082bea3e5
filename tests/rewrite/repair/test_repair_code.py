"""Added signing and landing pads change nothing that a program does, and QEMU enforces them."""

import signal

import pytest

from support.repairs import accepted_flips, assemble, demand, observe, repair
from support.rewrites import (CLANG, GCC, SYSROOT, build, emulate, file_offset, instructions,
                              patched_copy, rewrite, sections)
from support.tools import CROSS, elfvet, elfvet_json, run, symbol_addresses

from oracle.debian import AARCH64

BOTH = ["--fix", "pac-ret,bti"]
UNPROTECTED = "-mbranch-protection=none"
OLD_CPU = ["-cpu", "cortex-a57"]


@pytest.fixture(scope="module")
def detours(tmp_path_factory):
    program = tmp_path_factory.mktemp("detours") / "program"
    start = ["-Wl,--dynamic-linker", f"-Wl,{SYSROOT}/lib/ld-linux-aarch64.so.1", f"-Wl,-rpath,{SYSROOT}/lib"]
    return repair(assemble(AARCH64, "detours.s", program, "-pie", *start, with_libc=True), *BOTH)


def library(folder, code):
    return assemble(AARCH64, f"exported f\n.cfi_startproc\n{code}\n.cfi_endproc\nfinish f",
                    folder / "library", "-shared")


def faults(old, new):
    return {fault["kind"] for fault in elfvet_json("verify", old, new, schema="verify", status=1)["faults"]}


def test_every_kind_of_stub_does_what_the_old_code_did(detours):
    expected = emulate(detours.old).stdout
    assert emulate(detours.new).stdout == emulate(detours.new, options=OLD_CPU).stdout == expected
    assert (detours.added["marks"], detours.added["tail_calls_rerouted"]) == (["bti"], 1)
    assert {"mov x17, x3", "add x1, x2, w1, sxtb #3", "add x16, x16, w1, sxtb #3"} <= set(
        instructions(detours.new, ".text.repair").values())
    for check in ("pac-ret", "bti", "unwind"):
        assert demand(detours.new, check)["checks"][check] == "clean"
    assert elfvet_json("verify", detours.old, detours.new, status=0)["additions"] == detours.added


def test_the_rows_of_stubs_are_right_when_they_run(detours):
    seen, wrong = observe(AARCH64, detours.new)
    assert (wrong, seen.without_row) == ({}, set())
    stubs = sections(detours.new)[".text.repair"]
    assert sum(address >= stubs.address for address in seen.saw_signed) > 15


def test_a_flipped_bit_in_the_code_is_rejected(detours):
    stubs, text = sections(detours.new)[".text.repair"], sections(detours.new)[".text"]
    assert accepted_flips(detours, stubs.offset, stubs.size) == []
    assert accepted_flips(detours, text.offset, text.size, 3) == []


def test_a_flipped_bit_in_the_rows_is_rejected_or_harmless(detours):
    table = sections(detours.new)[".eh_frame"]
    for offset, bit in accepted_flips(detours, table.offset, table.size, 5):
        changed = patched_copy(detours.new, {offset: bytes([detours.new.read_bytes()[offset] ^ 1 << bit])})
        seen, wrong = observe(AARCH64, changed)
        assert (wrong, seen.without_row) == ({}, set()), (offset, bit)


@pytest.mark.parametrize("name, distance, kind", [
    ("framed_late", 12, "signing"),  # the epilogue
    ("compares_pointers", 16, "patch"),  # the address of a renamed function
    ("tail_caller", 28, "mark"),  # the tail call
])
def test_a_missing_detour_is_rejected(detours, name, distance, kind):
    offset = file_offset(detours.old, symbol_addresses(detours.old)[name] + distance)
    undone = patched_copy(detours.new, {offset: detours.old.read_bytes()[offset:offset + 4]})
    assert faults(detours.old, undone) & {kind, "instruction"}


def test_attacks_fault(tmp_path):
    program = build(tmp_path, "attacks.c", UNPROTECTED)
    new = repair(program, *BOTH).new
    assert emulate(new).stdout == emulate(program).stdout
    assert emulate(program, "return").stdout.endswith("hijacked\n")
    assert emulate(program, "jump").stdout == "hijacked\n"
    # A signature has 7 bits, so one key in 128 accepts the forged address. Each run draws a new key.
    endings = [emulate(new, "return", check=False).returncode for _ in range(8)]
    assert sum(ending in (-signal.SIGSEGV, -signal.SIGILL) for ending in endings) >= 5
    assert emulate(new, "jump", check=False).returncode == -signal.SIGILL


@pytest.mark.parametrize("source, compiler, flags", [
    ("exceptions.cc", GCC, []),
    ("exceptions.cc", CLANG, ["-Oz", "-no-pie"]),
    ("control.c", CLANG, ["-fexceptions", "-fno-jump-tables"]),
    ("backtrace.c", GCC, ["-Os", "-s"]),
], ids=lambda value: value if isinstance(value, str) else " ".join(value))
def test_compiled_programs_behave_as_before(tmp_path, source, compiler, flags):
    program = build(tmp_path, source, UNPROTECTED, flags, compiler=compiler)
    result = repair(program, *BOTH)
    assert result.added["marks"] == ["bti"] and result.added["functions_signed"] >= 4
    run(CROSS + "strip", result.new)
    assert emulate(result.new, "all").stdout == emulate(program, "all").stdout


def test_a_static_program_unwinds_through_signed_frames(tmp_path):
    program = build(tmp_path, "exceptions.cc", UNPROTECTED, "-static")
    result = repair(program, "--fix", "pac-ret", status=(0, 1))
    assert result.added["functions_signed"] >= 4 and result.added["pads_added"] == 0
    assert emulate(result.new, "all").stdout == emulate(program, "all").stdout


def test_the_result_can_be_rewritten_again(tmp_path):
    program = build(tmp_path, "exceptions.cc", UNPROTECTED)
    signed = repair(program, "--fix", "pac-ret").new
    padded = repair(signed, "--fix", "bti").new
    assert repair(padded, *BOTH).new.read_bytes() == padded.read_bytes()

    elfvet("sframe", "add", padded, "-o", tmp_path / "with-sframe")
    elfvet("sframe", "check", tmp_path / "with-sframe", status=0)
    optimized = rewrite(padded)
    assert optimized.moved and emulate(optimized.new, "all").stdout == emulate(program, "all").stdout


FRAME = """
    stp x29, x30, [sp, #-16]!\n.cfi_def_cfa_offset 16
    {}
    ldp x29, x30, [sp], #16\n.cfi_def_cfa_offset 0\nret"""


@pytest.mark.parametrize("code, reason", [
    (FRAME.format("mov x0, x30\nbl g"), "it uses its return address as a value"),
    (FRAME.format("bl g\nldr x0, [sp, #8]"), "it uses its return address as a value"),
    (FRAME.format("str x30, [x0]\nbl g"), "it uses its return address as a value"),
    (FRAME.format("bl g\nb 1f\nmov x0, #1\n1:"), "some of its code is not known to be reached"),
    (FRAME.format("bl g\n1: ldr w0, 1b"), "its code cannot be changed"),
    ("str x30, [x0]\nbl g\nldr x30, [x0]\nret", "it loads its return address while it has no frame"),
], ids=["copied", "loaded", "stored", "unreached", "read", "frameless"])
def test_what_cannot_be_signed_is_left(tmp_path, code, reason):
    result = repair(library(tmp_path, code), "--fix", "pac-ret", status=1)
    assert result.left["pac-ret", "f"] == reason
    assert instructions(result.new, ".text") == instructions(result.old, ".text")


NO_ROOM = "there is no room for a landing pad"
RESTARTABLE = """
    1: ldr x1, [x0]\nstr x2, [x1]\nret
    .pushsection .text.abort, "ax"\n.inst 0xd428bc00\n2: bti jc\nret\n.popsection
    .pushsection .data\n.balign 32\n.long 0, 0\n.quad 1b, 8, 2b\n.popsection"""
PROBED = """
    mov x0, #1\n1: nop\nret
    .pushsection .note.stapsdt, "", %note\n.long 8, 28, 3\n.asciz "stapsdt"\n.quad 1b, 0, 0\n.asciz "a", "b"
    .popsection"""
PATCHABLE = '1: nop\nnop\nret\n.pushsection __patchable_function_entries, "aw"\n.quad 1b\n.popsection'


@pytest.mark.parametrize("code, reason", [
    (RESTARTABLE, NO_ROOM),
    (PATCHABLE, NO_ROOM),
    ("mov x9, x30\nbl g\nmov x1, x9\nbr x1", "it may return by a jump"),
    ("add x0, x0, #1\nbr x15", "it may return by a jump"),
    ("mov x16, #1\nmov x17, #2\nbr x0", "its tail call cannot be rerouted"),
], ids=["rseq", "patchable", "parked", "passed", "arguments"])
def test_without_the_mark_no_pad_is_added(tmp_path, code, reason):
    result = repair(library(tmp_path, code), "--fix", "bti", status=1)
    assert result.left["bti", "f"] == reason
    assert result.new.read_bytes() == result.old.read_bytes()


def test_a_probe_stays_where_it_is(tmp_path):
    result = repair(library(tmp_path, PROBED), "--fix", "bti")
    assert result.added["marks"] == ["bti"]
    assert instructions(result.new, ".text") == instructions(result.old, ".text")


def test_a_function_whose_page_was_spilled_keeps_its_address(tmp_path):
    """The addition could not be led to a new pad, so the pointers would differ."""
    old = assemble(AARCH64, """
        exported is_short
        adrp x1, short
        str x1, [sp, #-16]!
        ldr x2, [sp], #16
        add x2, x2, :lo12:short
        cmp x0, x2
        cset x0, eq
        ret
        finish is_short
        local short
        ret
        finish short
        .data
        .quad short""", tmp_path / "library", "-shared")
    assert repair(old, "--fix", "bti", status=1).left == {("bti", "short"): NO_ROOM}


def test_a_skipped_function_bars_the_mark_but_not_the_signing(detours, tmp_path):
    result = repair(patched_copy(detours.old, {}), *BOTH, "--skip", "tail_caller", status=1)
    assert result.left["pac-ret", "tail_caller"] == "named by --skip"
    assert (result.added["marks"], result.added["pads_added"]) == ([], 0)
    assert result.added["functions_signed"] == detours.added["functions_signed"] - 1
    assert emulate(result.new).stdout == emulate(result.old).stdout


def test_code_beyond_the_reach_of_a_branch_is_left(tmp_path):
    old = library(tmp_path, FRAME.format("bl g") + "\n.pushsection .bss\n.zero 130 << 20\n.popsection")
    result = repair(old, *BOTH, status=1)
    assert result.left["pac-ret", None] == "added code would lie beyond the reach of a branch"
    assert instructions(result.new, ".text") == instructions(old, ".text")


def test_a_jump_through_the_link_register_bars_the_mark(tmp_path):
    code = "str x30, [sp, #-16]!\nbl jumps_back\nldr x30, [sp], #16\nret\nfinish f\nlocal jumps_back\nbr x30"
    old = assemble(AARCH64, f"exported f\n{code}", tmp_path / "library", "-shared")
    result = repair(old, "--fix", "bti", status=1)
    assert ("bti", "jumps_back") in result.left and result.added["marks"] == []


def test_many_new_names_do_not_hide_the_stubs_after_them(tmp_path):
    """Each of these functions has no room for a pad. The head of the PLT needs a stub."""
    tiny = "".join(f"exported f{n}\n.cfi_startproc\nret\n.cfi_endproc\nfinish f{n}\n" for n in range(40))
    caller = "exported caller\n.cfi_startproc\nmov x0, #1\nb other\n.cfi_endproc\nfinish caller"
    crowded = assemble(AARCH64, tiny + caller, tmp_path / "library", "-shared", "-Wl,-z,lazy")
    assert repair(crowded, "--fix", "bti").added["marks"] == ["bti"]
