"""--baseline: known findings pass after a rebuild, and a new one never does."""

import json
import shutil

import pytest

from support.gaps import (
    RULE, audit, audit_json, function, library, messages_of, open_findings, open_functions, open_rules,
)
from support.packages import tar
from support.tools import elfvet, elfvet_json, run, symbol_addresses

KNOWN = [function("first", mark=1, hidden=True), function("second", mark=2, exits=2, hidden=True)]
PADDING = function("padding", signed=True, exits=5)


def save_baseline(folder, *operands):
    audit(*operands, "--format", "json", "-o", folder / "baseline.json", cwd=folder)
    return folder / "baseline.json"


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    library(folder / "libx.so.1.2", *KNOWN)
    save_baseline(folder, "libx.so.1.2")
    return folder


@pytest.mark.parametrize("old_flags, new_flags", [([], []), (["-s"], ["-s"]), ([], ["-s"]), (["-s"], [])])
def test_it_survives_a_relink_and_fails_on_one_new_gap(tmp_path, old_flags, new_flags):
    before = library(tmp_path / "old/libx.so", *KNOWN, flags=old_flags)
    baseline = save_baseline(tmp_path, before.parent)
    moved = library(tmp_path / "new/libx.so", PADDING, *reversed(KNOWN), flags=new_flags)
    findings = audit_json(moved.parent, "--baseline", baseline, status=0)["files"][0]["findings"]
    assert [finding["suppressed_by"] for finding in findings] == ["baseline"] * 3
    assert not {f["address"] for f in findings} & {f["address"] for f in open_findings(audit_json(before))}

    worse = [PADDING, KNOWN[1], function("third", mark=3, hidden=True), KNOWN[0]]
    third = symbol_addresses(library(tmp_path / "named.so", *worse))["third"]
    library(moved, *worse, flags=new_flags)
    (new,) = open_findings(audit_json(moved.parent, "--baseline", baseline, status=1))
    assert int(new["function_address"], 16) == third


@pytest.mark.parametrize("machine, check", [("aarch64", "pac-ret"), ("x86_64", "stack-clash")])
def test_stripped_compiled_code_may_move_with_its_data(tmp_path, machine, check):
    def compiled(name):
        return f"""
            static int {name}_data[3000] = {{1}};
            int {name}(int i) {{
                char big[200000];
                use("{name}", big, &{name}_data[i], {name});
                return ++{name}_data[7] * {len(name)};
            }}"""

    def build(*names):
        source = "void use(const char *, ...);" + "".join(map(compiled, names))
        flags = ["-O2", "-fno-toplevel-reorder", "-fPIC", "-fvisibility=hidden", "-shared", "-nostdlib", "-s"]
        run(f"{machine}-linux-gnu-gcc", flags, "-xc", "-", "-o", tmp_path / "libx.so", input=source)
        return ["audit", tmp_path / "libx.so", "--checks", check, "--require", check]

    baseline = tmp_path / "baseline.json"
    elfvet(*build("one", "three"), "--format", "json", "-o", baseline, status=1)
    elfvet(*build("three", "one"), "--baseline", baseline, status=0)
    report = elfvet_json(*build("three", "eleven", "one"), "--baseline", baseline, status=1)
    assert len(open_findings(report)) == 1


def test_a_twin_of_a_known_gap_is_new(old, tmp_path):
    path = library(tmp_path / "libx.so.1.2", *KNOWN, function("twin", mark=1, hidden=True), flags=["-s"])
    assert len(open_findings(audit_json(path, "--baseline", old / "baseline.json", status=1))) == 1


def test_a_named_function_may_change_but_not_gain_a_gap(old, tmp_path):
    path = library(
        tmp_path / "libx.so.1.2", function("first", mark=9, exits=2), function("second", mark=8, exits=2)
    )
    assert open_functions(audit_json(path, "--baseline", old / "baseline.json", status=1)) == ["first"]


def test_mending_one_gap_does_not_pay_for_another(old, tmp_path):
    path = library(tmp_path / "libx.so.1.2", function("other", mark=1), KNOWN[1])
    assert open_functions(audit_json(path, "--baseline", old / "baseline.json", status=1)) == ["other"]


def test_numbers_that_compilers_add_to_names_may_change(tmp_path):
    def build(number, mark):
        names = [f"f.part.{number}", f"_ZN4core3fmt17h{number}123456789abcdefE"]
        return library(tmp_path / "libx.so", *(function(name, mark=mark) for name in names))

    baseline = save_baseline(tmp_path, build(1, mark=1))
    audit(build(2, mark=2), "--baseline", baseline, status=0)


def test_it_survives_a_new_version_of_a_package(tmp_path):
    def package(version, *functions):
        root = tmp_path / f"x-{version}"
        library(root / f"lib/libx.so.{version}", *functions, flags=["-s"])
        library(root / "lib/liby.so")
        run("tar", "-C", tmp_path, "-czf", f"{root}.tar.gz", root.name)
        return f"{root}.tar.gz"

    baseline = save_baseline(tmp_path, package("1.2", *KNOWN))
    audit(package("1.10+b1", PADDING, *KNOWN), "--baseline", baseline, status=0)


def test_it_covers_no_other_file(old, tmp_path):
    other = library(tmp_path / "libother.so", *KNOWN)
    report = audit_json(tmp_path, "--baseline", old / "baseline.json", status=1)
    assert open_rules(report) == [RULE] * 3 + ["gate/vanished"]
    # Named alone, it is what the user wants compared.
    audit(other, "--baseline", old / "baseline.json", status=0)


def test_files_of_one_name_are_told_apart(tmp_path):
    library(tmp_path / "old/a/tool", *KNOWN)
    library(tmp_path / "old/b/tool")
    library(tmp_path / "new/a/tool")
    library(tmp_path / "new/b/tool", *KNOWN)
    audit(tmp_path / "new", "--baseline", save_baseline(tmp_path, "old"), status=1)


def test_losing_a_protection_altogether_fails(old, tmp_path):
    path = library(tmp_path / "libx.so.1.3", *KNOWN, protected=False)
    report = audit_json(path, "--baseline", old / "baseline.json", status=1)
    assert [finding["rule"] for finding in open_findings(report)] == [
        "pac-ret/absent",
        "gate/lost-protection",
    ]


def test_a_note_does_not_cover_an_error(tmp_path):
    path = library(tmp_path / "libx.so", *KNOWN, protected=False)
    baseline = save_baseline(tmp_path, path)
    audit(path, "--baseline", baseline, status=0)
    assert len(open_findings(audit_json(path, "--baseline", baseline, "--require", "pac-ret", status=1))) == 4


def test_text_hides_known_findings_unless_asked(old):
    options = ["libx.so.1.2", "--baseline", "baseline.json"]
    assert audit(*options, cwd=old, status=0).stdout.startswith("libx.so.1.2: no new findings, 3 suppressed;")
    assert audit(*options, "--all", cwd=old, status=0).stdout.count(": suppressed: ") == 3


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n").replace("  ", "\t"),
        lambda text: json.dumps(json.loads(text), sort_keys=True, separators=(",", ":")),
    ],
)
def test_it_loads_however_it_was_saved(old, tmp_path, respell):
    (tmp_path / "saved.json").write_bytes(respell((old / "baseline.json").read_text()).encode())
    audit(old / "libx.so.1.2", "--baseline", tmp_path / "saved.json", status=0)


@pytest.mark.parametrize(
    "wrong, right, cause",
    [
        ('"machine" "aarch64"', '"machine": "aarch64"', "not valid JSON"),
        ('<<<<<<< HEAD\n"status"', '"status"', "not valid JSON"),
        ('"schema": 2', '"schema": 1', "schema"),
    ],
)
def test_a_wrong_line_is_named(old, tmp_path, wrong, right, cause):
    text = (old / "baseline.json").read_text()
    line = text[: text.index(right)].count("\n") + 1
    (tmp_path / "saved.json").write_bytes(text.replace(right, wrong).replace("\n", "\r\n").encode())
    result = audit(old / "libx.so.1.2", "--baseline", tmp_path / "saved.json", status=2)
    assert f"saved.json: line {line}: " in result.stderr and cause in result.stderr and result.stdout == ""


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "empty"),
        (b'{"schema": 1, "files": [{"path": "x"', "truncated"),
        (b'{"schema": 1, "files": [{"path": "x", "entries": []}]}', '"status" must be'),
        (b'{"version": "2.1.0", "runs": []}', "not a report"),
        (b"x.so: no findings\n", "not a report"),
        (b'{"schema": 1, "files": []}\n{"schema": 1, "files": []}', "elfvet merge"),
        ('{"schema": 1, "files": []}'.encode("utf-16"), "UTF-16"),
    ],
)
def test_other_files_are_refused_with_the_cause(old, tmp_path, content, cause):
    (tmp_path / "saved").write_bytes(content)
    assert cause in audit(old / "libx.so.1.2", "--baseline", tmp_path / "saved", status=2).stderr


def test_the_report_never_replaces_its_baseline(old):
    before = (old / "baseline.json").read_bytes()
    audit("libx.so.1.2", "--baseline", "baseline.json", "-o", "baseline.json", cwd=old, status=2)
    assert (old / "baseline.json").read_bytes() == before


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("builds")
    return {
        "clean": library(folder / "clean.so").read_bytes(),
        "gap": library(folder / "gap.so", function("f")).read_bytes(),
        "unprotected": library(folder / "unprotected.so", function("f"), protected=False).read_bytes(),
    }


def compare_packages(folder, builds, old_members, new_members, *options, status):
    """Audits p_1.1.tar against the baseline of p_1.0.tar. Each member is one of the `builds`."""
    for name, members in {"p_1.0.tar": old_members, "p_1.1.tar": new_members}.items():
        (folder / name).write_bytes(tar({member: builds[build] for member, build in members.items()}))
    baseline = save_baseline(folder, "p_1.0.tar", *options)
    return audit_json("p_1.1.tar", "--baseline", baseline, *options, cwd=folder, status=status)


@pytest.mark.parametrize("fault", ["gap", "unprotected"])
@pytest.mark.parametrize("old_version, new_version", [("", ""), (".0.11.2", ".0.14.0")])
def test_a_fault_that_moves_to_a_sibling_is_new(tmp_path, builds, fault, old_version, new_version):
    def members(version, eight, sixteen):
        return {f"lib/libpcre2-16.so{version}": sixteen, f"lib/libpcre2-8.so{version}": eight}

    old_members = members(old_version, fault, "clean")
    unchanged = members(new_version, fault, "clean")
    compare_packages(tmp_path, builds, old_members, unchanged, "--strict", status=0)
    report = compare_packages(tmp_path, builds, old_members, members(new_version, "clean", fault), status=1)
    rule = RULE if fault == "gap" else "gate/lost-protection"
    assert list(messages_of(report, rule)) == [f"p_1.1.tar!lib/libpcre2-16.so{new_version}"]


def test_the_folder_counts_before_the_version(tmp_path, builds):
    old_members = {"a/libx.so.1": "clean", "b/libx.so.2": "gap"}
    compare_packages(tmp_path, builds, old_members, {"a/libx.so.2": "gap", "b/libx.so.3": "clean"}, status=1)


def test_a_new_sibling_inherits_nothing(tmp_path, builds):
    compare_packages(tmp_path, builds, {"x-1.so": "gap"}, {"x-1.so": "clean", "x-2.so": "gap"}, status=1)


@pytest.mark.parametrize("new_builds, rules", [
    (["unprotected", "clean", "gap"], []),
    (["unprotected", "gap", "gap"], [RULE]),
    (["unprotected", "unprotected", "gap"], ["pac-ret/absent", "gate/lost-protection"]),
    (["unprotected", "gap"], ["gate/vanished"]),
])
def test_renumbered_members_are_counted(tmp_path, builds, new_builds, rules):
    old_members = {"m-1.o": "gap", "m-2.o": "clean", "m-3.o": "unprotected"}
    new_members = {f"m-{10 + number}.o": build for number, build in enumerate(new_builds)}
    report = compare_packages(tmp_path, builds, old_members, new_members, "--strict", status=int(bool(rules)))
    assert open_rules(report) == rules


@pytest.fixture
def shipped(tmp_path):
    """A tree of two libraries, with its baseline beside it."""
    library(tmp_path / "dist/libx.so.1")
    library(tmp_path / "dist/liby.so")
    save_baseline(tmp_path, "dist")
    return tmp_path


@pytest.mark.parametrize("spoil, cause", [
    (lambda path: path.unlink(), "now gone"),
    (lambda path: path.write_bytes(b""), "empty"),
    (lambda path: library(path, flags=["-mabi=ilp32"]), "32-bit"),
    (lambda path: path.rename(path.with_name("libx.so.2")) and path.write_text("404"), "text"),
])
def test_a_file_that_is_no_longer_checked_has_vanished(shipped, spoil, cause):
    spoil(shipped / "dist/libx.so.1")
    options = ["dist", "--baseline", "baseline.json"]
    report = audit_json(*options, cwd=shipped, status=0)
    assert cause in messages_of(report, "gate/vanished")["dist/libx.so.1"]
    assert "libx.so.1: error: checked in the" in audit(*options, "--strict", cwd=shipped, status=1).stdout
    (shipped / "waivers").write_text("gate libx.so.1 - dropped")
    audit(*options, "--strict", "--waivers", "waivers", cwd=shipped, status=0)


def test_a_new_version_and_a_second_baseline_are_no_loss(shipped):
    (shipped / "dist/libx.so.1").rename(shipped / "dist/libx.so.2")
    shutil.copy(shipped / "baseline.json", shipped / "second.json")
    baselines = ["--baseline", "baseline.json", "--baseline", "second.json"]
    audit("dist", "--strict", baselines, cwd=shipped, status=0)


def test_only_merge_tells_what_has_vanished_from_shards(shipped):
    (shipped / "dist/libx.so.1").unlink()
    for shard in "12":
        options = ["--shard", shard + "/2", "--format", "json", "-o", shard]
        audit("dist", "--strict", "--baseline", "baseline.json", *options, cwd=shipped, status=0)
    assert "give --baseline to merge" in elfvet("merge", "1", "2", cwd=shipped, status=2).stderr
    report = elfvet_json("merge", "1", "2", "--baseline", "baseline.json", cwd=shipped, status=1)
    assert open_rules(report) == ["gate/vanished"]
    again = elfvet_json("merge", "-", "--baseline", "baseline.json", input=json.dumps(report), cwd=shipped)
    assert again == report


@pytest.mark.parametrize("operands", [["dsit"], ["dist", "mistyped.so"]])
def test_a_run_that_failed_is_no_baseline(shipped, operands):
    audit(*operands, "--format", "json", "-o", "failed.json", cwd=shipped, status=2)
    errors = audit("dist", "--baseline", "failed.json", cwd=shipped, status=2).stderr
    assert f"failed.json: a run that failed cannot be a baseline ({operands[-1]}: No such file" in errors


@pytest.mark.parametrize("pipe", ["-", "/dev/stdin"])
def test_it_may_come_from_a_pipe(old, pipe):
    audit(old / "libx.so.1.2", "--baseline", pipe, input=(old / "baseline.json").read_text(), status=0)
