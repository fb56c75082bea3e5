"""`elfvet process`: the libraries that it finds, and its verdicts."""

import os
import random
import re
import shutil
import struct
from pathlib import Path

import pytest

from support.linked import library, link
from support.tools import elfvet, elfvet_json, run

INTERPRETER = "/lib/ld-linux-aarch64.so.1"
GOOD = "opt/store/libgood.so.1.2"


@pytest.fixture(scope="module")
def made_root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("root")
    run(Path(__file__).parent / "make-root.sh", folder)
    return folder


@pytest.fixture
def root(made_root, tmp_path):
    return Path(shutil.copytree(made_root, tmp_path / "root", symlinks=True))


def program(root, *options, interpreter=INTERPRETER):
    link(root / "usr/bin/new", "-pie", f"-Wl,-dynamic-linker,{interpreter}", *options)
    return "/usr/bin/new"


def process(root, path, *options, status=(0, 1)):
    return elfvet_json("process", "--root", root, path, *options, schema="process",
                       status=status)["programs"][0]


def paths(report):
    return [module["path"] for module in report["modules"]]


def test_every_row_of_the_root(made_root):
    rows = [line.split("\t") for line in (made_root / "EXPECTED.tsv").read_text().splitlines()]
    assert len(rows) == 7
    for path, *expected in rows:
        report = process(made_root, path, status=int(expected[-1] != "-"))
        bti, gcs = report["protections"]["bti"], report["protections"]["gcs"]
        found = [paths(report), [bti["state"]], bti["because"], [gcs["state"]], gcs["because"],
                 report["missing"]]
        assert [",".join(words) or "-" for words in found] == expected, path


@pytest.mark.parametrize("name", ["bash", "jq", "git", "readelf", "llvm-objdump-22"])
def test_the_real_loader_lists_the_same_libraries(name):
    path = os.path.realpath(shutil.which(name))
    listing = run("env", "-i", "LD_TRACE_LOADED_OBJECTS=1", path).stdout
    loaded = {os.path.realpath(found) for found in re.findall(r"(/\S+) \(0x", listing)}
    assert set(paths(elfvet_json("process", path, status=0)["programs"][0])) == loaded | {path}


def test_text_has_the_tree_and_the_chain(made_root):
    text = elfvet("process", "--root", made_root, "/usr/bin/rpath", status=0).stdout
    assert re.search(r"^bti +gcs +nx .* module\nyes +yes .* /usr/bin/rpath\n", text)
    assert re.search(r"^no +no .*     /opt/private/libleaf.so$", text, re.MULTILINE)
    assert "gcs: off, because of 1 module\n  rpath -> libmid.so -> /opt/private/libleaf.so\n" in text
    assert "has no ld.so.cache" in elfvet("process", "--root", made_root, "/usr/bin/cycle").stdout


@pytest.mark.parametrize("path, required, status", [
    ("good", "bti,gcs,nx,pie", 0), ("cycle", "gcs", 0), ("cycle", "bti", 1), ("app", "gcs", 1), ("static",
                                                                                                 "pie", 1),
    ("good", "shstk", 1), ("good", "shstk,gcs", 0),
])
def test_requirements(made_root, path, required, status):
    report = process(made_root, f"/usr/bin/{path}", "--require", required, status=status)
    assert bool(report["unmet"]) == bool(status)


def test_a_required_check_of_code_audits_each_module(root):
    source = "int g(void); int f(void) { return g() + 1; } int g(void) { return 1; }"
    library(root / "usr/lib/sub/libsub.so", "-fsemantic-interposition", source=source)
    assert "pac-ret" not in process(root, "/usr/bin/good")["protections"]
    report = process(root, "/usr/bin/good", "--require", "pac-ret", status=1)
    assert "/usr/lib/sub/libsub.so" in report["protections"]["pac-ret"]["because"]


def test_libraries_are_ranked_by_the_programs_that_they_spoil(root):
    library(root / "usr/lib/sub/libsub.so")
    report = elfvet_json("process", "--root", root, "/usr/bin", "--require", "gcs", schema="process",
                         status=1)
    assert len(report["programs"]) == 7
    assert report["spoilers"][0] == {
        "path": "/usr/lib/sub/libsub.so", "programs": 2, "alone": 1, "protections": {"gcs": 2}}
    assert re.search(r"\n +2 +1  /usr/lib/sub/libsub.so \(bti, gcs\)\n", elfvet("process", "--root", root,
                                                                                "/usr/bin").stdout)


def test_the_interpreters_mark_counts_only_for_bti(root):
    library(root / "usr/lib/ld-linux-aarch64.so.1")
    protections = process(root, "/usr/bin/good")["protections"]
    assert (protections["bti"]["state"], protections["gcs"]["state"]) == ("partial", "on")


def test_shstk_and_ibt(tmp_path):
    common = {"target": "x86_64-linux-gnu"}
    library(tmp_path / "lib64/ld-linux-x86-64.so.2", **common)
    needed = library(tmp_path / "lib64/liba.so", "-fcf-protection=return", **common)
    link(tmp_path / "app", "-pie", "-fcf-protection=full", needed, **common)
    protections = process(tmp_path, "/app", status=0)["protections"]
    assert "bti" not in protections and protections["shstk"]["state"] == "on"
    assert (protections["ibt"]["state"], protections["ibt"]["because"]) == ("off", ["/lib64/liba.so"])


def test_one_library_makes_the_stack_executable(root):
    library(root / "usr/lib/sub/libsub.so", "-z", "execstack")
    nx = process(root, "/usr/bin/good")["protections"]["nx"]
    assert (nx["state"], nx["because"]) == ("off", ["/usr/lib/sub/libsub.so"])


def test_musl_has_its_own_rules(root):
    """RUNPATH is inherited, the loader is the C library, and a library cannot ask for an executable stack."""
    library(root / "usr/lib/ld-musl-aarch64.so.1")
    (root / "etc/ld-musl-aarch64.path").write_text("/none:/musl\n")
    needs = [library(root / "libc.so"), library(root / "musl/libx.so", "-z", "execstack"),
             root / "opt/private/libmid.so"]
    report = process(root, program(root, needs, "-Wl,-rpath,/opt/private",
                                   interpreter="/lib/ld-musl-aarch64.so.1"))
    assert paths(report)[1:] == [
        "/musl/libx.so", "/opt/private/libmid.so", "/opt/private/libleaf.so", "/usr/lib/ld-musl-aarch64.so.1"]
    assert (report["missing"], report["protections"]["nx"]["state"]) == ([], "on")


@pytest.mark.parametrize("form", ["new", "compat"])
def test_a_cache_replaces_the_configuration(tmp_path, form):
    """The host's ldconfig indexes only the host's machine."""
    host = {"target": run("cc", "-dumpmachine").stdout.strip()}
    library(tmp_path / "lib/ld.so", **host)
    link(tmp_path / "app", "-pie", "-Wl,-dynamic-linker,/lib/ld.so", library(tmp_path / "old/liba.so",
                                                                             **host), **host)
    library(tmp_path / "new/liba.so", **host)
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/ld.so.conf").write_text("/old\n")
    run("/sbin/ldconfig", "-r", tmp_path, "-c", form)
    (tmp_path / "etc/ld.so.conf").write_text("include ld.so.conf\n/new\n")
    assert paths(process(tmp_path, "/app"))[1] == "/old/liba.so"
    os.truncate(tmp_path / "etc/ld.so.cache", 40)
    assert paths(process(tmp_path, "/app"))[1] == "/new/liba.so"


def test_the_library_path_comes_between_rpath_and_runpath(root):
    library(root / "mine/libmid.so")
    assert paths(process(root, "/usr/bin/runpath", "--library-path", "/mine"))[1] == "/mine/libmid.so"
    assert paths(process(root, "/usr/bin/rpath", "--library-path", "/mine"))[1] == "/opt/private/libmid.so"


def test_preloaded_libraries_count(root):
    (root / "etc/ld.so.preload").write_text("/gone.so /opt/private/libleaf.so\n")
    assert process(root, "/usr/bin/good",
                   status=0)["protections"]["gcs"]["because"] == ["/opt/private/libleaf.so"]


def test_nodeflib_turns_off_the_built_in_folders(root):
    assert process(root, program(root, root / "usr/lib/libleaf.so", "-z",
                                 "nodefaultlib"))["missing"] == ["libleaf.so"]


@pytest.mark.parametrize("target", ["{outside}", "../../../libgood.so.1", "libgood.so.1",
                                    "/etc/ld.so.conf", "/etc"])
def test_a_link_never_leaves_the_root_and_nothing_holds_without_a_library(root, target):
    outside = library(root.parent / "libgood.so.1")
    (root / "usr/lib/libgood.so.1").unlink()
    (root / "usr/lib/libgood.so.1").symlink_to(target.format(outside=outside))
    report = process(root, "/usr/bin/good", status=1)
    assert report["missing"] == report["protections"]["gcs"]["because"] == ["libgood.so.1"]
    assert "on" not in {protection["state"] for protection in report["protections"].values()}


def test_bad_programs_are_named_and_the_run_goes_on(made_root):
    result = elfvet("process", "--root", made_root, "/gone", "/etc/ld.so.conf", "/etc", "/usr/bin/good",
                    status=2)
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == ["/gone", "/etc/ld.so.conf",
                                                                            "/etc"]
    assert "gcs: on" in result.stdout
    assert "No such file" in process(made_root, "/gone", status=2)["error"]
    assert "not a directory" in elfvet("process", "--root", made_root / "etc/ld.so.conf", "/a",
                                       status=2).stderr


def test_a_damaged_cache_or_library_never_crashes_the_search(root):
    generator = random.Random(1)
    cache = b"glibc-ld.so.cache1.1" + struct.pack("<I24xIII12x", 1, 0, 72, 72) + b"libgood.so.1\0"
    originals = {root / "etc/ld.so.cache": cache, root / GOOD: (root / GOOD).read_bytes()}
    for _ in range(60):
        for path, original in originals.items():
            data = bytearray(original)
            for _ in range(len(data) // 200 + 1):
                data[generator.randrange(len(data))] = generator.choice([0, 1, 0x7F, 0xFF])
            path.write_bytes(data)
        assert paths(process(root, "/usr/bin/good"))[0] == "/usr/bin/good"


def test_an_endless_search_is_refused(root):
    (root / "options").write_text("-rpath " + ":".join(["/x"] * 200000))
    path = program(root, root / "usr/lib/libleaf.so", f"-Wl,@{root}/options")
    assert "too many places" in elfvet("process", "--root", root, path, status=2).stderr
