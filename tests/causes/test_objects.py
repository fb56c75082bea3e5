"""A library of 20 objects, some built without a protection. The linker's map says where each one lies."""

import random
import re

import pytest
from causes_support import PAC_RET, audited, callers, causes_of, compile_sources, covers, link

from support.tools import CROSS, elfvet, elfvet_json, run

NAMES = [f"part{number:02}" for number in range(20)]
STRIP_DEBUG, STRIP_ALL = "-S", "-s"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Links the library with these objects unprotected. Gives its path, and each object's code."""
    folder = tmp_path_factory.mktemp("objects")
    sources = {f"{name}.c": callers(name) for name in NAMES}
    good = compile_sources(folder / "good", sources, "-g", PAC_RET)
    bad = compile_sources(folder / "bad", sources, "-g")

    def build_library(unprotected, *flags, **options):
        objects = [bad[i] if i in unprotected else good[i] for i in range(len(NAMES))]
        path = link(folder / "lib.so", objects, f"-Map={folder}/map", *flags, **options)
        rows = re.findall(r"^ \.text +0x(\w+) +0x(\w+) \S+part", (folder / "map").read_text(), re.MULTILINE)
        return path, [range(int(start, 16), int(start, 16) + int(size, 16)) for start, size in rows]

    build_library.objects = good, bad
    return build_library


def objects_under(cause, places):
    return [number for number, place in enumerate(places) if any(covers(cause, at) for at in place[::4])]


@pytest.mark.parametrize("flags, clue", [([], "debug data"), ([STRIP_DEBUG], "symbol table")])
def test_two_objects_are_named(build, flags, clue):
    path, places = build({4, 13}, *flags)
    causes = causes_of(path, "pac-ret")
    assert [cause["summary"] for cause in causes] == ["part04.c lacks pac-ret", "part13.c lacks pac-ret"]
    assert [objects_under(cause, places) for cause in causes] == [[4], [13]]
    version = run(CROSS + "gcc", "-dumpfullversion").stdout.strip()
    for cause in causes:
        assert (cause["language"], cause["toolchain"], cause["functions"]) == ("c", f"GCC {version}", 3)
        assert cause["remedy"] == f"With GCC or Clang, compile with {PAC_RET}." and clue in cause["evidence"]


@pytest.mark.parametrize("linker", ["ld.lld-22", CROSS + "ld.gold"])
def test_other_linkers_name_them_too(build, linker):
    causes = causes_of(build({4, 13}, STRIP_DEBUG, linker=linker)[0], "pac-ret")
    assert [(cause["source"], cause["guessed"]) for cause in causes] == [
        ("part04.c", False),
        ("part13.c", False),
    ]


@pytest.mark.parametrize("seed", range(8))
def test_stripped_objects_are_found_by_range(build, seed):
    """Neighbours cannot be told apart without names, so they are one cause."""
    unprotected = set(random.Random(seed).sample(range(len(NAMES)), 2 + seed // 2))
    runs = []
    for number in sorted(unprotected):
        runs += [] if number - 1 in unprotected else [[]]
        runs[-1].append(number)
    path, places = build(unprotected, STRIP_ALL)
    causes = causes_of(path, "pac-ret")
    assert sorted(objects_under(cause, places) for cause in causes) == runs
    assert {(cause["source"], cause["language"]) for cause in causes} == {(None, None)}


def test_the_places_without_landing_pads_are_apart_from_the_missing_mark(build):
    path, places = build({4, 13}, STRIP_ALL)
    causes = causes_of(path, "bti", "--require", "bti")
    assert [objects_under(cause, places) for cause in causes] == [[4], [13], [], []]
    assert [cause["summary"] for cause in causes[2:]] == [
        "the linker's code lacks BTI",
        "file is not marked for BTI",
    ]


def test_a_separate_debug_file_names_them(build, tmp_path):
    path, _ = build({4, 13})
    run(CROSS + "objcopy", "--only-keep-debug", path, "lib.debug", cwd=tmp_path)
    run(CROSS + "objcopy", "--strip-all", "--add-gnu-debuglink=lib.debug", path, "lib.so", cwd=tmp_path)
    causes = causes_of(tmp_path / "lib.so", "pac-ret")
    assert [cause["source"] for cause in causes] == ["part04.c", "part13.c"]


def test_the_members_of_an_archive_are_named(build, tmp_path):
    good, bad = build.objects
    run("ar", "rc", tmp_path / "lib.a", good[:4], bad[4], good[5:13], bad[13], good[14:])
    files = elfvet_json("audit", tmp_path / "lib.a", "--checks", "pac-ret", "--require", "pac-ret")["files"]
    assert [(cause["summary"], cause["findings"]) for file in files for cause in file["causes"]] == [
        ("part04.c lacks pac-ret", 4),
        ("part13.c lacks pac-ret", 4),
    ]


def test_many_nameless_runs_are_one_cause_that_keeps_their_ranges(build):
    path, places = build(set(range(0, 20, 2)), STRIP_ALL)
    (cause,) = causes_of(path, "pac-ret")
    assert objects_under(cause, places) == list(range(0, 20, 2))
    assert cause["summary"] == "code in 10 places lacks pac-ret" and "several owners" in cause["evidence"]


def test_many_named_sources_stay_apart_and_text_names_the_rest(build):
    path, _ = build(set(range(0, 16, 2)))
    assert len(causes_of(path, "pac-ret")) == 8
    text = elfvet("audit", "--checks", "pac-ret", path).stdout
    assert text.count(" cause: ") == 5
    assert "3 more causes: 9 errors in 9 functions; --all lists them [pac-ret]\n" in text
    assert "\n  in part10.c, part12.c, part14.c\n" in text
    assert elfvet("audit", "--checks", "pac-ret", "--all", path).stdout.count(" cause: ") == 8


@pytest.mark.parametrize("flags", [[], [STRIP_ALL]])
def test_a_protection_that_is_almost_absent_is_one_cause(build, flags):
    path, places = build(set(range(20)) - {7}, *flags)
    (cause,) = causes_of(path, "pac-ret")
    assert cause["summary"].startswith("nearly all of the code") and 7 not in objects_under(cause, places)


def test_an_absent_protection_is_one_cause_with_its_gaps(build):
    (cause,) = causes_of(build(set(range(20)), STRIP_ALL)[0], "pac-ret", "--require", "pac-ret")
    assert (cause["summary"], cause["findings"]) == ("the file lacks pac-ret", 61)


def test_a_missing_eh_frame_is_one_cause(build, tmp_path):
    path, _ = build(set())
    run(CROSS + "objcopy", "-S", "-R", ".eh_frame", "-R", ".eh_frame_hdr", path, tmp_path / "lib.so")
    cause = causes_of(tmp_path / "lib.so", "unwind")[0]
    assert "no .eh_frame" in cause["summary"] and cause["functions"] == 60


def test_merge_keeps_the_causes(build, tmp_path):
    path, _ = build({1, 4, 13}, STRIP_DEBUG)
    options = [path, build.objects[1][0], "--require", "all", "--min-coverage", "100"]
    elfvet("audit", *options, "--format", "json", "-o", tmp_path / "report.json")
    for form in ("json", "text", "code-scanning"):
        merged = elfvet("merge", tmp_path / "report.json", "--format", form).stdout
        assert merged == elfvet("audit", *options, "--format", form).stdout and "part13.c" in merged


def test_the_worst_cause_comes_first(build):
    file = audited(build({2, 3, 9}, STRIP_ALL)[0])
    assert [(cause["check"], cause["findings"]) for cause in file["causes"][:2]] == [
        ("pac-ret", 6),
        ("pac-ret", 3),
    ]
