"""Each profile format, made from one run, leads to the same layout; bad profiles get their line or cause."""

import bisect
import random
import re

import pytest

from support.rewrites import build, emulate, executed, file_offset, rewrite, run_counted, sections, traces
from support.tools import elfvet, run, symbol_addresses

LOAD_ADDRESS = 0xAAAA12340000
KERNEL = 0xFFFF800080001000


@pytest.fixture(scope="module")
def exact(tmp_path_factory):
    return rewrite(build(tmp_path_factory.mktemp("profiles"), "timer.c", "-Wl,--emit-relocs"))


def with_profile(folder, program, text, *options):
    (folder / "profile").write_bytes(text.encode())
    return rewrite(program, folder / "profile", *options, output=folder / "new")


def assert_as_good(result, exact, margin=1.02):
    printed, counts = run_counted(result.new)
    assert printed == emulate(exact.old).stdout
    assert (
        counts["taken"]
        <= margin * run_counted(exact.new)[1]["taken"]
        < 0.8 * run_counted(exact.old)[1]["taken"]
    )


def inside(exact):
    return [trace for trace in traces(exact.profile) if None not in trace]


def mapping_event(name="program", process=77, identity="fe:00 247769 0"):
    place = f"[{LOAD_ADDRESS:#x}(0x1000) @ 0 {identity}]"
    return f"{process} PERF_RECORD_MMAP2 {process}/{process}: {place}: r-xp /opt/a b/{name}\n"


def draw_samples(exact, count):
    addresses, weights = zip(*sorted(executed(exact.profile).items()))
    return random.Random(3).choices(addresses, weights, k=count)


def test_branches_and_runs_apart(tmp_path, exact):
    text = "".join(
        f"B {source:x} {target:x} {count} 0\nF {target:x} {end:x} {count}\n"
        for source, target, end, count in inside(exact)
    )
    assert_as_good(with_profile(tmp_path, exact.old, text), exact)


def test_branches_alone(tmp_path, exact):
    text = "".join(f"T {source:x} {target:x} -1 {count}\n" for source, target, _, count in inside(exact))
    assert_as_good(with_profile(tmp_path, exact.old, text), exact)


def test_fdata_that_bolt_wrote(tmp_path, exact):
    run(
        "llvm-bolt-22",
        exact.old,
        "-aggregate-only",
        "-pa",
        "-p",
        exact.profile,
        "-o",
        tmp_path / "bolt.fdata",
    )
    result = rewrite(exact.old, tmp_path / "bolt.fdata", output=tmp_path / "new")
    assert result.report["profile"]["format"] == "fdata"
    assert_as_good(result, exact)


def test_fdata_samples(tmp_path, exact):
    symbols = sorted(
        (address, name)
        for name, address in symbol_addresses(exact.old).items()
        if name in ("main", "inner", "outer")
    )
    lines = ["no_lbr cycles:u:"]
    for address in draw_samples(exact, 2000):
        start, name = symbols[max(bisect.bisect(symbols, (address, "~")) - 1, 0)]
        lines.append(f"1 {name} {address - start:x} 1" if address >= start else "0 [unknown] 0 1")
    assert_as_good(with_profile(tmp_path, exact.old, "\n".join(lines)), exact, 1.15)


def test_fdata_local_names(tmp_path, exact):
    for name in "on_timer/1", "on_timer/timer.c/1":
        result = with_profile(tmp_path, exact.old, f"no_lbr\n1 {name} 0 5\n1 odd\\ name 0 5\n")
        assert result.report["profile"]["weight_in_file"] == 5


def test_perf_branch_stacks(tmp_path, exact):
    def entry(source, target):
        return f"{source + LOAD_ADDRESS:#x}/{target + LOAD_ADDRESS:#x}/P/-/-/0/"

    lines = [mapping_event()]
    for source, target, end, count in inside(exact):
        lines += [f"  77  {end + LOAD_ADDRESS:#x}/{KERNEL:#x}/P/-/-/0/ {entry(source, target)}"] * count
    result = with_profile(tmp_path, exact.old, "\n".join(lines + ["  77"]))
    assert result.report["profile"]["format"] == "perf-script"
    assert_as_good(result, exact)


@pytest.mark.parametrize(
    "line",
    [
        "{process}  {address:x}",
        "  my program {process} [001] 4328.411846:  250000 cpu-clock:  {address:x} outer+0x4 (/opt/program)",
    ],
)
def test_perf_samples(tmp_path, exact, line):
    lines = [mapping_event(), mapping_event("other", 99), line.format(process=77, address=KERNEL)]
    for address in draw_samples(exact, 2000):
        # 78 is a forked child, and 99 another program at the same address.
        lines += [
            line.format(process=process, address=LOAD_ADDRESS + file_offset(exact.old, address))
            for process in (77 + address // 4 % 2, 99)
        ]
    result = with_profile(tmp_path, exact.old, "\n".join(lines))
    assert (result.report["profile"]["weight"], result.report["profile"]["weight_in_file"]) == (4001, 2000)
    assert_as_good(result, exact, 1.15)


def test_perf_finds_a_renamed_file(tmp_path, exact):
    build_id = re.search(r"Build ID: (\w+)", run("llvm-readelf-22", "-n", exact.old).stdout)[1]
    sample = f"77 {LOAD_ADDRESS + sections(exact.old)['.text'].offset:x}\n"
    for event, options in [
        (mapping_event("x"), ["--profiled-as", "x"]),
        (mapping_event("x", identity=f"<{build_id}>"), []),
    ]:
        assert (
            with_profile(tmp_path, exact.old, event + sample, *options).report["profile"]["weight_in_file"]
            == 1
        )


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "# a title\n\nE cycles\n" + text.replace("\n", "\n\n").replace(" ", "\t").rstrip(),
        str.upper,
        str.lower,
        lambda text: "".join(reversed(text.splitlines(keepends=True))),
    ],
)
def test_text_variants_give_the_same_file(tmp_path, exact, change):
    assert (
        with_profile(tmp_path, exact.old, change(exact.profile.read_text())).new.read_bytes()
        == exact.new.read_bytes()
    )


def complaint(folder, program, text):
    (folder / "bad.profile").write_bytes(text if isinstance(text, bytes) else text.encode())
    result = elfvet("optimize", program, "--profile", folder / "bad.profile", "-o", folder / "out", status=2)
    assert "bad.profile: " in result.stderr and not (folder / "out").exists()
    return result.stderr


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "the profile is empty"),
        ("# nothing\n\nE cycles\n", "the profile is empty"),
        ("My profile\nS 700 1\n", "line 1: 'My' starts no"),
        ("S X:0 1\n\nB 700 704 1\n", "line 3: expected 'B FROM TO COUNT MISPREDICTED'"),
        ("S X:0 1\nQ 700 1\n", "line 2: unknown record type 'Q'"),
        ("S 70g 1\n", "line 1: '70g' is not a hexadecimal location"),
        ("S 700 -1\n", "line 1: '-1' is not a decimal count"),
        ("S 700 99999999999999999999\n", "line 1: '99999999999999999999' is not a decimal count"),
        ("S X:700 1\n", "no record of the profile is in this file"),
        ("S 0123abcd:700 1\n", "another build: line 1 has build ID 0123abcd"),
        ("1 main 0 1 main 4 0\n", "line 1: expected 'KIND NAME OFFSET KIND NAME OFFSET"),
        ("no_lbr\n1 main zz 1\n", "line 2: 'zz' is not a hexadecimal offset"),
        ("1 absent 0 1 absent 4 0 1\n", "line 1 names 'absent'"),
        ("77 aaaa12340700\n", "--show-mmap-events"),
        (mapping_event("other") + "77 aaaa12340700\n", "maps no file named 'program'"),
        (
            mapping_event(identity="<0123abcd>") + "77 aaaa12340700\n",
            "another build: line 1 has build ID 0123abcd",
        ),
        (mapping_event() + "77 0xaaaa12340700/zz/P\n", "line 2: '0xaaaa12340700/zz/P' is not a branch entry"),
        (mapping_event() + "77\n\taaaa12340700\n", "line 3: the samples have call chains"),
        ("77 PERF_RECORD_MMAP2 77/77: [oops\n", "line 1: expected 'PID/TID"),
        (b"PERFILE2\0\0\0", "perf script"),
        ("S 700 1\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_profile(tmp_path, exact, text, message):
    assert message in complaint(tmp_path, exact.old, text)


def test_profile_of_another_build_without_an_id(tmp_path, exact):
    other = build(tmp_path, "timer.c", "-O1")
    message = complaint(tmp_path, other, re.sub(r"\w{40}:", "", exact.profile.read_text()))
    assert re.search(r"another build: \d+% of it does not fit this file's code, first at line \d+", message)


def test_several_profiles_add_up_and_may_come_from_a_pipe(tmp_path, exact):
    lines = exact.profile.read_text().splitlines(keepends=True)
    (tmp_path / "first").write_text("".join(lines[::2]))
    profiles = ["--profile", tmp_path / "first", "--profile", "-"]
    elfvet("optimize", exact.old, *profiles, "-o", tmp_path / "new", input="".join(lines[1::2]), status=0)
    assert (tmp_path / "new").read_bytes() == exact.new.read_bytes()

    twice = rewrite(exact.old, exact.profile, "--profile", exact.profile, output=tmp_path / "new")
    assert twice.report["profile"]["weight"] == 2 * exact.report["profile"]["weight"]
