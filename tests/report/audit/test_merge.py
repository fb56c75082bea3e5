"""`elfvet merge` and --shard."""

import json
import os

import pytest

from support.gaps import audit, function, library, open_functions
from support.tools import ELFVET, elfvet, elfvet_json, run, schema_validator

OPTIONS = ["tree", "empty", "object.o", "--waivers", "waivers", "--min-coverage", "100"]
SHARDS = ["3.json", "1.json", "2.json"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A run with every kind of entry, and its three shards."""
    folder = tmp_path_factory.mktemp("merge")
    for number in range(4):
        library(folder / f"tree/lib{number}.so", function(f"_Z2f{number}v"), flags=["-g"] * (number % 2))
    library(folder / os.fsdecode(b"tree/plain \xff.so"), function("f"), protected=False)
    library(
        folder / "object.o",
        function("f"),
        ".text\n.type g, %function\ng: .inst 0xffffffff\nret\n.size g, 8\n",
    )
    (folder / "tree/readme").write_text("text\n")
    (folder / "tree/cut.so").write_bytes((folder / "tree/lib0.so").read_bytes()[:200])
    run("tar", "-cf", "tree/all.tar", "tree/lib2.so", "tree/lib1.so", "tree/readme", cwd=folder)
    (folder / "empty").mkdir()
    (folder / "waivers").write_text("pac-ret * f0 used in one shard\npac-ret * gone unused\n")
    run(
        "parallel",
        "--will-cite",
        "--quote",
        ELFVET,
        "audit",
        "--checks",
        "pac-ret",
        OPTIONS,
        "--shard",
        "{}/3",
        "--format",
        "json",
        "-o",
        "{}.json",
        ":::",
        1,
        2,
        3,
        cwd=folder,
        check=False,
        env={**os.environ, "PARALLEL_HOME": str(folder)},
    )
    return folder


@pytest.mark.parametrize("form", [["--format", "json"], ["--format", "html"], ["--all"], []])
def test_shards_merge_to_the_unsharded_report(folder, form):
    whole = audit(*OPTIONS, *form, cwd=folder, status=2)
    merged = elfvet("merge", *SHARDS, *form, cwd=folder, status=2)
    assert (merged.stdout, merged.stderr) == (whole.stdout, whole.stderr)
    assert whole.stderr.count("unused waiver") == 1


def test_each_file_is_in_one_shard(folder):
    paths = [[file["path"] for file in json.loads((folder / name).read_text())["files"]] for name in SHARDS]
    assert all(paths) and len(set(sum(paths, []))) == len(sum(paths, [])) == 11


@pytest.mark.parametrize("form", ["text", "json", "sarif", "html"])
def test_a_saved_report_gives_every_format(folder, tmp_path, form):
    options = ["tree/lib1.so", "tree/cut.so", "object.o", "--show-code", "--waivers", "waivers"]
    audit(*options, "--format", "json", "-o", tmp_path / "saved.json", cwd=folder, status=2)
    merged = elfvet("merge", tmp_path / "saved.json", "--format", form, cwd=folder, status=2)
    assert merged.stdout == audit(*options, "--format", form, cwd=folder, status=2).stdout


@pytest.mark.parametrize(
    "names, cause",
    [
        (["1.json", "3.json"], "lacks 1 of its shards, starting with 2/3"),
        (SHARDS + ["2.json"], "2.json: shard 2/3 is given twice"),
        (SHARDS + ["waivers"], "waivers: line 1: not a report"),
    ],
)
def test_a_wrong_set_of_shards_is_an_error(folder, names, cause):
    assert cause in elfvet("merge", *names, cwd=folder, status=2).stderr


def test_shards_of_another_split_are_refused(folder, tmp_path):
    audit(
        "tree/lib0.so",
        "--shard",
        "2/2",
        "--format",
        "json",
        "-o",
        tmp_path / "other.json",
        cwd=folder,
        status=0,
    )
    assert (
        "one of 2 shards" in elfvet("merge", "1.json", tmp_path / "other.json", cwd=folder, status=2).stderr
    )


def test_shards_that_saw_other_files_are_refused(folder, tmp_path):
    other = tmp_path / "other.json"
    audit("tree", "--shard", "2/3", "--format", "json", "-o", other, cwd=folder, status=(0, 1, 2))
    schema_validator("audit").validate(json.loads(other.read_text()))
    assert "saw other files" in elfvet("merge", "1.json", other, "3.json", cwd=folder, status=2).stderr


def test_reports_are_joined_and_judged(folder, tmp_path):
    reports = [tmp_path / "a.json", tmp_path / "b.json"]
    for number, report in enumerate(reports):
        audit(f"tree/lib{number}.so", "--format", "json", "-o", report, cwd=folder, status=1)
    assert open_functions(elfvet_json("merge", *reports, schema="audit", status=1)) == ["_Z2f0v", "_Z2f1v"]
    assert open_functions(elfvet_json("merge", *reports, "--baseline", reports[1], status=1)) == ["_Z2f0v"]
    elfvet("merge", *reports, "--baseline", reports[1], "--waivers", folder / "waivers", status=0)


def make_shard(folder, number, *options):
    output = ["--format", "json", "-o", f"{number}.json"]
    elfvet("audit", "dist", "--shard", f"{number}/2", *options, *output, cwd=folder)


@pytest.fixture
def pair(tmp_path):
    """Two clean libraries, and the second of two shards."""
    for name in "ab":
        library(tmp_path / f"dist/{name}.so", function("f", signed=True), flags=["-Wl,--build-id=none"])
    make_shard(tmp_path, 2, "--checks", "pac-ret")
    return tmp_path


def test_a_shard_from_the_build_before_is_refused(pair):
    before = (pair / "dist/b.so").read_bytes()
    autiasp, nop = bytes.fromhex("bf2303d5"), bytes.fromhex("1f2003d5")
    (pair / "dist/b.so").write_bytes(before.replace(autiasp, nop, 1))
    make_shard(pair, 1, "--checks", "pac-ret")
    assert "another build" in elfvet("merge", "1.json", "2.json", cwd=pair, status=2).stderr


@pytest.mark.parametrize("options, difference", [
    ([], "--checks pac-ret"),
    (["--checks", "unwind"], "--checks pac-ret"),
    (["--checks", "pac-ret", "--require", "pac-ret"], "--require pac-ret"),
    (["--checks", "pac-ret", "--strict"], "--strict"),
])
def test_a_shard_with_other_options_is_refused(pair, options, difference):
    make_shard(pair, 1, *options)
    assert f"made with '{difference}'" in elfvet("merge", "1.json", "2.json", cwd=pair, status=2).stderr


def test_shards_may_differ_in_threads_and_in_the_times_of_files(pair):
    os.utime(pair / "dist/b.so", (0, 0))
    make_shard(pair, 1, "-j1", "--checks=pac-ret")
    elfvet("merge", "1.json", "-", input=(pair / "2.json").read_text(), cwd=pair, status=0)


def test_the_name_of_a_saved_check_stays_text(folder, tmp_path):
    name = 'new"\\\x1b\u202e'
    report = elfvet_json("audit", folder / "tree/lib0.so")
    report["files"][0]["checks"][name] = "clean"
    (tmp_path / "saved.json").write_text(json.dumps(report))
    merged = elfvet("merge", tmp_path / "saved.json", "--format", "json").stdout
    assert merged.isascii() and "\x1b" not in merged
    assert json.loads(merged)["files"][0]["checks"][name] == "clean"
