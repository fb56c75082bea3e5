"""--cache gives the report of a run without it, whatever has happened to the inputs or to the cache."""

import gzip
import os
import random
import shutil
import subprocess

import pytest

from support.gaps import function, library
from support.packages import deb, tar
from support.tools import ELFVET, elfvet, run

SOURCE = "int get(int *p); int work(int n) { int a[n]; return get(a) + get(a + 1); }\n"


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """A library with findings, source lines and a stripped twin, and two that differ in one name."""
    folder = tmp_path_factory.mktemp("parts")
    (folder / "work.c").write_text(SOURCE)
    run("aarch64-linux-gnu-gcc", "-g", "-O1", "-shared", "-Wl,--build-id", "work.c", "-o", "lines.so",
        cwd=folder)
    run("aarch64-linux-gnu-objcopy", "--only-keep-debug", "lines.so", "work.debug", cwd=folder)
    run("aarch64-linux-gnu-objcopy", "-S", "--add-gnu-debuglink=work.debug", "lines.so", "stripped.so",
        cwd=folder)
    library(folder / "first.so", function("first"), ".type g, %function\ng: .inst 0xffffffff\n.size g, 4\n")
    library(folder / "other.so", function("other"), ".type g, %function\ng: .inst 0xffffffff\n.size g, 4\n")
    library(folder / "plain.o", function("f"), protected=False)
    return folder


@pytest.fixture
def tree(parts, tmp_path):
    folder = tmp_path / "tree"
    folder.mkdir()
    members = {name: (parts / name).read_bytes() for name in ["lines.so", "first.so", "plain.o"]}
    members |= {"readme": b"text\n", "odd\udcff.so": members["first.so"].replace(b"first", b"fi\xffst")}
    (folder / "all.deb").write_bytes(deb("data.tar.gz", gzip.compress(tar(members))))
    shutil.copy(parts / "first.so", folder)
    shutil.copy(parts / "stripped.so", folder)
    (folder / "notes.txt").write_text("text\n")
    return folder


class Cache:
    def __init__(self, path):
        self.path = path

    def entries(self):
        return sorted(path for path in self.path.rglob("*") if path.is_file())

    def audit(self, *arguments, program=ELFVET):
        """Holds the run against one without the cache, and gives how many entries it used."""
        pins = {entry: entry.open("rb") for entry in self.entries()}  # keep replaced files' numbers in use
        for entry in pins:
            os.utime(entry, (1, 1))
        plain, cached = (subprocess.run([program, "audit", *arguments, *extra], capture_output=True)
                         for extra in ([], ["--cache", self.path]))
        assert (cached.returncode, cached.stderr) == (plain.returncode, plain.stderr)
        assert cached.stdout == plain.stdout
        statuses = [os.fstat(pin.fileno()) for pin in pins.values()]
        for pin in pins.values():
            pin.close()
        return sum(status.st_nlink == 1 and status.st_mtime > 1 for status in statuses)


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "new" / "cache")


@pytest.mark.parametrize("options", [
    ["--format", "json"], ["--format", "json", "--require", "all"], ["--format", "sarif"],
    ["--format", "html"], ["--all"],
])
def test_a_rerun_uses_every_entry(tree, cache, options):
    assert cache.audit(tree, *options) == 0
    assert cache.audit(tree, *options, "-j3") == len(cache.entries()) == 3


def test_entries_follow_the_bytes_and_not_the_path(tree, parts, cache):
    cache.audit(tree)
    moved = tree.rename(tree.with_name("moved"))
    (moved / "all.deb").rename(moved / "renamed.deb")
    assert cache.audit(moved) == 3
    before = (moved / "first.so").stat()
    (moved / "first.so").write_bytes((parts / "other.so").read_bytes())
    os.utime(moved / "first.so", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cache.audit(moved) == 2


def test_a_name_that_changes_the_reading_is_a_miss(parts, tmp_path, cache):
    shutil.copy(parts / "first.so", tmp_path / "first.so")
    cache.audit(tmp_path / "first.so")
    assert cache.audit((tmp_path / "first.so").rename(tmp_path / "first.tar")) == 0


def test_only_options_of_the_audit_itself_make_a_miss(tree, cache, tmp_path):
    cache.audit(tree)
    for options in (["--checks", "bti"], ["--require", "pac-ret"], ["--guard-size", "4096"],
                    ["--page-size", "65536"], ["--auth-traps-on-failure"]):
        assert cache.audit(tree, *options) == 0
    (tmp_path / "waivers").write_text("pac-ret/unprotected-return * first  known\n")
    assert cache.audit(tree, "--strict", "--min-coverage", "99", "--waivers", tmp_path / "waivers") == 3


def test_debug_files_that_come_change_and_go(tree, parts, cache, tmp_path):
    arguments = [tree / "stripped.so", "--require", "pac-ret", "--debug-dir", tmp_path]
    cache.audit(*arguments)
    for place in (tree / "work.debug", tmp_path / "work.debug"):
        shutil.copy(parts / "work.debug", place)
        assert "work.c" in elfvet("audit", *arguments).stdout
        assert [cache.audit(*arguments), cache.audit(*arguments)] == [0, 1]
        shutil.copy(parts / "first.so", place)
        cache.audit(*arguments)
        place.unlink()
        cache.audit(*arguments)


def test_members_of_a_thin_archive_are_read_again(parts, tmp_path, cache):
    shutil.copy(parts / "plain.o", tmp_path)
    run("aarch64-linux-gnu-ar", "rcT", "thin.a", "plain.o", cwd=tmp_path)
    cache.audit(tmp_path / "thin.a")
    assert cache.entries() == []


def test_errors_are_given_again(tree, cache):
    (tree / "cut.deb").write_bytes((tree / "all.deb").read_bytes()[:-200])
    (tree / "texts.tar").write_bytes(tar({"readme": b"text\n"}))
    assert [cache.audit(tree / "cut.deb", tree / "texts.tar") for _ in range(2)] == [0, 0]


def test_listings_are_shown_again(tree, cache):
    for _ in range(2):
        cache.audit(tree / "first.so", "--show-code")
    assert cache.entries() == []


def test_another_build_has_its_own_entries(tree, cache, tmp_path):
    build_id = bytes.fromhex(run("readelf", "-n", ELFVET).stdout.split("Build ID:")[1].split()[0])
    other = tmp_path / "elfvet"
    other.write_bytes(ELFVET.read_bytes().replace(build_id, build_id[::-1]))
    other.chmod(0o755)
    cache.audit(tree)
    assert cache.audit(tree, program=other) == 0


def test_a_damaged_entry_is_a_miss_and_is_replaced(tree, cache):
    chance = random.Random(1)

    def flip(data, _):
        place = chance.randrange(len(data))
        return data[:place] + bytes([data[place] ^ 1 << chance.randrange(8)]) + data[place + 1:]

    cache.audit(tree)
    sound = [entry.read_bytes() for entry in cache.entries()]
    for damage in (flip, flip, lambda data, _: data[:-1], lambda data, _: b"", lambda _, another: another):
        for index, entry in enumerate(cache.entries()):
            entry.write_bytes(damage(sound[index], sound[index - 1]))
        assert cache.audit(tree) == 0
        assert [entry.read_bytes() for entry in cache.entries()] == sound


def test_shards_and_runs_share_a_cache_inside_the_tree(tree, tmp_path):
    expected = elfvet("audit", tree, "--format", "json").stdout
    command = [ELFVET, "audit", tree, "--cache", tree / ".cache", "--format", "json"]
    reports = [tmp_path / f"{index}.json" for index in (1, 2)]
    runs = [subprocess.Popen([*command, "--shard", f"{report.stem}/2", "-o", report]) for report in reports]
    assert subprocess.run(command, capture_output=True, text=True).stdout == expected
    assert [process.wait() for process in runs] == [1, 1]
    assert elfvet("merge", *reports, "--format", "json").stdout == expected


def test_the_entries_unused_longest_make_room(tree, cache):
    cache.audit(tree)
    foreign = cache.entries()[0].with_name("not an entry")
    foreign.write_text("stays\n")
    size = sum(-(-entry.stat().st_size // 4096) * 4096 for entry in cache.entries() if entry != foreign)
    assert cache.audit(tree / "first.so", "--checks", "bti") == 0
    assert cache.audit(tree) == 3
    elfvet("audit", tree / "stripped.so", "--checks", "bti", "--cache", cache.path,
           "--cache-size", str(size + 4096))
    assert len(cache.entries()) == 5 and foreign.exists()
    assert cache.audit(tree) == 3


def test_a_cache_that_cannot_be_used(tree):
    failed = elfvet("audit", tree, "--cache", tree / "notes.txt", status=2)
    assert "notes.txt" in failed.stderr and "Not a directory" in failed.stderr
    assert "needs --cache" in elfvet("audit", tree, "--cache-size", "1", status=2).stderr
