"""What is left alone or refused, and how the summary says so."""

import pytest

from support.rewrites import build, emulate, instructions, rewrite, train
from support.tools import CROSS, elfvet, run, symbol_addresses


@pytest.fixture(scope="module")
def hazards(tmp_path_factory):
    program = build(tmp_path_factory.mktemp("hazards"), "hazards.s")
    return rewrite(program, None, "--skip", "requested")


@pytest.mark.parametrize(
    "function",
    [
        "read_as_data",
        "read_as_data.2",
        "read_as_data.3",
        "uses_own_address",
        "system_call",
        "pauth_lr",
        "rseq",
        "rseq.2",
        "patchable",
        "unknown_instruction",
        "personality",
        "unwind_entry",
        "pc_relative",
        "exclusive",
        "return_address",
        "probe",
        "waits",
        "start_up",
        "requested",
    ],
)
def test_reason_is_given(hazards, function):
    reasons = {entry["reason"] for entry in hazards.report["left_alone"] if entry["function"] == function}
    assert function.split(".")[0].replace("_", "-") in reasons


def test_hazards_still_run(hazards):
    emulate(hazards.new)


def test_exclusive_loop_is_not_patched(hazards):
    start = symbol_addresses(hazards.old)["exclusive"]
    old, new = instructions(hazards.old, ".text"), instructions(hazards.new, ".text")
    assert all(old[address] == new[address] for address in range(start + 8, start + 32, 4))


def test_text_summary(tmp_path, hazards):
    text = elfvet(
        "optimize",
        hazards.old,
        "--profile",
        hazards.profile,
        "-o",
        tmp_path / "out",
        "--skip",
        "requested",
        status=0,
    ).stdout
    report = hazards.report
    assert f"{report['blocks_moved']} blocks, {report['bytes_moved']} bytes" in text
    assert (
        f"{100 * report['profile']['weight_moved'] / report['profile']['weight_in_file']:.1f}% of that"
        in text
    )
    assert "[system-call]: system_call\n" in text
    assert "[rseq]: rseq and 1 more\n" in text
    assert f"out: verified: {report['instructions']} copied instructions" in text


def refusal(folder, program, profile, *options):
    result = elfvet("optimize", program, "--profile", profile, "-o", folder / "out", *options, status=2)
    assert not (folder / "out").exists()
    return result.stderr


@pytest.mark.parametrize(
    "source, flags, cause",
    [
        ('.section .gopclntab,"a"; .word 0', [], "tables of code addresses"),
        ('.section xray_instr_map,"a"; .word 0', [], "patches its own code"),
        ('.section .rodata; .asciz "FIPS integrity test failed."', ["-s"], "checksum"),
        (".globl _rtld_global; _rtld_global:", [], "dynamic loader"),
        (".balign 8; .quad .", ["-Wl,-z,notext"], "text relocations"),
        ('.section .patched,"awx"; nop', [], "writable"),
    ],
)
def test_file_is_refused(tmp_path, hazards, source, flags, cause):
    (tmp_path / "x.s").write_text(f".cfi_startproc; ret; .cfi_endproc; {source}\n")
    run(CROSS + "gcc", "-shared", "-nostdlib", flags, tmp_path / "x.s", "-o", tmp_path / "x.so")
    message = refusal(tmp_path, tmp_path / "x.so", hazards.profile)
    assert "x.so: cannot be rewritten" in message and cause in message


def test_other_inputs_are_refused(tmp_path, hazards):
    (tmp_path / "bundle").write_bytes(hazards.old.read_bytes() + b"payload")
    assert "data is appended" in refusal(tmp_path, tmp_path / "bundle", hazards.profile)
    assert "optimized already" in refusal(tmp_path, hazards.new, hazards.profile)
    assert "not an executable" in refusal(tmp_path, build(tmp_path, "hazards.s", "-c"), hazards.profile)
    assert "no function 'absent'" in refusal(tmp_path, hazards.old, hazards.profile, "--skip", "absent")
    run(
        "clang-22",
        "--target=riscv64-linux-gnu",
        "-fuse-ld=lld",
        "-shared",
        "-nostdlib",
        "-xc",
        "-",
        "-o",
        tmp_path / "other",
        input="int x;",
    )
    assert "riscv, which is not supported" in refusal(tmp_path, tmp_path / "other", hazards.profile)


def test_inputs_are_never_overwritten(hazards):
    for path in hazards.old, hazards.profile:
        before = path.read_bytes()
        assert (
            "is an input"
            in elfvet("optimize", hazards.old, "--profile", hazards.profile, "-o", path, status=2).stderr
        )
        assert path.read_bytes() == before


def test_a_failed_verification_writes_nothing(tmp_path):
    """DW_CFA_set_loc holds an offset from its own place, which the merged table does not keep."""
    (tmp_path / "x.s").write_text(
        """
        .globl main; main: .cfi_startproc; mov w0, #0; b 2f; brk #0; 2: ret; .cfi_endproc
        cold: nop; nop; ret
        .section .eh_frame,"a"
        1: .long 16, 0; .byte 1; .asciz "zR"; .byte 4, 0x78, 30, 1, 0x1b, 0x0c, 31, 0
        .long 20, . - 1b, cold - ., 12; .byte 0, 1; .long cold + 4 - .; .byte 0x0e, 16
    """
    )
    program = build(tmp_path, tmp_path / "x.s")
    result = elfvet("optimize", program, "--profile", train(program), "-o", tmp_path / "out", status=1)
    assert "was not written" in result.stderr and "unwind entry of old code has changed" in result.stdout
    assert not (tmp_path / "out").exists()
