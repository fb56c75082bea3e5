"""`gpu list` and `gpu extract` on every container, sound and damaged."""

import random
import struct
import zlib
from pathlib import Path

import pytest

from support.gpu import HOST_ID, MAGIC, compress_bundle, compressed_header, device_id, make_bundle, unbundle
from support.tools import elfvet, elfvet_json, run

BOTH_UNITS = ["gfx906", "gfx90a", "gfx906", "gfx90a"]
FORMS = [(version, method) for version in (1, 2, 3) for method in ("zlib", "zstd")]
SMALL = make_bundle({HOST_ID: b"", device_id("gfx906"): b"six" * 99, device_id("gfx90a"): b"ten" * 99})


def entries_of(report):
    return [entry for file in report["files"] for entry in file["entries"]]


def listed(path, *options):
    return entries_of(elfvet_json("gpu", "list", path, *options, schema="gpu-list", status=0))


def extracted(path, folder, *options):
    report = elfvet_json("gpu", "extract", path, "-o", folder, *options, schema="gpu-extract", status=0)
    return [Path(entry["output"]).read_bytes() for entry in entries_of(report)]


def write(folder, data, name="input.hsaco"):
    (folder / name).write_bytes(data)
    return folder / name


@pytest.fixture(scope="module")
def objects(built, tmp_path_factory):
    """The code objects of both units."""
    folder = tmp_path_factory.mktemp("oracle")
    return [code for unit in "ab"
            for code in unbundle((built / f"{unit}.hipfb").read_bytes(), folder).values()]


@pytest.mark.parametrize("name",
                         ["plain.so", "ccob2.so", "ccob3.so", "mixed.so", "sectionless.so", "plain.a"])
def test_extraction_equals_the_bundler(built, objects, tmp_path, name):
    assert [entry["target"] for entry in listed(built / name)] == [None, "gfx906", "gfx90a"] * 2
    assert extracted(built / name, tmp_path / "all") == objects
    assert extracted(built / name, tmp_path / "a" / "b", "--arch-name", "gfx90a") == objects[1::2]


def test_windows_hosts(built, tmp_path):
    expected = []
    for unit in "ab":
        data = (built / f"{unit}.obj").read_bytes()
        expected += unbundle(data[data.index(MAGIC):], tmp_path).values()
    assert len(expected) == 4
    assert extracted(built / "windows.a", tmp_path / "objects") == expected
    assert extracted(built / "windows.dll", tmp_path / "linked") == expected


def test_relocatable_device_code(built, tmp_path):
    expected = [code for unit in "ab"
                for code in unbundle((built / f"{unit}.rdc.o").read_bytes(), tmp_path).values()]
    assert [entry["target"] for entry in listed(built / "rdc.a") if entry["target"]] == BOTH_UNITS
    assert extracted(built / "rdc.a", tmp_path / "out") == expected
    assert {path.suffix for path in (tmp_path / "out").iterdir()} == {".bc"}


def test_offload_binaries(built, tmp_path):
    entries = listed(built / "offload.o")
    assert [(entry["bundle"], entry["target"]) for entry in entries] == list(zip([0, 0, 1, 1], BOTH_UNITS))
    for unit, code in zip("ab", extracted(built / "offload.o", tmp_path / "out", "--arch", "gfx90a"),
                          strict=True):
        run("llvm-offload-binary-22", built / f"{unit}.offload.o",
            f"--image=file={tmp_path}/image,arch=gfx90a")
        assert code == (tmp_path / "image").read_bytes()


def test_offload_binary_version_2(tmp_path):
    strings = b"triple\0arch\0amdgcn-amd-amdhsagfx906gfx942"
    at = 32 + 2 * 40 + 4 * 24
    images = at + len(strings)
    data = b"\x10\xff\x10\xad" + struct.pack("<IQQQ", 2, images + 6, 32, 2)
    for index in range(2):
        data += struct.pack("<HHIQQQQ", 1, 4, 0, 112 + 48 * index, 2, images + 3 * index, 3)
    for index in range(2):
        data += struct.pack("<6Q", at, at + 12, 17, at + 7, at + 29 + 6 * index, 6)
    path = write(tmp_path, data + strings + b"onetwo")
    assert [entry["target"] for entry in listed(path)] == ["gfx906", "gfx942"]
    assert extracted(path, tmp_path / "out") == [b"one", b"two"]


def test_offsets_lead_to_the_code(built, objects):
    data = (built / "plain.so").read_bytes()
    entries = listed(built / "plain.so", "--arch", "GFX906,gfx90a")
    assert [data[entry["offset"]:][:entry["size"]] for entry in entries] == objects


def test_random_sequences_of_bundles(tmp_path):
    """Every form follows every other, at any alignment, with magics inside the code."""
    rng = random.Random(7)
    data, expected = b"", []
    for form in rng.choices([None, None, *FORMS], k=40):
        targets = rng.sample(["gfx906", "gfx90a:xnack+", "gfx10-3-generic", "gfx1100"], rng.randint(1, 4))
        codes = [rng.choice([MAGIC, b"CCOB"]) + rng.randbytes(rng.randrange(9000)) + bytes(9)
                 for _ in targets]
        plain = make_bundle({HOST_ID: b"", **dict(zip(map(device_id, targets), codes))},
                            rng.choice([1, 4096]))
        data += (compress_bundle(plain, *form) if form else plain) + bytes(rng.choice([0, 1, 4095]))
        expected += codes
    assert extracted(write(tmp_path, data), tmp_path / "out") == expected


def test_long_table_in_a_compressed_bundle(tmp_path):
    plain = make_bundle({device_id(f"gfx{number}"): b"x" for number in range(200)})
    assert len(listed(write(tmp_path, compress_bundle(plain, 3, "zstd")))) == 200


def test_spellings_of_ids(tmp_path):
    spellings = {
        "hip-amdgcn-amd-amdhsa-gfx906": "gfx906",
        "hip-amdgcn-amd-amdhsa-gfx9-4-generic": "gfx9-4-generic",
        "hip-amdgcn-amd-amdhsa--gfx908+xnack+sram-ecc": "gfx908:sramecc+:xnack+",
        "hipv4-amdgcn-amd-amdhsa-unknown-gfx90a:xnack-:sramecc+": "gfx90a:sramecc+:xnack-",
        "hip-spirv64-amd-amdhsa--amdgcnspirv": "amdgcnspirv",
        "openmp-nvptx64-nvidia-cuda--sm_80": "sm_80",
    }
    path = write(tmp_path, make_bundle(dict.fromkeys(spellings, b"x")))
    assert {entry["id"]: entry["target"] for entry in listed(path)} == spellings


@pytest.mark.parametrize("arch, targets", [
    ("gfx90a", ["gfx90a:xnack-", "gfx90a"]),
    ("gfx90a:xnack+", ["gfx90a"]),
    ("amdgcn-amd-amdhsa--gfx1100", ["gfx1100", "gfx11-generic"]),
    ("gfx11-generic", ["gfx11-generic"]),
])
def test_arch_selects_what_can_run(built, arch, targets):
    assert [entry["target"] for entry in listed(built / "coverage.so", "--arch", arch)] == targets


def test_bad_or_absent_arch(built, tmp_path):
    for arch in ["mi250", "gfx90a:xnack", ""]:
        assert "not a GPU target" in elfvet("gpu", "list", built / "plain.so", "--arch", arch,
                                            status=2).stderr
    result = elfvet("gpu", "extract", built / "plain.so", "--arch", "gfx942", "-o", tmp_path / "out",
                    status=1)
    assert "no code for the chosen target" in result.stderr
    assert not (tmp_path / "out").exists()


def test_text_gives_totals(built):
    assert "gfx90a: 9.0 kB in 2 code objects" in elfvet("gpu", "list", built / "mixed.so", "--summary").stdout


def test_directory_with_equal_names_and_other_files(tmp_path):
    for name in ("one", "two"):
        (tmp_path / "tree" / name).mkdir(parents=True)
        write(tmp_path / "tree" / name, make_bundle({device_id("gfx906"): name.encode()}))
    write(tmp_path / "tree", b"text", "README")
    assert extracted(tmp_path / "tree", tmp_path / "out") == [b"one", b"two"]
    assert elfvet_json("gpu", "list", tmp_path / "tree")["skipped"] == 1


def test_names_stay_harmless(tmp_path):
    path = write(tmp_path, make_bundle({"\x1b[2J$(x) ..-amdgcn-amd-amdhsa--gfx906": b"x"}), "-rf")
    assert "\x1b" not in elfvet("gpu", "list", path).stdout
    extracted(path, tmp_path / "out")
    [output] = (tmp_path / "out").iterdir()
    assert output.name == "_rf.0.__2J__x__..-amdgcn-amd-amdhsa--gfx906.bin"

    output.unlink()
    output.symlink_to(write(tmp_path, b"mine", "outside"))
    assert "not a regular file" in elfvet("gpu", "extract", path, "-o", tmp_path / "out", status=2).stderr
    assert (tmp_path / "outside").read_bytes() == b"mine"


def test_files_with_nothing_to_read(built, tmp_path):
    run("gcc", "-x", "c", "-c", "-", "-o", tmp_path / "host.o", input="int x;")
    run("ar", "rc", tmp_path / "host.a", tmp_path / "host.o")
    for name in ("plain.so", "sectionless.so"):
        write(tmp_path, (built / name).read_bytes().replace(b"FPIH\1\0\0\0", b"HIPK\1\0\0\0"), name)
    write(tmp_path, (built / "windows.dll").read_bytes()[:9000], "cut.dll")
    (tmp_path / "empty").mkdir()
    messages = {"host.o": "no HIP", "host.a": "none of its members", "cut.dll": "truncated",
                "plain.so": ".kpack", "sectionless.so": ".kpack"}
    for name, message in messages.items():
        report = elfvet_json("gpu", "list", tmp_path / name, built / "a.o", schema="gpu-list", status=2)
        assert message in report["files"][0]["error"]
        assert len(report["files"][1]["entries"]) == 3
    assert "no file holds GPU code" in elfvet("gpu", "list", tmp_path / "empty", status=2).stderr
    result = elfvet("gpu", "supports", built / "a.o", tmp_path / "empty", "--arch", "gfx906", status=2)
    assert "empty: no file holds GPU code" in result.stderr


def patched(data, offset, value):
    return data[:offset] + struct.pack("<Q", value) + data[offset + 8:]


def bomb(version, claimed_size):
    """A sound table, whose one entry is as large as claimed, before 2 MB of zeros."""
    table = make_bundle({device_id("gfx906"): b""})
    stream = zlib.compress(patched(table, 40, claimed_size - len(table)) + bytes(2 << 20))
    return compressed_header(version, "zlib", len(stream), claimed_size, bytes(8)) + stream


SECOND_SIZE = 32 + 24 + len(HOST_ID) + 8
DAMAGE = {
    "entry past the end": (lambda: patched(SMALL, SECOND_SIZE, 1 << 62), "false size"),
    "entry that wraps": (lambda: patched(SMALL, SECOND_SIZE, (1 << 64) - 1), "false size"),
    "overlap": (lambda: patched(SMALL, SECOND_SIZE, 500), "overlap"),
    "count": (lambda: patched(SMALL, 24, 1 << 60), "entries; the limit"),
    "id length": (lambda: patched(SMALL, 48, 1 << 40), "runs past the end"),
    "cut": (lambda: SMALL[:-1], "truncated"),
    "junk after": (lambda: SMALL + b"junk", "no bundle starts here"),
    "path in id": (lambda: make_bundle({"../../x-amdgcn-amd-amdhsa--gfx906": b"x"}), "path separator"),
    "hash": (lambda: patched(compress_bundle(SMALL, 3, "zstd"), 24, 1), "wrong hash"),
    "total size": (lambda: patched(compress_bundle(SMALL, 3, "zstd"), 8, 1 << 30), "false size"),
    "version": (lambda: b"CCOB\x09" + compress_bundle(SMALL, 3, "zstd")[5:], "unknown version 9"),
    "method": (lambda: b"CCOB\3\0\7" + compress_bundle(SMALL, 3, "zstd")[7:], "unknown compression method"),
    "not a bundle": (lambda: compress_bundle(bytes(9999), 2, "zlib"), "not an offload bundle"),
    "raw size too large": (lambda: compress_bundle(SMALL, 3, "zstd", len(SMALL) + 1), "expands to less"),
    "zstd expands further": (lambda: compress_bundle(SMALL + bytes(1 << 20), 3, "zstd", len(SMALL)), "bomb"),
    "zlib expands further": (lambda: bomb(2, 9999), "bomb"),
    "version 1 expands further": (lambda: bomb(1, 9999), "bomb"),
    "many small bombs": (lambda: bomb(2, 60 << 20) * 3, "claim to expand"),
    "huge claim": (lambda: bomb(3, 1 << 40), "bomb"),
    "high ratio": (lambda: bomb(2, 1 << 30), "bomb"),
}


@pytest.mark.parametrize("case", DAMAGE)
def test_damage_is_named(tmp_path, case):
    make, message = DAMAGE[case]
    path = write(tmp_path, make())
    result = elfvet("gpu", "extract", path, "-o", tmp_path / "out", status=2)
    assert f"{path}: bundle " in result.stderr
    assert message in result.stderr.replace(str(path), "")
    assert list(tmp_path.iterdir()) == [path]
