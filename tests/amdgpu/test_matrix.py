"""Every matrix intrinsic against NumPy: in the interpreter, in our code and in llc's."""

import functools
import re

import amdgpu_kernels
import harness
import numpy as np
import pytest
from engines import ENGINES, load
from matrix_layouts import Tile

import lanemask
from lanemask import Error
from lanemask.runtime.faults import Fault

PAIRS = ["fp8.fp8", "fp8.bf8", "bf8.fp8", "bf8.bf8"]
CDNA = [
    *[f"mfma.f32.{shape}f32" for shape in ("32x32x1", "16x16x1", "4x4x1", "32x32x2", "16x16x4")],
    *[
        f"mfma.f32.{shape}{element}"
        for shape in ("32x32x4", "16x16x4", "4x4x4", "32x32x8", "16x16x16")
        for element in ("f16", "bf16.1k")
    ],
    *[f"mfma.i32.{shape}i8" for shape in ("32x32x4", "16x16x4", "4x4x4", "32x32x16.", "16x16x32.")],
    *[f"mfma.f32.{shape}.{pair}" for shape in ("16x16x32", "32x32x16") for pair in PAIRS],
    *["mfma.f32.16x16x8.xf32", "mfma.f32.32x32x4.xf32", "mfma.f64.16x16x4f64", "mfma.f64.4x4x4f64"],
    *[f"smfmac.f32.{shape}.{element}" for shape in ("16x16x32", "32x32x16") for element in ("f16", "bf16")],
    *[f"smfmac.f32.{shape}.{pair}" for shape in ("16x16x64", "32x32x32") for pair in PAIRS],
    *["smfmac.i32.16x16x64.i8", "smfmac.i32.32x32x32.i8"],
]
RDNA = ["f32.{}.f16", "f32.{}.bf16", "f16.{}.f16", "bf16.{}.bf16", "i32.{}.iu8", "i32.{}.iu4"]
RDNA3 = [f"wmma.{name.format('16x16x16')}" for name in [*RDNA, "f16.{}.f16.tied", "bf16.{}.bf16.tied"]]
RDNA4 = [
    *[
        f"{family}.{name.format(shape)}"
        for family, shape in (("wmma", "16x16x16"), ("swmmac", "16x16x32"))
        for name in RDNA + [f"f32.{{}}.{pair}" for pair in PAIRS]
    ],
    *["wmma.i32.16x16x32.iu4", "swmmac.i32.16x16x64.iu4"],
]
FAMILIES = {("gfx942", 64): CDNA} | {
    (target, wave): names for target, names in (("gfx1100", RDNA3), ("gfx1201", RDNA4)) for wave in (32, 64)
}
SCALARS = {"f64": "double", "f32": "float", "xf32": "float", "f16": "half", "bf16": "i16"}


def ir_type(tile, element, words):
    scalar = SCALARS.get(element, "i32")
    count = words.shape[1] * {"double": 1, "half": 4, "i16": 4}.get(scalar, 2) // 2
    if tile.family == "mfma" and scalar == "i32" and count == 2:
        return "i64"
    return scalar if count == 1 else f"<{count} x {scalar}>"


class Case:
    """Small integers, on which every type is exact. `fields` are the intrinsic's constants."""

    def __init__(self, tile, addend=None, **fields):
        self.tile, self.addend, self.fields = tile, addend, fields
        random = np.random.default_rng(tile.size + tile.depth)
        size, depth, blocks = tile.size, tile.depth, tile.blocks
        signs = fields.get("signs", (1, 1))
        a, b = (random.integers(-3, 4, (blocks, size, depth)) + (0 if sign else 11) for sign in signs)
        c = random.integers(-9, 9, (blocks, size, size)) if addend is None else np.full((blocks, size, size), addend)
        place = functools.partial(tile.factor_place, depth=depth // 2 if tile.is_sparse else depth)
        if tile.is_sparse:
            chosen = np.sort(random.random((1, size, depth // 4, 4)).argsort()[..., :2]).reshape(1, size, -1)
            columns = chosen + np.arange(depth // 2) // 2 * 4
            kept, a = np.take_along_axis(a, columns, 2), 0 * a
            np.put_along_axis(a, columns, kept, 2)
            partner = tile.spread(b, tile.right, lambda _, column, k: tile.dense_partner_place(column, k))
            self.inputs = [tile.spread(kept, tile.left, place), partner, None, tile.spread(chosen, "index", place)]
            self.inputs[3] <<= fields.get("abid", 0) * 128 // tile.bits
        else:
            self.inputs = [tile.spread(a, tile.left, place), tile.spread(b, tile.right, place), None]
        if "cbsz" in fields:
            a = a[np.arange(blocks) >> fields["cbsz"] << fields["cbsz"] | fields["abid"]]
        if tile.result == "f64":
            a, b, c = (-each if fields.get("blgp", 0) >> bit & 1 else each for bit, each in enumerate((a, b, c)))
            self.inputs[2] = self.result_words(-c if fields.get("blgp", 0) & 4 else c)
        else:
            self.inputs[2] = self.result_words(c)
            if "blgp" in fields:  # on four blocks, each of 16 lanes
                b = b[
                    [[0, 1, 2, 3], [0, 1, 0, 1], [2, 3, 2, 3], [1, 2, 3, 0], *[[n] * 4 for n in range(4)]][
                        fields["blgp"]
                    ]
                ]
        d = a @ b.swapaxes(1, 2) + c
        self.expected = self.result_words(np.clip(d, -(2**31), 2**31 - 1) if fields.get("clamp") else d)

    def result_words(self, matrices):
        tile = self.tile
        if tile.target == "gfx1100" and tile.result.endswith("16"):  # the other halves have ones
            halves = tile.spread(matrices, tile.result, tile.result_place, False).view(np.uint16).astype(np.uint32)
            return halves << 16 | 1 if self.fields.get("high") else halves | 1 << 16
        return tile.spread(matrices, tile.result, tile.result_place, False)

    def arguments(self, values):
        tile, fields = self.tile, self.fields
        if tile.left.startswith("iu"):
            first, second = (f"i1 {sign}" for sign in fields.get("signs", (1, 1)))
            return [first, values[0], second, *values[1:], f"i1 {fields.get('clamp', 0)}"]
        if tile.target == "gfx942":
            return values + [f"i32 {fields.get(name, 0)}" for name in ("cbsz", "abid", "blgp")[: 6 - len(values)]]
        return values + [f"i1 {fields.get('high', 0)}"] * (tile.result.endswith("16") and not tile.is_sparse)

    def kernel(self, name):
        tile, lines, values = self.tile, [], []
        types = [ir_type(tile, *pair) for pair in zip((tile.left, tile.right, tile.result), self.inputs, strict=False)]
        for number, type in enumerate([*types, "i32"][: len(self.inputs)]):
            lines.append(f"%p{number} = getelementptr {type}, ptr addrspace(1) %in{number}, i32 %lane")
            lines.append(f"%v{number} = load {type}, ptr addrspace(1) %p{number}")
            values.append(f"{type} %v{number}")
        if self.addend is not None:
            scalar = re.sub(r"<\d+ x |>", "", types[2])
            constant = str(self.addend if scalar[0] == "i" else float(self.addend))
            values[2] = f"{types[2]} " + (constant if scalar == types[2] else f"splat ({scalar} {constant})")
        parameters = ", ".join(f"ptr addrspace(1) %in{number}" for number in range(len(self.inputs)))
        return f"""define amdgpu_kernel void @{name}({parameters}) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  {chr(10).join(lines)}
  %d = call {types[2]} @llvm.amdgcn.{tile.name}({", ".join(self.arguments(values))})
  store {types[2]} %d, ptr addrspace(1) %p2
  ret void
}}
"""


def assert_as_numpy(engine, cases):
    """Two waves, of which the second has zeros for A and B."""
    tile = cases[0].tile
    program = load(engine, "".join(case.kernel(f"k{at}") for at, case in enumerate(cases)), tile.target, tile.wave)
    for at, case in enumerate(cases):
        arrays = [np.vstack([words, words * (number >= 2)]) for number, words in enumerate(case.inputs)]
        amdgpu_kernels.launch(program, f"k{at}", *arrays, block=2 * tile.wave)
        assert arrays[2][: tile.wave].tolist() == case.expected.tolist(), (case.tile.name, case.fields)
        if case.tile.result == "i32":
            assert arrays[2][tile.wave :].tolist() == case.inputs[2].tolist(), case.tile.name


@ENGINES
@pytest.mark.parametrize(("target", "wave"), FAMILIES)
def test_every_shape(engine, target, wave):
    assert_as_numpy(engine, [Case(Tile(name, target, wave)) for name in FAMILIES[target, wave]])


@ENGINES
def test_broadcasts_and_negations_of_cdna(engine):
    def case(name, addend=None, **fields):
        return Case(Tile(name, "gfx942", 64), addend, **fields)

    cases = [case("mfma.f32.16x16x4f16", blgp=pattern) for pattern in range(1, 8)]
    cases += [case("mfma.f32.4x4x1f32", cbsz=2, abid=3), case("mfma.i32.32x32x4i8", cbsz=1, abid=1)]
    cases += [case("mfma.f64.16x16x4f64", blgp=pattern) for pattern in (1, 2, 4)]
    cases += [case("smfmac.f32.16x16x32.f16", abid=3), case("smfmac.i32.32x32x32.i8", abid=1)]
    cases += [case(name, addend) for name in (CDNA[3], "mfma.f64.4x4x4f64", CDNA[15]) for addend in (0, 2, 100)]
    assert_as_numpy(engine, cases)


@ENGINES
@pytest.mark.parametrize("target", ["gfx1100", "gfx1201"])
def test_signs_clamps_halves_and_constants_of_rdna(engine, target):
    def case(name, addend=None, **fields):
        return Case(Tile(f"wmma.{name.format('16x16x16')}", target, 32), addend, **fields)

    cases = [case(name, signs=signs) for name in RDNA[4:] for signs in ((0, 0), (0, 1), (1, 0))]
    cases += [case(RDNA[4], 2**31 - 5, clamp=clamp) for clamp in (0, 1)]
    cases += [case(RDNA[0], addend) for addend in (0, 1, 3)]
    if target == "gfx1100":
        cases += [case("f16.{}.f16.tied", high=1), case("bf16.{}.bf16.tied", high=1)]
    else:
        cases += [case(RDNA[2], 0), case(RDNA[2], 1)]
    assert_as_numpy(engine, cases)


def test_an_undefined_element_spoils_only_its_own_row():
    case = Case(Tile("mfma.f32.16x16x4f32", "gfx942", 64))
    text = case.kernel("k").replace("%v0 = load", "%loaded = load").replace("store <4 x float> %d", "store float %one")
    spoil = "%bad = icmp eq i32 %lane, 18\n%v0 = select i1 %bad, float poison, float %loaded\n%d ="
    for register in (1, 2):  # lane 18 has a part of row 2
        one = text.replace("%d =", spoil).replace(
            "store float", f"%one = extractelement <4 x float> %d, i32 {register}\nstore float"
        )
        run = functools.partial(amdgpu_kernels.launch, load("interpreter", one, "gfx942", 64), "k", block=64)
        if register == 1:
            run(*[words.copy() for words in case.inputs])
        else:
            with pytest.raises(Fault, match="stored"):
                run(*case.inputs)


@pytest.mark.parametrize(
    ("name", "written_for", "target", "cause"),
    [
        (RDNA3[0], "gfx1100", "gfx1201", "argument 1 of .* must have 128 bits on gfx1201 with waves of 32"),
        (RDNA3[0], "gfx1100", "gfx1030", "wmma.f32.16x16x16.f16.* is not supported on gfx1030"),
        (RDNA4[10], "gfx1201", "gfx1100", "swmmac.* is not supported on gfx1100"),
        (CDNA[0], "gfx942", "gfx1100", "mfma.* is not supported on gfx1100"),
        ("mfma.i32.16x16x16i8", "gfx942", "gfx942", "mfma.i32.16x16x16i8 is not supported on gfx942"),
    ],
)
def test_what_a_processor_lacks_is_refused(name, written_for, target, cause):
    text = Case(Tile(name, written_for, 64 if written_for == "gfx942" else 32)).kernel("k")
    with pytest.raises(Error, match=cause) as raised:
        lanemask.compile(text, target=target)
    assert raised.value.location.line > 1


def test_a_zero_addend_that_shares_its_register_with_the_result():
    text = """define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %a = load <16 x half>, ptr addrspace(1) %p
  %d = call <16 x half> @llvm.amdgcn.wmma.f16.16x16x16.f16(<16 x half> %a, <16 x half> %a, <16 x half> zeroinitializer, i1 0)
  store <16 x half> %d, ptr addrspace(1) %p
  ret void
}"""  # noqa: E501
    halves = np.full(16, 2, np.float16)
    harness.run_kernel(text, [halves], "gfx1100", block=32)
    assert halves[::2].tolist() == [64] * 8
