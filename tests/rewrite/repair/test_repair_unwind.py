"""Mended unwind tables are right by the audit, by the execution oracle and by libgcc."""

import pytest

from support.repairs import accepted_flips, assemble, demand, observe, repair, run_on
from support.rewrites import PROGRAMS, patched_copy, sections
from support.tools import elfvet, elfvet_json, run, symbol_addresses

from oracle.debian import AARCH64, MACHINES, X86_64

on_each_machine = pytest.mark.parametrize("machine", MACHINES, ids=lambda machine: machine.name)
NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]


@pytest.mark.parametrize("machine, case",
                         [(X86_64, "frames.s"), (AARCH64, "frames.s"), (AARCH64, "parked-return.s")])
def test_every_row_is_right_when_the_code_runs(tmp_path, machine, case):
    program = assemble(machine, case, tmp_path / "program", "-static", "-s")
    assert demand(program, "unwind")["findings"]

    result = repair(program)
    seen, wrong = observe(machine, result.new)
    assert (wrong, seen.without_row) == ({}, set()) and len(seen.compared) > 8
    assert demand(result.new, "unwind")["checks"]["unwind"] == "clean"
    assert sections(program)[".text"].size == sections(result.new)[".text"].size
    assert elfvet_json("verify", program, result.new, schema="verify", status=0)["additions"] == result.added


@on_each_machine
@pytest.mark.parametrize("linking", ["-pie", "-static"])
def test_backtraces_are_as_with_the_compilers_tables(tmp_path, machine, linking):
    for name, flags in {"with": [], "without": NO_TABLES}.items():
        run(f"{machine.triple}-gcc", "-O2", "-s", linking, flags, PROGRAMS / "backtrace.c", "-o",
            tmp_path / name)
    expected = run_on(machine, tmp_path / "with").stdout
    assert run_on(machine, tmp_path / "without").stdout != expected

    new = repair(tmp_path / "without", status=(0, 1)).new
    assert run_on(machine, new).stdout == expected
    run(f"{machine.triple}-strip", new)
    assert run_on(machine, new).stdout == expected


def test_stubs_that_bind_lazily_get_the_rows_that_the_linker_gives(tmp_path):
    def frame_sizes_in_stubs(path):
        stubs = sections(path)[".plt"]
        addresses = [hex(stubs.address + offset) for offset in (0, 6, 16, 22, 27)]
        rows = elfvet_json("unwind", "lookup", path, *addresses, status=0)["rows"]
        return [row["cfa"]["offset"] for row in rows]

    program = tmp_path / "program"
    run(f"{X86_64.triple}-gcc", "-O2", "-s", "-fcf-protection=none", "-Wl,-z,lazy",
        PROGRAMS / "backtrace.c", "-o", program)
    run(f"{X86_64.triple}-objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", program)
    assert frame_sizes_in_stubs(repair(program, status=0).new) == [16, 24, 8, 8, 16]


@on_each_machine
def test_a_file_that_lost_its_tables_gets_them_back(tmp_path, machine):
    program = tmp_path / "program"
    run(f"{machine.triple}-gcc", "-O2", "-s", PROGRAMS / "backtrace.c", "-o", program)
    expected = run_on(machine, program).stdout
    run(f"{machine.triple}-objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", program)

    new = repair(program, status=(0, 1)).new
    assert run_on(machine, new).stdout == expected
    assert elfvet_json("sframe", "add", new, "-o", tmp_path / "with-sframe")["table"]["function_count"] >= 5
    elfvet("sframe", "check", tmp_path / "with-sframe", status=0)
    assert repair(new, status=(0, 1)).new.read_bytes() == new.read_bytes()


@pytest.mark.parametrize("linking", ["-pie", "-static"])
def test_mended_functions_still_catch_exceptions(tmp_path, linking):
    """A static program registers its old table itself, and must be kept from using it."""
    program = tmp_path / "program"
    run("clang-22", "--target=aarch64-linux-gnu", "-O2", "-w", "-std=c++14",
        "-fno-asynchronous-unwind-tables",
        linking, PROGRAMS / "exceptions.cc", "-lstdc++", "-o", program)
    result = repair(program, status=(0, 1))

    assert result.added["unwind_entries_changed"] >= 4
    assert "catcher" not in {finding["function"] for finding in demand(result.new, "unwind")["findings"]}
    assert run_on(AARCH64, result.new, "all").stdout == run_on(AARCH64, program, "all").stdout
    old_table = sections(result.new)[".eh_frame.old"]
    assert any(result.new.read_bytes()[old_table.offset:][:old_table.size]) == (linking == "-pie")


def test_pushed_arguments_are_kept(tmp_path):
    library = assemble(X86_64, """
        exported pushes
        .cfi_startproc
        push %rbx
        .cfi_def_cfa_offset 16
        push $1
        push $2
        .cfi_escape 0x2e, 16
        call other@plt
        add $24, %rsp
        .cfi_def_cfa_offset 8
        ret
        .cfi_endproc""", tmp_path / "library", "-shared")
    [function] = elfvet_json("unwind", "dump", repair(library).new, "--function", "pushes")["functions"]
    at_call = function["rows"][3]
    assert (at_call["cfa"], at_call["args_size"]) == ({"register": "sp", "offset": 32}, 16)


def test_shared_code_with_no_common_row_is_left(tmp_path):
    library = assemble(X86_64, """
        exported small
        push %rbx
        jmp 1f
        exported large
        sub $24, %rsp
        1: call abort@plt
        exported other
        push %rbx
        pop %rbx
        ret""", tmp_path / "library", "-shared")
    result = repair(library, status=1)
    reason = "functions with different frames share this code"
    assert result.left == {("unwind", "small"): reason, ("unwind", "large"): reason}
    elfvet("unwind", "lookup", result.new, result.report["left_alone"][0]["address"], status=1)
    assert f"unwind: {reason}" in elfvet("repair", library, "-o", result.new, status=1).stdout


def function_after_a_dispatcher(tmp_path, step, first_instruction):
    """Nothing gives sizes, and the data points at `callback` as it does at the dispatcher's own label."""
    library = assemble(X86_64, f"""
        exported dispatch
        push %rbp
        mov %rsp, %rbp
        {step}
        jmp *(%rsi)
        label: leave
        ret
        callback: {first_instruction}
        ret
        .data
        .quad label, callback""", tmp_path / "library", "-shared")
    callback = hex(symbol_addresses(library)["callback"])
    run("strip", library)
    return library, callback


with_each_frame = pytest.mark.parametrize("step", ["sub $16, %rsp", "and $-32, %rsp", "sub %rdi, %rsp"])


@with_each_frame
def test_a_function_that_looks_like_a_label_gets_its_own_rows(tmp_path, step):
    library, callback = function_after_a_dispatcher(tmp_path, step, "xor %eax, %eax")
    [row] = elfvet_json("unwind", "lookup", repair(library, status=0).new, callback, status=0)["rows"]
    assert row["cfa"] == {"register": "sp", "offset": 8}


@with_each_frame
def test_a_function_that_is_taken_for_a_label_gets_no_rows(tmp_path, step):
    library, callback = function_after_a_dispatcher(tmp_path, step, "call *%rdi")
    result = repair(library, status=1)
    assert result.left[("unwind", "dispatch")] == "it seems to run in the frame of other code"
    elfvet("unwind", "lookup", result.new, callback, status=(1, 2))


def test_a_signal_trampoline_gets_no_entry(tmp_path):
    library = assemble(X86_64, "exported restorer\nmov $15, %eax\nsyscall\nud2", tmp_path / "library",
                       "-shared")
    elfvet("unwind", "lookup", repair(library).new, hex(symbol_addresses(library)["restorer"]), status=(1, 2))


def test_a_function_can_be_skipped(tmp_path):
    program = assemble(X86_64, "frames.s", tmp_path / "program")
    result = repair(program, "--skip", "realigned", "--skip",
                    hex(symbol_addresses(program)["wrong_table"] + 1), status=1)
    assert result.left == {("unwind", "realigned"): "named by --skip",
                           ("unwind", "wrong_table"): "named by --skip"}
    assert {finding["function"] for finding in demand(result.new, "unwind")["findings"]} == {"realigned",
                                                                                             "wrong_table"}


@on_each_machine
def test_a_flipped_bit_in_the_rows_is_rejected_or_harmless(tmp_path, machine):
    result = repair(assemble(machine, "frames.s", tmp_path / "program"))
    table = sections(result.new)[".eh_frame"]
    accepted = accepted_flips(result, table.offset, table.size, 3)

    assert len(accepted) < 0.02 * 8 * table.size / 3
    for offset, bit in accepted:
        changed = patched_copy(result.new, {offset: bytes([result.new.read_bytes()[offset] ^ 1 << bit])})
        seen, wrong = observe(machine, changed)
        assert (wrong, seen.without_row) == ({}, set()), (offset, bit)
