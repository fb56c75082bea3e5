"""gdb, addr2line and llvm-symbolizer see a copy as they see its original."""

import re
import shutil

import pytest

from support.debugging import MACHINES, SOURCES, addr2line, line_of, symbolizer
from support.rewrites import instructions, patched_copy, sections
from support.tools import elfvet, elfvet_json, run

BUILDS = {
    "gcc-5": ("gcc", "-gdwarf-5"),
    "gcc-4": ("gcc", "-gdwarf-4"),
    "gcc-3": ("gcc", "-gdwarf-3"),
    "gcc-lto": ("gcc", "-g", "-flto", "-fno-ipa-cp"),
    "gcc-fixed": ("gcc", "-g3", "-no-pie", "-ffunction-sections", "-Wl,--gc-sections"),
    "gcc-zlib": ("gcc", "-g", "-gz=zlib"),
    "gcc-zdebug": ("gcc", "-g", "-gz=zlib-gnu"),
    "clang-5": ("clang", "-gdwarf-5", "-ffunction-sections"),
    "clang-4": ("clang", "-gdwarf-4"),
    "clang-zstd": ("clang", "-g", "-gz=zstd"),
    "clang-names": ("clang", "-g", "-gpubnames", "-gdwarf-aranges"),
    "clang-gdb-index": ("clang", "-g", "-ggnu-pubnames", "-Wl,--gdb-index"),
}
CRASH = line_of("crash.c", "crash")
LEAF = line_of("crash.c", "leaf")


@pytest.fixture(params=MACHINES, ids=lambda machine: machine.name)
def machine(request):
    return request.param


def build_as(machine, folder, source, kind):
    compiler, *flags = BUILDS[kind]
    return machine.build(folder, source, *flags, compiler=compiler)


def stops_in_copy(name):
    """Matches the answer to `info symbol $pc`. A stripped program names its copies by address."""
    return re.compile(rf"(?m)^({name}|function_).*hot.* in section \.text\.elfvet")


def check_crash(machine, program):
    printed = machine.debug(program, "continue", "backtrace", "info symbol $pc", arguments=["crash"])
    assert re.search(rf"#0 .*pick \(.*from=(from@entry=)?0x0.*\) at \S*{CRASH}\n", printed), printed
    assert re.search(rf"#1 .*leaf \(p=(p@entry=)?0x0, i=(i@entry=)?1\) at \S*{LEAF}\n", printed), printed
    assert re.search(rf"#2 .* in sum \(p=.*\) at \S*{line_of('crash.c', 'often')}\n", printed), printed
    assert stops_in_copy("leaf").search(printed), printed


def check_breakpoint(machine, program, place, function):
    """The first calls may pass the old code, so it is a later stop that must be in the copy."""
    commands = [f"break {place}", "ignore 1 20", "continue", "info symbol $pc"]
    printed = machine.debug(program, *commands)
    assert "Breakpoint 1." in printed and stops_in_copy(function).search(printed), printed
    return printed


def run_optimize(program, profile, *options, output=None, status=0):
    output = output or f"{program}.new"
    return elfvet("optimize", program, "--profile", profile, "-o", output, *options, status=status)


@pytest.mark.parametrize("kind", BUILDS)
def test_gdb_shows_a_crash_and_stops_in_copies(machine, tmp_path, kind):
    result = machine.optimize(build_as(machine, tmp_path, "crash.c", kind))
    assert result.report["debug_units"] == 1 and result.report["debug_file"] is None
    check_crash(machine, result.new)
    # Every call stops once, so the 21st has this argument.
    assert re.search(r"leaf \(p=.*, i=(i@entry=)?20\)", check_breakpoint(machine, result.new, "leaf", "leaf"))
    check_breakpoint(machine, result.new, line_of("crash.c", "seldom"), "sum")
    elfvet("verify", result.old, result.new, status=0)


@pytest.mark.parametrize("source", ["crash.c", "methods.cc"])
@pytest.mark.parametrize("kind", ["gcc-5", "gcc-4", "clang-5", "clang-4"])
def test_symbolizers_give_copies_the_places_of_old_code(machine, tmp_path, source, kind):
    result = machine.optimize(build_as(machine, tmp_path, source, kind))
    old = instructions(result.old, ".text")
    new = instructions(result.new, ".text.elfvet")
    assert addr2line(machine, result.new, old) == addr2line(machine, result.old, old)
    # GNU addr2line misses some of the inlined calls in Clang's own DWARF 5, so only lines are compared there.
    part = slice(1, 2) if kind == "clang-5" else slice(None)
    places = {answer[part] for answer in addr2line(machine, result.new, new) if "tm_clones" not in answer[0]}
    assert places <= {answer[part] for answer in addr2line(machine, result.old, old)}

    # An instruction that holds no address reads as its original does.
    originals = set(zip(old.values(), symbolizer(result.old, old)))
    plain = {pair for pair in zip(new.values(), symbolizer(result.new, new)) if "<" not in pair[0]}
    plain = {pair for pair in plain if "tm_clones" not in pair[1][0] and pair[0] != "nop"}
    assert len(plain) > 10 and plain <= originals


@pytest.mark.parametrize("source", ["crash.c", "methods.cc"])
@pytest.mark.parametrize("kind", ["gcc-5", "gcc-4", "clang-5", "clang-4", "clang-names"])
def test_llvm_finds_no_fault(machine, tmp_path, source, kind):
    compiler, *flags = BUILDS[kind]
    # LLVM 22 loops forever on a call site in a block, which GCC writes when it tracks variables.
    flags += ["-fno-var-tracking"] if compiler == "gcc" else []
    result = machine.optimize(machine.build(tmp_path, source, *flags, compiler=compiler))
    assert "No errors." in run("llvm-dwarfdump-22", "--verify", result.new, timeout=20).stdout


@pytest.mark.parametrize("kind", ["gcc-5", "gcc-4", "clang-5", "clang-4"])
def test_readelf_finds_no_fault(machine, tmp_path, kind):
    result = machine.optimize(build_as(machine, tmp_path, "methods.cc", kind))
    # readelf 2.40 cannot list locations without a table of offsets after Clang's, which have one.
    dump = "--debug-dump=info,abbrev,rawline,aranges,Ranges,addr" + ("" if kind == "clang-5" else ",loc")
    assert run("readelf", dump, result.new).stderr == run("readelf", dump, result.old).stderr


@pytest.mark.parametrize("kind", ["gcc-5", "clang-5"])
@pytest.mark.parametrize("place, function, frame", [
    ("shapes::Counter::add", "shapes::Counter::add", r"shapes::Counter::add \(this=.*, step=.*\d\)"),
    ("shapes::Counter::weigh", "shapes::Counter::add", r"shapes::Counter::weigh \(.*step=.*\)"),
])
def test_methods_keep_their_names(machine, tmp_path, kind, place, function, frame):
    result = machine.optimize(build_as(machine, tmp_path, "methods.cc", kind))
    assert re.search(frame + r" at \S*methods.cc:", check_breakpoint(machine, result.new, place, function))


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_a_call_site_gives_a_lost_argument(machine, tmp_path, version):
    result = machine.optimize(machine.build(tmp_path, "entry_value.c", version))
    commands = ["break stop_here", "ignore 1 20", "continue", "up", "info symbol $pc"]
    printed = machine.debug(result.new, *commands)
    assert "relay (lost=lost@entry=77)" in printed and stops_in_copy("relay").search(printed), printed


def test_a_copy_sees_the_variables_of_its_own_file(machine, tmp_path):
    result = machine.optimize(machine.build(tmp_path, "namesake.c", SOURCES / "crash.c", "-g"))
    commands = ["list read_namesake", "continue", "print file_level", "up 2", "print i"]
    old, new = (re.findall(r"(?m)^\$\d = (.*)", machine.debug(program, *commands, arguments=["x"]))
                for program in (result.old, result.new))
    assert new == old and new[0] == "42" and len(new) == 2


def test_symbols_alone_let_a_breakpoint_be_reached(machine, tmp_path):
    result = machine.optimize(machine.build(tmp_path, "crash.c"))
    assert result.report["debug_units"] == 0
    check_breakpoint(machine, result.new, "leaf", "leaf")


def test_old_sections_leave_no_dead_bytes(machine, tmp_path):
    many_types = ["-include", "string", "-fno-eliminate-unused-debug-types"]
    program = machine.build(tmp_path, "methods.cc", "-g", *many_types)
    result = machine.optimize(program)
    info = sections(program)[".debug_info"]
    assert info.size > 20000
    assert result.new.read_bytes().count(program.read_bytes()[info.offset:info.offset + info.size]) == 1
    assert result.report["new_size"] - result.report["old_size"] < info.size / 4


def test_the_output_can_be_split(machine, tmp_path):
    result = machine.optimize(machine.build(tmp_path, "crash.c", "-g"))
    machine.split(result.new, tmp_path / "split.debug")
    check_crash(machine, result.new)


@pytest.mark.parametrize("kind", ["gcc-5", "gcc-fixed", "clang-gdb-index"])
def test_a_separate_debug_file_gets_a_successor(machine, tmp_path, kind):
    program = build_as(machine, tmp_path, "crash.c", kind)
    machine.split(program, tmp_path / "old.debug")
    before = (tmp_path / "old.debug").read_bytes()
    result = machine.optimize(program)
    assert result.report["debug_file"] == f"{result.new}.debug"
    assert (tmp_path / "old.debug").read_bytes() == before
    (tmp_path / "old.debug").unlink()
    check_crash(machine, result.new)
    assert "warning: section" not in check_breakpoint(machine, result.new, "leaf", "leaf")
    addresses = instructions(result.new, ".text.elfvet")
    assert ("pick", CRASH, "leaf", LEAF) in addr2line(machine, result.new, addresses)
    assert any(CRASH in answer[1] for answer in symbolizer(result.new, addresses))
    elfvet("verify", result.old, result.new, status=0)


@pytest.fixture
def packaged(machine, tmp_path):
    """A stripped program, and an unpacked package of its debug data in the form of Debian's -dbgsym."""
    program = machine.build(tmp_path, "crash.c", "-g")
    shutil.copy(program, tmp_path / "sibling")
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]
    debug_file = tmp_path / f"root/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
    shared = "/usr/lib/debug/.dwz/elfvet-test.debug"
    debug_file.parent.mkdir(parents=True)
    (tmp_path / "root/usr/lib/debug/.dwz").mkdir()
    run("dwz", "-m", f"{tmp_path}/root{shared}", "-M", shared, program, tmp_path / "sibling")
    assert ".gnu_debugaltlink" in run("readelf", "-SW", program).stdout
    machine.tool("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug_file)
    machine.tool("objcopy", "--strip-all", "--remove-section=.gnu_debugaltlink", program)
    return program


def test_a_debug_package_made_with_dwz_serves(machine, tmp_path, packaged):
    (tmp_path / ".debug").mkdir()
    named = tmp_path / ".debug/named"
    options = ["--debug-dir", tmp_path / "root", "--debug-output", named]
    printed = run_optimize(packaged, machine.count(packaged), *options)
    assert f"  debug data: 1 DWARF unit for the copies, in {named}\n" in printed.stdout
    assert printed.stderr == ""
    check_crash(machine, tmp_path / "program.new")


def test_debug_data_can_be_embedded(machine, tmp_path, packaged):
    result = machine.optimize(packaged, "--debug-dir", tmp_path / "root", "--embed-debug")
    assert result.report["debug_file"] is None and not (tmp_path / "program.new.debug").exists()
    check_crash(machine, result.new)


def test_the_old_debug_file_is_never_replaced(machine, tmp_path):
    program = machine.build(tmp_path, "crash.c", "-g")
    old = tmp_path / "out.debug"
    machine.split(program, old)
    before = old.read_bytes()
    profile = machine.count(program)
    for taken in (old, program, tmp_path / "out"):
        refused = run_optimize(program, profile, "--debug-output", taken, output=tmp_path / "out", status=2)
        assert "name another debug file" in refused.stderr and not (tmp_path / "out").exists()
    assert "name one with --debug-output" in run_optimize(program, profile, output=tmp_path / "out").stderr
    assert old.read_bytes() == before


def test_no_program_is_written_without_its_debug_file(machine, tmp_path):
    program = machine.build(tmp_path, "crash.c", "-g")
    machine.split(program, tmp_path / "old.debug")
    refused = run_optimize(program, machine.count(program), "--debug-output", tmp_path / "none/x", status=2)
    assert "cannot write" in refused.stderr and not (tmp_path / "program.new").exists()


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_split_dwarf_gives_lines_and_a_warning(machine, tmp_path, version):
    program = machine.build(tmp_path, "crash.c", version, "-gsplit-dwarf")
    assert "split DWARF is not supported" in run_optimize(program, machine.count(program)).stderr
    printed = machine.debug(tmp_path / "program.new", "continue", arguments=["crash"])
    assert re.search(rf"leaf.hot.? \(\) at \S*{CRASH}", printed), printed


def test_64_bit_dwarf_gives_a_warning(machine, tmp_path):
    program = machine.build(tmp_path, "crash.c", "-g", "-gdwarf64")
    printed = run_optimize(program, machine.count(program))
    assert "64-bit DWARF is not supported" in printed.stderr and "verified" in printed.stdout


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line", ".debug_loclists"])
def test_damaged_dwarf_gives_a_warning_and_a_working_program(machine, tmp_path, section):
    program = machine.build(tmp_path, "crash.c", "-g")
    place = sections(program)[section]
    damaged = patched_copy(program, {place.offset + 4: b"\xfe" * (place.size - 4)})
    assert "may have no source lines" in run_optimize(damaged, machine.count(program)).stderr
    emulate = [*machine.emulator, "-L", machine.sysroot]
    assert run(emulate, f"{damaged}.new").stdout == run(emulate, program).stdout


@pytest.mark.parametrize("section", [".debug_info", ".debug_line", ".debug_str"])
def test_verify_sees_a_changed_old_byte(machine, tmp_path, section):
    result = machine.optimize(machine.build(tmp_path, "crash.c", "-g"))
    offset = sections(result.new)[section].offset + sections(result.old)[section].size - 1
    changed = patched_copy(result.new, {offset: b"\x55"})
    assert f"section {section} has changed" in elfvet("verify", result.old, changed, status=1).stdout


@pytest.mark.parametrize("is_separate", [False, True])
def test_audit_gives_lines_in_copies(machine, tmp_path, is_separate):
    program = machine.build(tmp_path, "wrong_row.c", "-g")
    if is_separate:
        machine.split(program, tmp_path / "old.debug")
    result = machine.optimize(program)
    [report] = elfvet_json("audit", "--checks", "unwind", result.new)["files"]
    copies = sections(result.new)[".text.elfvet"].address
    places = [finding["source"] for finding in report["findings"] if int(finding["address"], 16) >= copies]
    assert [f"wrong_row.c:{place['line']}" for place in places] == [line_of("wrong_row.c", "wrong")]
