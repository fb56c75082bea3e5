"""Rewritten x86-64 programs behave as before, on input that the profile never saw."""

import random
import re

import pytest

from support.machines import X86_64, instrument, taken_branches
from support.rewrites import audit_result, instructions, rewrite, sections, unwind_rows
from support.tools import elfvet, run, symbol_addresses

BUILDS = {
    "gcc-pie": ("gcc", []),
    "gcc-fixed": ("gcc", ["-no-pie", "-fno-pie", "-fcf-protection=none"]),
    "gcc-static": ("gcc", ["-static"]),
    "gcc-no-plt": ("gcc", ["-fno-plt", "-Os"]),
    "gcc-tracked-switches": ("gcc", ["-mcet-switch", "-O0"]),
    "clang-pie": ("clang", []),
    "clang-fixed": ("clang", ["-no-pie", "-fno-pie", "-Oz"]),
}


def assert_same_behaviour(old, new):
    for arguments in [], ["unseen"]:
        assert X86_64.run(new, *arguments).stdout == X86_64.run(old, *arguments).stdout


@pytest.mark.parametrize("name", BUILDS)
@pytest.mark.parametrize("source, hot", [("exceptions.cc", "catcher"), ("control.c", "with_setjmp")])
def test_compiled_programs(tmp_path, source, hot, name):
    compiler, flags = BUILDS[name]
    result = X86_64.optimize(X86_64.build(tmp_path, source, "-fexceptions", *flags, compiler=compiler))
    assert hot in result.moved
    assert_same_behaviour(result.old, result.new)
    assert audit_result(result.new) == audit_result(result.old)


@pytest.fixture(scope="module")
def thrower(tmp_path_factory):
    return X86_64.optimize(X86_64.build(tmp_path_factory.mktemp("thrower"), "exceptions.cc", "-no-pie"))


def test_fewer_branches_are_taken(thrower):
    def taken(program):
        code = {**instructions(program, ".text"), **instructions(program, ".text.elfvet")}
        branches = taken_branches(X86_64.trace(program, "unseen"), code)
        return sum(count for (source, _), count in branches.items() if code.get(source, "").startswith("j"))

    assert taken(thrower.new) < 0.8 * taken(thrower.old)


def test_exception_tables_name_no_base_for_their_pads(thrower):
    """Rust 1.63 adds four bytes to such a base, and then crashes when it catches a panic."""
    table = sections(thrower.new)[".gcc_except_table.elfvet"]
    listed = re.findall(r"LSDA Address: (\w+)", run("llvm-dwarfdump-22", "--eh-frame", thrower.new).stdout)
    offsets = [int(address, 16) - table.address for address in listed if int(address, 16) >= table.address]
    assert {thrower.new.read_bytes()[table.offset + offset] for offset in offsets} == {0xFF}


def test_indirect_branches_still_land_on_pads(thrower):
    old, new = instructions(thrower.old, ".text"), instructions(thrower.new, ".text")
    pads = [address for address, text in old.items() if text == "endbr64"]
    assert len(pads) > 5 and {new[address] for address in pads} == {"endbr64"}
    assert new[symbol_addresses(thrower.old)["main"] + 4].endswith("<main.hot>")


@pytest.mark.parametrize("strip", ["strip", "llvm-strip-22"])
def test_input_and_output_can_be_stripped(tmp_path, thrower, strip):
    run(strip, thrower.old, "-o", tmp_path / "program")
    result = rewrite(tmp_path / "program", thrower.profile)
    assert result.report["bytes_moved"] == thrower.report["bytes_moved"]
    assert run(strip, result.new).stderr == ""
    assert_same_behaviour(thrower.old, result.new)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_backtraces_from_a_timer_signal(tmp_path, compiler):
    result = X86_64.optimize(X86_64.build(tmp_path, "timer.c", compiler=compiler))
    traces, complete, in_added_code = map(int, X86_64.run(result.new, "timed").stdout.split())
    assert traces == complete == 400
    assert in_added_code > 40


@pytest.fixture(scope="module", params=["-pie", "-no-pie"])
def hazards(request, tmp_path_factory):
    program = X86_64.build(tmp_path_factory.mktemp("hazards"), "hazards-x86_64.s", request.param)
    return X86_64.optimize(program)


def test_hazards_still_run(hazards):
    assert {"main", "tests_at_entry", "names_data", "index_past_table"} <= hazards.moved.keys()
    assert ".rodata.elfvet" in sections(hazards.new)
    assert_same_behaviour(hazards.old, hazards.new)
    assert_same_behaviour(hazards.old, instrument(hazards.old))


@pytest.mark.parametrize("function", ["return_address", "pc_relative", "unknown_instruction"])
def test_reason_is_given(hazards, function):
    reasons = {entry["reason"] for entry in hazards.report["left_alone"] if entry["function"] == function}
    assert function.replace("_", "-") in reasons


@pytest.mark.parametrize("function", ["loops_near_entry", "case_near_entry"])
def test_an_entry_with_a_target_close_behind_is_not_patched(hazards, function):
    start = symbol_addresses(hazards.old)[function]
    assert instructions(hazards.new, ".text")[start] == "xorl %eax, %eax"


def test_an_entry_that_lld_hides_behind_an_empty_one_is_shown_again(tmp_path):
    (tmp_path / "x.c").write_text(
        "void never(void) { __builtin_unreachable(); }"
        "int main(void) { for (volatile int i = 0; i < 99; i++) {} }"
    )
    program = X86_64.build(tmp_path, tmp_path / "x.c", "-fcf-protection=none", compiler="clang")
    assert "empty or false FDE" in elfvet("audit", program).stdout
    assert "empty or false FDE" not in elfvet("audit", X86_64.optimize(program).new).stdout


def make_block(generator, index, count, padding):
    def label(distance):
        target = index + generator.choice([1, 1, 1, -1]) * generator.randint(1, distance)
        return f"block{min(max(target, 0), count - 1)}"

    condition = generator.choice(["b", "ge", "s", "a", "o", "p"])
    cases = ", ".join([f"block{min(index + 1, count - 1)} - 1b", *(f"{label(9)} - 1b" for _ in range(3))])
    # rax hashes the path, rsi is random, and rdi is the fuel.
    return "\n".join(
        [
            f"block{index}: .cfi_def_cfa_offset {8 * generator.randint(1, 99)}",
            f".cfi_offset {generator.choice([3, 6, 12])}, -{8 * generator.randint(2, 99)}",
            f"mov ${index}, %r9d; imul %r8, %rax; add %r9, %rax; imul %r8, %rsi; add %r8, %rsi",
            "dec %rdi; je leave",
            *generator.choices(
                [
                    "add %rsi, %rax",
                    "nop",
                    ".p2align 3",
                    "xor datum(%rip), %rax",
                    "addl $77, datum(%rip)",
                    "call helper",
                ],
                k=generator.randint(0, padding),
            ),
            generator.choice(
                [
                    f"bt ${generator.randint(40, 63)}, %rsi; jc {label(8)}",
                    f"cmp %rsi, %rax; j{condition} {label(count)}; jl {label(3)}",
                    f"test %rsi, %rsi; js {label(30)}; jmp block{min(index + 2, count - 1)}",
                    "mov %rsi, %rcx; shr $62, %rcx; lea 1f(%rip), %rdx; movslq (%rdx,%rcx,4), %rcx\n"
                    f"add %rdx, %rcx; jmp *%rcx; .section .rodata; 1: .long {cases}; .text",
                    "",
                ]
            ),
        ]
    )


@pytest.mark.parametrize("seed, count, padding", [(1, 12, 3), (2, 60, 6), (3, 300, 8), (4, 200, 40)])
def test_random_program(tmp_path, seed, count, padding):
    generator = random.Random(seed)
    blocks = "\n".join(make_block(generator, index, count, padding) for index in range(count))
    (tmp_path / "random.s").write_text(
        f""".globl _start
        _start: mov (%rsp), %rsi; xor %eax, %eax; mov $30000, %edi; movabs $6364136223846793005, %r8
        call tangle; movabs $0x3f3f3f3f3f3f3f3f, %rcx; and %rcx, %rax; push %rax
        mov $1, %edi; mov %rsp, %rsi; mov $8, %edx; mov $1, %eax; syscall
        xor %edi, %edi; mov $60, %eax; syscall
        tangle: .cfi_startproc; xor %ecx, %ecx; {blocks}
        jmp block0; leave: ret; .cfi_endproc
        helper: .cfi_startproc; ror $7, %rax; ret; .cfi_endproc
        .data; datum: .quad 0
        """
    )
    program = X86_64.build(tmp_path, tmp_path / "random.s", "-nostdlib", "-static")
    result = X86_64.optimize(program)
    assert_same_behaviour(program, result.new)
    assert_same_behaviour(program, instrument(program))

    markers = {text: address for address, text in instructions(program, ".text").items() if "%r9d" in text}
    copies = {
        address: markers[text]
        for address, text in instructions(result.new, ".text.elfvet").items()
        if text in markers
    }
    old_rows, new_rows = unwind_rows(program, 1), unwind_rows(result.new, 1)
    assert len(copies) > count // 5
    assert {address: new_rows[address] for address in copies} == {
        address: old_rows[original] for address, original in copies.items()
    }
