"""Launch files as text and their `.npz` files as bytes, as far as the kernel's arguments and the buffers' verdicts."""

import functools
import io
import json
import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy as np
from mutations import edits, json_edits

from lanemask.driver import Compilation
from lanemask.ir.target import Options
from lanemask.runtime.launch_file import LaunchFile
from lanemask.runtime.programs import load_ir
from lanemask.runtime.request import Misfit, check, find_kernel
from lanemask.runtime.verdicts import judge
from lanemask.validate.launches import as_files, from_file

EVERYDAY = 1000

TESTS = Path(__file__).parents[2]
STORED = TESTS / "cli" / "launch-1"
FINDING = next((TESTS / "cli" / "findings-1").glob("*/seed-2.json"))
PAIR = {
    "kernel": "pair",
    "grid": [1],
    "block": [1],
    "data": "mutant.npz",
    "args": [{"buffer": "x"}, {"buffer": "y"}],
    "expect": {"y": {"array": "z"}},
}
KERNELS = """
define amdgpu_kernel void @pair(ptr %x, ptr %y) { ret void }
define amdgpu_kernel void @kernel(ptr %in, ptr %out, ptr %counters, i32 %a, i32 %b) { ret void }
"""
DESCRIPTIONS = (
    *("|b1", "|i1", ">u2", "<f2", ">f8", "<f16", "<c8", ">c16", "|S4", "<U1", ">U2", "|V4", "|V0", "|O", "<M8[s]"),
    *("<m8", "T", "(2,)<f2", "<i2,>i2", [("a", ">i2"), ("b", "<U1")], [("a", "<f2", (2,))], [("", "|V4")], []),
)
SHAPES = ((), (0,), (1,), (2,), (4,), (8,), (16,), (2, 2), (1,) * 64, (1,) * 65, (0, 1 << 62), (-1,), (1 << 40,))


def seeds():
    arrays = {name: np.arange(4, dtype=np.float32) + start for start, name in enumerate("xyz")}
    archives = [io.BytesIO(), io.BytesIO()]
    np.savez(archives[0], **arrays)
    np.savez_compressed(archives[1], **arrays)
    texts = [(STORED / "every.json").read_text("utf-8")] * 2 + [FINDING.read_text()]
    return texts + [archive.getvalue() for archive in archives]


def mutate(random, seed, donor):
    if isinstance(seed, str):
        return json_edits.mutate(random, seed, donor)
    if random.random() < 0.4:
        return edits.mutate(random, seed, donor)
    mutant, victims = io.BytesIO(), random.choice(("x", "y", "z", "yz"))  # packed anew, to get past the checksums
    with zipfile.ZipFile(io.BytesIO(seed)) as old, zipfile.ZipFile(mutant, "w") as new:
        array = _mutate_array(random, old.read("x.npy"))
        for name in old.namelist():
            new.writestr(name, array if name[0] in victims else old.read(name))
    return mutant.getvalue()


def _mutate_array(random, array):
    if random.random() < 0.2:
        return edits.mutate(random, array, array)
    facts = {
        "descr": random.choice(DESCRIPTIONS),
        "fortran_order": random.random() < 0.2,
        "shape": random.choice(SHAPES),
    }
    header = edits.mutate(random, repr(facts), repr(facts)) if random.random() < 0.4 else repr(facts)
    version = random.choice((1, 2, 3))
    size = len(header.encode()).to_bytes(4, "little")[: 2 if version == 1 else 4]
    return b"\x93NUMPY" + bytes([version, 0]) + size + header.encode() + random.randbytes(64)


@functools.cache
def _folder():
    folder = tempfile.TemporaryDirectory()
    for path in (STORED / "every.npz", FINDING.with_suffix(".npz")):
        Path(folder.name, path.name).write_bytes(path.read_bytes())
    return folder


@functools.cache
def _signatures():
    text = (STORED / "every.ll").read_text("utf-8") + KERNELS
    return load_ir(Compilation("k.ll", "gfx1030", "", Options()).read(text).source).signatures


def read(data):
    if isinstance(data, bytes):
        Path(_folder().name, PAIR["data"]).write_bytes(data)
        tolerance = {"expect": {"y": {"array": "z", "rtol": 0.1}}} if sum(data) % 2 else {}
        data = json.dumps(PAIR | tolerance)
    with warnings.catch_warnings(action="error"):
        launch = LaunchFile(data, f"{_folder().name}/k.json")
        try:
            check(launch.request, find_kernel(_signatures(), launch.request.kernel))
        except Misfit as misfit:
            raise launch.locate(misfit) from None
        launch.request.argument_bytes(dict.fromkeys(launch.request.buffers, 1 << 40))
        for name, array in launch.arrays.items():
            judge(name, array, launch.expectations[name]).text.encode()
        as_files(from_file(launch), launch.cpu, launch.features, "k.npz")


def is_located(error, data):
    return error.location is not None and error.location.line > 0
