"""Counting builds behave like their originals, and their counts are exact however the process ends."""

import collections
import signal
import struct
import subprocess

import pytest

from support.machines import MACHINES, X86_64, instrument, name_of, taken_branches
from support.rewrites import instructions, rewrite
from support.tools import ROOT, elfvet, run, symbol_addresses

STEPS = 100000
pytestmark = pytest.mark.parametrize("machine", MACHINES, ids=name_of)

Block = collections.namedtuple("Block", "start last runs taken")


def read_counts(profile):
    """The blocks of each module, read as docs/profiles.md describes the file. None is no counter."""
    data, modules = profile.read_bytes(), {}
    while data:
        magic, size, _, counters_offset, _, function_count = struct.unpack_from("<8s5Q", data)
        assert magic == b"ELFVETC1"
        name = data[48:data.index(0, 48)]
        at = 48 + len(name) + 1
        functions = list(struct.iter_unpack("<QQII", data[at:at + 24 * function_count]))
        at += 24 * function_count
        counters = (count for count, in struct.iter_unpack("<Q", data[counters_offset:size]))
        blocks = modules.setdefault(name.decode(), [])
        for function, _, _, block_count in functions:
            for start, last in struct.iter_unpack("<II", data[at:at + 8 * block_count]):
                runs = next(counters) if last >> 30 & 1 else None
                taken = next(counters) if last >> 31 else None
                blocks.append(Block(function + start, function + last % (1 << 30), runs, taken))
            at += 8 * block_count
        data = data[size:]
    return modules


def calls_of(function, program, profile):
    address = symbol_addresses(program)[function]
    return sum(block.runs for block in read_counts(profile)[program.name] if block.start == address)


@pytest.mark.parametrize("source", ["control.c", "exceptions.cc"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_counts_are_those_of_an_emulator(tmp_path, machine, source, compiler):
    program = machine.build(tmp_path, source, "-fexceptions", "-no-pie", "-fno-pie", compiler=compiler)
    trace = machine.trace(program, "unseen")
    symbols = symbol_addresses(program)
    ran = collections.Counter(trace)
    taken = collections.Counter()
    for (source_address, _), count in taken_branches(trace, instructions(program, ".text")).items():
        taken[source_address] += count

    [blocks] = read_counts(machine.count(program, "unseen")).values()
    # glibc's _start passes on an address within itself, which could as well be that of data.
    blocks = [block for block in blocks if block.start != symbols.get("__wrap_main")]
    assert sum(bool(block.runs or block.taken) for block in blocks) > 20
    assert [block for block in blocks if block.runs not in (None, ran[block.last])] == []
    assert [block for block in blocks if block.taken not in (None, taken[block.last])] == []


@pytest.mark.parametrize("flags", [[], ["-static"], ["-static-pie"], ["-O0"]], ids=str)
@pytest.mark.parametrize("source", ["control.c", "exceptions.cc"])
def test_it_behaves_the_same(tmp_path, machine, source, flags):
    program = machine.build(tmp_path, source, "-fexceptions", *flags)
    counting = instrument(program)
    expected = machine.run(program, "unseen").stdout
    assert machine.run(counting, "unseen", ELFVET_PROFILE=tmp_path / "counts").stdout == expected
    assert machine.run(counting, "unseen").stdout == expected
    assert machine.run(rewrite(program, tmp_path / "counts").new, "unseen").stdout == expected


def test_backtraces_from_within_counters(tmp_path, machine):
    counting = instrument(machine.build(tmp_path, "timer.c"))
    printed = machine.run(counting, "timed", QEMU_SINGLESTEP=1, QEMU_ONE_INSN_PER_TB=1).stdout
    traces, complete, in_added_code = map(int, printed.split())
    assert traces == complete == 400
    assert in_added_code > 40


@pytest.mark.parametrize(
    "ending, walks", [("return", 1), ("_exit", 1), ("kill", 1), ("fork", 2), ("exec", 2), ("threads", 5)]
)
def test_no_ending_loses_a_count(tmp_path, machine, ending, walks):
    program = machine.build(tmp_path, "endings.c")
    counting, profile = instrument(program), tmp_path / "counts"
    result = machine.run(counting, ending, *machine.command(counting), check=False, ELFVET_PROFILE=profile)
    assert result.returncode == (-signal.SIGKILL if ending == "kill" else 0)
    assert calls_of("step", program, profile) == walks * STEPS
    assert rewrite(program, profile).moved["step"]["weight"] == walks * STEPS


def test_runs_add_up_even_at_the_same_time(tmp_path, machine):
    program = machine.build(tmp_path, "endings.c")
    command, profile = machine.command(instrument(program)), tmp_path / "counts"
    runs = [subprocess.Popen(command, env=machine.environment(ELFVET_PROFILE=profile)) for _ in range(6)]
    assert [process.wait() for process in runs] == [0] * 6
    assert calls_of("step", program, profile) == 6 * STEPS


@pytest.mark.parametrize("flags", [[], ["-nostartfiles"]], ids=["with DT_INIT", "without"])
def test_a_program_and_its_library_share_a_profile(tmp_path, machine, flags):
    library = machine.build(
        tmp_path, "endings.c", "-shared", "-fPIC", "-Dmain=work", *flags, name="libwork.so"
    )
    (tmp_path / "host.c").write_text("int main(int argc, char **argv) { return work(argc, argv) + 3; }")
    host = machine.build(tmp_path, tmp_path / "host.c", "-std=c89", f"-L{tmp_path}", "-lwork", name="host")
    (tmp_path / "counting").mkdir()
    instrument(library, tmp_path / "counting" / library.name)
    profile = tmp_path / "counts"
    result = machine.run(
        instrument(host), check=False, ELFVET_PROFILE=profile, LD_LIBRARY_PATH=tmp_path / "counting"
    )
    assert result.returncode == 3
    assert (calls_of("step", library, profile), calls_of("main", host, profile)) == (STEPS, 1)
    assert rewrite(library, profile).report["profile"]["weight_of_older_builds"] == 0


def test_what_runs_before_the_entry_point_is_counted(tmp_path, machine):
    (tmp_path / "early.c").write_text(
        """
        volatile int sink;
        void early(void) { sink = 1; }
        __attribute__((section(".preinit_array"))) void (*first)(void) = early;
        __attribute__((noinline)) int pick(void) { return sink; }
        static int chosen(void) { return 0; }
        static void *resolve(void) { return pick() ? 0 : chosen; }
        int resolved(void) __attribute__((ifunc("resolve")));
        int main(void) { return resolved(); }
        """
    )
    program = machine.build(tmp_path, tmp_path / "early.c", "-Wl,-z,now")
    profile = machine.count(program)
    assert (calls_of("pick", program, profile), calls_of("early", program, profile)) == (1, 1)


@pytest.mark.parametrize("contents", [b"short", b"a file that the user needs\n" * 100])
def test_another_kind_of_file_is_left_as_it_is(tmp_path, machine, contents):
    counting = instrument(machine.build(tmp_path, "endings.c"))
    (tmp_path / "notes").write_bytes(contents)
    for path in tmp_path / "notes", tmp_path / "no" / "folder":
        assert "cannot add counts" in machine.run(counting, ELFVET_PROFILE=path).stderr
    assert (tmp_path / "notes").read_bytes() == contents


def test_a_record_that_was_cut_short_is_refused_and_then_begun_again(tmp_path, machine):
    program = machine.build(tmp_path, "endings.c")
    profile = machine.count(program)
    profile.write_bytes(profile.read_bytes()[:100])
    message = elfvet("optimize", program, "--profile", profile, "-o", tmp_path / "out", status=2).stderr
    assert f"{profile}: the record at offset 0x0 is damaged or cut short" in message
    machine.run(instrument(program), ELFVET_PROFILE=profile)
    assert calls_of("step", program, profile) == STEPS


def test_a_counting_build_is_not_rewritten_again(tmp_path, machine):
    program = machine.build(tmp_path, "endings.c")
    for command in ["instrument"], ["optimize", "--profile", machine.count(program)]:
        assert (
            "a counting build" in elfvet(*command, instrument(program), "-o", tmp_path / "x", status=2).stderr
        )


def test_it_can_be_stripped(tmp_path, machine):
    program = machine.build(tmp_path, "endings.c")
    machine.tool("strip", instrument(program), "-o", tmp_path / "stripped")
    machine.run(tmp_path / "stripped", ELFVET_PROFILE=tmp_path / "counts")
    assert calls_of("step", program, tmp_path / "counts") == STEPS


def test_the_start_up_code_is_that_of_its_source(tmp_path, machine):
    run(ROOT / "tools" / "make-counting-startup", tmp_path)
    name = f"{'x86_64' if machine is X86_64 else machine.name}/counting_startup.inc"
    assert (tmp_path / name).read_text() == (ROOT / "src" / "isa" / name).read_text()
