"""Rewritten programs behave as before, on input that the profile never saw, with PAuth and BTI enforced."""

import os
import re
import signal
import subprocess
import time

import pytest

from support.dwarfdump import llvm_entries
from support.rewrites import (
    CLANG,
    GCC,
    SYSROOT,
    WITH_BTI,
    audit_result,
    build,
    emulate,
    file_offset,
    instructions,
    patched_copy,
    rewrite,
    run_counted,
    sections,
    train,
    unwind_rows,
)
from support.tools import CROSS, QEMU, elfvet, elfvet_json, run, symbol_addresses

DO_NOTHING = b"\xc0"  # DW_CFA_restore of x0, which has no rule
B_KEY = "-mbranch-protection=pac-ret+b-key+bti"
BUILDS = {
    "gcc-pie": (GCC, WITH_BTI),
    "gcc-b-key": (GCC, [B_KEY, *WITH_BTI]),
    "gcc-retaa-fixed": (GCC, ["-march=armv8.3-a", "-no-pie", "-fno-pie", *WITH_BTI]),
    "gcc-static": (GCC, ["-static"]),
    "clang-retab": (CLANG, [B_KEY, "-march=armv8.3-a", *WITH_BTI]),
    "clang-synchronous": (CLANG, ["-fno-asynchronous-unwind-tables", "-funwind-tables", *WITH_BTI]),
    "clang-oz": (CLANG, ["-Oz", *WITH_BTI]),
}


def assert_same_behaviour(result):
    for arguments in [], ["unseen"]:
        assert emulate(result.new, *arguments).stdout == emulate(result.old, *arguments).stdout


@pytest.mark.parametrize("name", BUILDS)
def test_exceptions(tmp_path, name):
    compiler, flags = BUILDS[name]
    result = rewrite(build(tmp_path, "exceptions.cc", *flags, compiler=compiler))
    assert {"middle", "specified", "catcher"} <= result.moved.keys()
    assert "caught -4\ncaught -3\n" in emulate(result.new, "unseen").stdout
    assert_same_behaviour(result)
    assert audit_result(result.new) == audit_result(result.old)


@pytest.mark.parametrize(
    "compiler, flags",
    [
        (GCC, ["-mno-outline-atomics", *WITH_BTI]),
        (CLANG, ["-mno-outline-atomics", *WITH_BTI]),
        (GCC, ["-static-pie"]),
        (GCC, ["-mcmodel=tiny", "-O0", "-march=armv8.3-a", *WITH_BTI]),
    ],
)
def test_other_control_flow(tmp_path, compiler, flags):
    result = rewrite(build(tmp_path, "control.c", "-fexceptions", *flags, compiler=compiler))
    assert {"main", "with_setjmp", "maybe_exit"} <= result.moved.keys()
    assert "cleanup 60\n" in emulate(result.new, "unseen").stdout
    assert_same_behaviour(result)
    assert audit_result(result.new) == audit_result(result.old)


@pytest.fixture(scope="module")
def thrower(tmp_path_factory):
    return rewrite(build(tmp_path_factory.mktemp("thrower"), "exceptions.cc", *WITH_BTI))


def test_fewer_branches_are_taken(thrower):
    _, before = run_counted(thrower.old, "unseen")
    _, after = run_counted(thrower.new, "unseen")
    assert after["taken"] < 0.7 * before["taken"]
    assert (after["calls"], after["returns"]) == (before["calls"], before["returns"])


def test_bti_is_enforced_in_these_tests(thrower):
    without_pad = patched_copy(
        thrower.new,
        {file_offset(thrower.new, symbol_addresses(thrower.new)["main"]): bytes.fromhex("1f2003d5")},
    )
    assert emulate(without_pad, check=False).returncode == -signal.SIGILL


def test_exceptions_fail_without_the_flips(thrower):
    table = sections(thrower.new)[".eh_frame"]
    data = thrower.new.read_bytes()
    changes = {}
    for entry in llvm_entries(thrower.new):
        if entry.start >= sections(thrower.new)[".text.elfvet"].address:
            start = table.offset + entry.offset
            first = start + (21 if "LSDA" in entry.text else 17)
            program = data[first:start + 4 + entry.length]
            assert program.count(0x2D) == entry.text.count("negate_ra_state")
            changes[first] = program.replace(b"\x2d", DO_NOTHING)
    broken = patched_copy(thrower.new, changes)
    assert emulate(broken, "unseen", check=False).returncode in (-signal.SIGSEGV, -signal.SIGABRT)
    assert "signing state" in elfvet("verify", thrower.old, broken, status=1).stdout


@pytest.mark.parametrize("compiler", [GCC, CLANG])
def test_backtraces_from_a_timer_signal(tmp_path, compiler):
    result = rewrite(build(tmp_path, "timer.c", *WITH_BTI, compiler=compiler))
    # QEMU delivers signals between its blocks, so each instruction is made one.
    option = "-one-insn-per-tb" if "-one-insn-per-tb" in run(QEMU, "--help").stdout else "-singlestep"
    printed = emulate(result.new, "timed", options=[option]).stdout
    traces, complete, in_added_code = map(int, printed.split())
    assert traces == complete == 400
    assert in_added_code > 40


def test_shared_object(tmp_path):
    library = build(
        tmp_path,
        "exceptions.cc",
        "-shared",
        "-fPIC",
        "-nostartfiles",
        "-Wl,-Bsymbolic",
        "-s",
        name="libwork.so",
    )
    host = build(tmp_path, "start.s", "-nostartfiles", f"-L{tmp_path}", "-lwork")
    (tmp_path / "new").mkdir()
    old, new = (["-E", f"LD_LIBRARY_PATH={folder}"] for folder in (tmp_path, tmp_path / "new"))
    result = rewrite(library, train(library, host, options=old), output=tmp_path / "new" / library.name)
    assert "catcher" in result.moved
    assert emulate(host, "unseen", options=new).stdout == emulate(host, "unseen", options=old).stdout
    # perf would no longer read .dynsym.
    assert {"catcher", "catcher.hot"} <= symbol_addresses(result.new).keys()


@pytest.mark.parametrize("strip", [["--strip-all"], ["--strip-sections"]])
def test_stripped_input(tmp_path, thrower, strip):
    run("llvm-objcopy-22", strip, thrower.old, tmp_path / "stripped")
    result = rewrite(tmp_path / "stripped", thrower.profile)
    assert result.report["bytes_moved"] == thrower.report["bytes_moved"]
    assert_same_behaviour(result)


@pytest.mark.parametrize("strip", [CROSS + "strip", "llvm-strip-22"])
def test_output_can_be_stripped(tmp_path, thrower, strip):
    assert run(strip, thrower.new, "-o", tmp_path / "stripped").stderr == ""
    assert emulate(tmp_path / "stripped", "unseen").stdout == emulate(thrower.old, "unseen").stdout


def test_tools_read_the_output(thrower):
    assert run(CROSS + "readelf", "--all", "--debug-dump=frames", thrower.new).stderr == ""
    assert run("llvm-readelf-22", "--all", "--unwind", thrower.new).stderr == ""
    assert symbol_addresses(thrower.new)["middle.hot"] == int(thrower.moved["middle"]["copy_address"], 16)
    assert os.access(thrower.new, os.X_OK)


def test_gdb_names_the_frames(tmp_path):
    # QEMU 7 does not tell gdb how to strip a signed address.
    result = rewrite(build(tmp_path, "exceptions.cc", "-mbranch-protection=none"))
    socket = tmp_path / "gdb"
    with subprocess.Popen(
        [*QEMU, "-L", SYSROOT, "-g", socket, result.new], stdout=subprocess.DEVNULL
    ) as emulator:
        try:
            while not socket.exists() and emulator.poll() is None:
                time.sleep(0.01)
            commands = [
                f"set sysroot {SYSROOT}",
                f"target remote {socket}",
                "break __cxa_throw",
                "continue",
                "backtrace",
            ]
            printed = run(
                "gdb-multiarch",
                "-nx",
                "-batch",
                "-iex",
                "set breakpoint pending on",
                [f"-ex={command}" for command in commands],
                result.new,
            ).stdout
        finally:
            emulator.kill()
    assert re.findall(r" in (\w+)\[hot\] ", printed)[-4:] == ["middle", "specified", "catcher", "main"]


def test_output_is_reproducible(tmp_path, thrower):
    assert (
        rewrite(thrower.old, thrower.profile, output=tmp_path / "again").new.read_bytes()
        == thrower.new.read_bytes()
    )


def test_adrp_on_another_page(tmp_path):
    result = rewrite(build(tmp_path, "adrp-page.s"))
    assert any(text.startswith("adrp x1") for text in instructions(result.new, ".text.elfvet").values())
    emulate(result.new)


def test_a_stub_has_the_row_of_its_branch(tmp_path):
    program = build(tmp_path, "stub-row.s")
    result = rewrite(program)
    code, rows = instructions(result.new, ".text.elfvet"), unwind_rows(result.new)
    [(branch, text)] = [
        (address, text)
        for address, text in code.items()
        if text.startswith(("tbz w0, #0x1", "tbnz w0, #0x1"))
    ]
    stub = int(text.split()[3], 16)
    assert code[stub].startswith("b ") and code[stub - 4] == "ret"
    assert rows[stub] == rows[branch] != rows[stub - 4]
    assert "reg34=1" in rows[stub]
    emulate(result.new, "unseen")


def test_sframe_is_kept_right(tmp_path):
    result = rewrite(build(tmp_path, "timer.c", "-Wa,--gsframe"))
    elfvet("sframe", "check", result.new, status=0)
    copy = int(result.moved["outer"]["copy_address"], 16)
    addresses = [hex(copy + offset) for offset in range(0, result.moved["outer"]["copy_size"], 4)]
    from_sframe, from_dwarf = (
        [
            (row["cfa"], row["ra_signed"])
            for row in elfvet_json(table, "lookup", result.new, *addresses, status=0)["rows"]
        ]
        for table in ("sframe", "unwind")
    )
    assert from_sframe == from_dwarf
    assert {signed for _, signed in from_sframe} == {False, True}
