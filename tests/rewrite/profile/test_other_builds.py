"""Profiles from perf on x86-64, and profiles that were taken on an optimized file or an older build."""

import collections
import shutil
from pathlib import Path

import pytest

from support.machines import AARCH64, MACHINES, X86_64, name_of
from support.rewrites import PROGRAMS, instructions, rewrite, sections, train
from support.tools import elfvet, run

FIXED = ["-no-pie", "-fno-pie"]


def mapping_events(program):
    segments = [
        line.split() for line in run("llvm-readelf-22", "-lW", program).stdout.splitlines() if " R E " in line
    ]
    return "".join(
        f"7 PERF_RECORD_MMAP2 7/7: [{address}({size}) @ {offset} 08:01 5 0]: r-xp {program}\n"
        for _, offset, address, _, size, *_ in segments
    )


def perf_script(machine, program, with_branches):
    """What perf would record, were it to see every instruction or every branch."""
    trace = machine.trace(program)
    if with_branches:
        code = [
            address
            for name in sections(program)
            if name.startswith((".text", ".plt", ".init", ".fini")) and "_array" not in name
            for address in instructions(program, name)
        ]
        following = dict(zip(code, code[1:]))
        branches = [
            f"{source:#x}/{target:#x}/P/-/-/0/"
            for source, target in with_library_calls(program, trace)
            if following.get(source) != target
        ]
        lines = ["7 " + " ".join(reversed(branches))]
    else:
        lines = [f"7 {address:x}" for address in trace]
    profile = Path(f"{program}.perf")
    profile.write_text(mapping_events(program) + "\n".join(lines) + "\n")
    return profile


def with_library_calls(program, trace):
    """The trace has no library in it, so a step from a stub or a return to anywhere is two."""
    library = 0x7F0000000000
    plt = [
        range(s.address, s.address + s.size)
        for name, s in sections(program).items()
        if name.startswith(".plt")
    ]
    for source, target in zip(trace, trace[1:]):
        if any(source in stubs for stubs in plt) and not any(target in stubs for stubs in plt):
            yield from [(source, library), (library, target)]
        else:
            yield source, target


def weights(result):
    return collections.Counter({name: entry["weight"] for name, entry in result.moved.items()})


def layout(result, function):
    """The mnemonics of a copy."""
    copy = result.moved[function]
    start = int(copy["copy_address"], 16)
    return [
        text.split()[0]
        for address, text in instructions(result.new, ".text.elfvet").items()
        if start <= address < start + copy["copy_size"]
    ]


def test_branch_stacks_give_the_layout_that_counts_give(tmp_path):
    program = X86_64.build(tmp_path, "timer.c", *FIXED)
    counted = X86_64.optimize(program)
    traced = rewrite(program, perf_script(X86_64, program, True), output=tmp_path / "traced")
    assert weights(traced)["outer"] == weights(counted)["outer"] > 0
    assert layout(traced, "outer") == layout(counted, "outer")


@pytest.mark.parametrize("machine", MACHINES, ids=name_of)
@pytest.mark.parametrize("with_branches", [True, False], ids=["branches", "samples"])
def test_perf_on_an_optimized_file_serves_its_original(tmp_path, machine, with_branches):
    program = machine.build(tmp_path, "timer.c", *FIXED)
    first = rewrite(program, perf_script(machine, program, with_branches))
    machine.tool("strip", first.new)
    second = rewrite(program, perf_script(machine, first.new, with_branches), output=tmp_path / "second")
    assert second.report["profile"]["weight_of_older_builds"] == 0
    assert {"outer", "main"} <= second.moved.keys()
    assert machine.run(second.new).stdout == machine.run(program).stdout
    if with_branches:
        assert layout(second, "outer") == layout(first, "outer")
        assert weights(second)["outer"] == weights(first)["outer"]


def test_the_plugin_on_an_optimized_file_serves_its_original(tmp_path):
    first = rewrite(AARCH64.build(tmp_path, "exceptions.cc"))
    profile = train(first.new)
    second = rewrite(first.old, profile, output=tmp_path / "second")
    assert [layout(second, name) for name in ("middle", "catcher")] == [
        layout(first, name) for name in ("middle", "catcher")
    ]

    moved = first.new.rename(tmp_path / "moved")
    assert (
        "--profiled-file"
        in elfvet("optimize", first.old, "--profile", profile, "-o", first.new, status=2).stderr
    )
    third = rewrite(first.old, profile, "--profiled-file", moved, output=tmp_path / "third")
    assert third.new.read_bytes() == second.new.read_bytes()


def next_release(machine, folder, *flags):
    """inner() changes, and all else moves."""
    source = (PROGRAMS / "timer.c").read_text().replace("		sink = value;", "		sink = value, sink = 2;")
    (folder / "next").mkdir()
    (folder / "next.c").write_text("int added[999]; int first(int x) { return added[x] / x; }\n" + source)
    return machine.build(folder / "next", folder / "next.c", *flags)


def assert_carried_over(result, original):
    profile = result.report["profile"]
    assert 0.3 < profile["weight_carried_over"] / profile["weight_of_older_builds"] < 0.9
    assert layout(result, "outer") == layout(original, "outer")
    assert weights(result)["outer"] == weights(original)["outer"]


@pytest.mark.parametrize("machine", MACHINES, ids=name_of)
def test_counts_of_an_older_build_need_nothing_else(tmp_path, machine):
    old = machine.optimize(machine.build(tmp_path, "timer.c"))
    program = next_release(machine, tmp_path)
    assert_carried_over(rewrite(program, old.profile), old)

    renamed = Path(shutil.copy(program, tmp_path / "renamed"))
    result = rewrite(renamed, old.profile)
    share = (
        result.report["profile"]["weight_carried_over"] / result.report["profile"]["weight_of_older_builds"]
    )
    summary = elfvet("optimize", renamed, "--profile", old.profile, "-o", result.new, status=0).stdout
    assert f"carried over: {100 * share:.1f}% of an older build's profile" in summary


@pytest.mark.parametrize("machine", MACHINES, ids=name_of)
@pytest.mark.parametrize("was_optimized", [False, True])
def test_perf_on_an_older_build(tmp_path, machine, was_optimized):
    program = machine.build(tmp_path, "timer.c", *FIXED)
    old = rewrite(program, perf_script(machine, program, True))
    profiled = old.new if was_optimized else program
    profile = perf_script(machine, profiled, True)
    assert_carried_over(
        rewrite(next_release(machine, tmp_path, *FIXED), profile, "--profiled-file", profiled), old
    )


@pytest.mark.parametrize("machine", MACHINES, ids=name_of)
def test_counts_of_another_program_are_refused(tmp_path, machine):
    profile = machine.count(machine.build(tmp_path, "exceptions.cc"))
    other = machine.build(tmp_path, "control.c", name="other")
    message = elfvet("optimize", other, "--profile", profile, "-o", tmp_path / "out", status=2).stderr
    assert "counts no file named 'other'" in message
