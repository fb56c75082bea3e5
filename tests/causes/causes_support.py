"""Builds small libraries, and reads their causes."""

from support.tools import CROSS, elfvet_json, run

PAC_RET = "-mbranch-protection=standard"


def compile_sources(folder, sources, *flags, compiler=CROSS + "gcc"):
    """`sources` gives each file's text by its name. Returns the objects in that order."""
    folder.mkdir(exist_ok=True)
    for name, text in sources.items():
        (folder / name).write_text(text)
    run(compiler, "-O2", "-fPIC", "-c", list(flags), list(sources), cwd=folder)
    return [(folder / name).with_suffix(".o") for name in sources]


def link(path, objects, *flags, linker=CROSS + "ld"):
    run(linker, "-shared", "--eh-frame-hdr", list(flags), list(objects), "-o", path)
    return path


def callers(prefix, count=3):
    """C functions that need their return address signed, after a leaf that does not."""
    lines = ["int other(int);", f"int {prefix}_leaf(int x) {{ return x * 3; }}"]
    lines += [f"int {prefix}_{n}(int x) {{ return other(x) + {n + 1}; }}" for n in range(count)]
    return "\n".join(lines) + "\n"


def audited(path, *options):
    """The file's entry, whose counts and ranges must agree with its findings."""
    (file,) = elfvet_json("audit", path, *options, schema="audit")["files"]
    for cause in file["causes"]:
        findings = findings_of(file, cause)
        functions = {(f.get("function_section"), f["function_address"]) for f in findings if f["address"]}
        assert (cause["findings"], cause["functions"]) == (len(findings), len(functions))
        assert findings and all(finding["rule"].startswith(cause["check"] + "/") for finding in findings)
        assert all(covers(cause, int(address, 16), section) for section, address in functions)
        assert cause["guessed"] == ("probably" in cause["summary"])
    assert sum(cause["findings"] for cause in file["causes"]) == len(file["findings"])
    return file


def causes_of(path, check, *options):
    return audited(path, "--checks", check, *options)["causes"]


def findings_of(file, cause):
    return [finding for finding in file["findings"] if finding["cause"] == cause["id"]]


def covers(cause, address, section=None):
    return any(
        int(part["start"], 16) <= address < int(part["end"], 16) and part.get("section") == section
        for part in cause["ranges"]
    )
