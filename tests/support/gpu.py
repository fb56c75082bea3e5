"""Makes and takes apart GPU code objects and offload bundles, without elfvet."""

import hashlib
import re
import shutil
import struct
import zlib

from support.tools import ROOT, run

FIXTURES = ROOT / "tests" / "gpu" / "fixtures"
HIP = ["clang-22", "-x", "hip", "-nogpulib", "-nogpuinc", "-O2", f"-I{FIXTURES}"]
MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
HOST_ID = "host-x86_64-unknown-linux-gnu-"
BITCODE = b"BC\xc0\xde"  # as much of it as elfvet reads


def device_id(target):
    return f"hipv4-amdgcn-amd-amdhsa--{target}"


def compile_device(output, source, target, *flags):
    """Compiles HIP source text to a bare code object, and gives Clang's figures for each kernel."""
    result = run(HIP, f"--offload-arch={target}", *flags, "--offload-device-only", "--no-gpu-bundle-output",
                 "-Rpass-analysis=kernel-resource-usage", "-fno-caret-diagnostics", "-w", "-c", "-",
                 "-o", output, input='#include "prelude.hip"\n' + source)
    return parse_remarks(result.stderr)


def compile_version(output, version):
    """A code object of this version for gfx900:xnack-, with the kernel kc. Clang 22 starts at version 4."""
    source = """__attribute__((reqd_work_group_size(64, 2, 1)))
        kernel void kc(global float *p) { p[__builtin_amdgcn_workitem_id_x()] *= 2; }"""
    old_clang = shutil.which("clang-14") or "clang-17"
    run(old_clang if version < 4 else "clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx900:xnack-", "-O2",
        f"-mcode-object-version={version}", "-nogpulib", "-x", "cl", "-c", "-", "-o", output, input=source)
    return output


def parse_remarks(text):
    kernels = {}
    for key, value in re.findall(r"remark: +([A-Za-z ]+?)(?: \[.*?\])?: (\S+) \[", text):
        if key == "Function Name":
            figures = kernels[value] = {}
        else:
            figures[key] = int(value) if value.isdigit() else value
    return kernels


def make_bundle(entries, alignment=1):
    """A plain bundle of {id: bytes}."""
    table = MAGIC + struct.pack("<Q", len(entries))
    start = len(table) + sum(24 + len(name.encode()) for name in entries)
    body = b""
    for name, code in entries.items():
        body += bytes(-(start + len(body)) % alignment)
        table += struct.pack("<QQQ", start + len(body), len(code), len(name.encode())) + name.encode()
        body += code
    return table + body


def write_bundles(path, *bundles):
    """Each bundle is {target: bytes}."""
    entries = [{device_id(target): code for target, code in bundle.items()} for bundle in bundles]
    path.write_bytes(b"".join(make_bundle({HOST_ID: b"", **each}) for each in entries))
    return path


def compressed_header(version, method, stream_size, raw_size, digest):
    sizes = {
        1: lambda: struct.pack("<I", raw_size),
        2: lambda: struct.pack("<II", 24 + stream_size, raw_size),
        3: lambda: struct.pack("<QQ", 32 + stream_size, raw_size),
    }[version]()
    return b"CCOB" + struct.pack("<HH", version, method == "zstd") + sizes + digest[:8]


def compress_bundle(plain, version, method, claimed_size=None):
    """Clang 22 writes neither version 1 nor zlib."""
    stream = run("zstd", "-qc", input=plain, text=False).stdout if method == "zstd" else zlib.compress(plain)
    digest = hashlib.md5(plain).digest()
    return compressed_header(version, method, len(stream), claimed_size or len(plain), digest) + stream


def unbundle(bundle, folder):
    """{id: bytes} of the device entries in the bytes of one bundle, according to clang-offload-bundler."""
    path = folder / "oracle.bundle"
    path.write_bytes(bundle)
    bundler = ["clang-offload-bundler-22", "--type=o", f"--input={path}"]
    names = sorted(name for name in run(bundler, "--list").stdout.split() if not name.startswith("host-"))
    outputs = [folder / f"oracle.{index}" for index in range(len(names))]
    run(bundler, "--unbundle", "--targets=" + ",".join(names), [f"--output={output}" for output in outputs])
    return {name: output.read_bytes() for name, output in zip(names, outputs)}
