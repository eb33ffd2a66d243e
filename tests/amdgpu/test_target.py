import re

import judges
import pytest

from lanemask.amdgpu import occupancy
from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Unit
from lanemask.amdgpu.isa.processors import PROCESSORS, has_encoder
from lanemask.amdgpu.isa.table import find_opcode, opcode
from lanemask.amdgpu.target import DATA_LAYOUT, HSA_TRIPLE, Subtarget
from lanemask.core.errors import Error
from lanemask.ir.text.parser import parse_module

MODERN = [("gfx1030", ""), ("gfx1030", "+wavefrontsize64,+cumode"), ("gfx1100", ""), ("gfx1201", ""), ("gfx942", "")]


def llc(processor, features, source, *options):
    flags = [f"-mtriple={HSA_TRIPLE}", f"-mcpu={processor}", f"-mattr={features}"]
    return judges.run(judges.llvm("llc"), *flags, *options, stdin=source)


@pytest.mark.parametrize(("processor", "features"), MODERN)
def test_occupancy_is_llcs(processor, features):
    shapes = [(1, 0, 256), (41, 0, 64), (65, 0, 256), (97, 0, 1024), (200, 0, 64), (8, 20000, 256), (8, 9000, 64)]
    source = "".join(
        f"@lds{number} = addrspace(3) global [{lds} x i8] poison\n"
        f'define amdgpu_kernel void @k{number}() "amdgpu-flat-work-group-size"="{size},{size}" {{\n'
        f'  call void asm sideeffect "", "~{{v{vgprs - 1}}}"()\n'
        + f"  store volatile i8 0, ptr addrspace(3) @lds{number}\n" * bool(lds)
        + "  ret void\n}\n"
        for number, (vgprs, lds, size) in enumerate(shapes)
    )
    expected = [int(waves) for waves in re.findall(r"; Occupancy: (\d+)", llc(processor, features, source))]
    target, kernels = Subtarget(HSA_TRIPLE, processor, features), parse_module(source).definitions()
    pairs = zip(kernels, shapes, strict=True)
    assert [occupancy.occupancy(target, kernel, vgprs, lds) for kernel, (vgprs, lds, _) in pairs] == expected


@pytest.mark.parametrize(("processor", "features"), MODERN[1:])
def test_the_ends_of_each_offset_range_are_where_llc_stops_folding(processor, features):
    target = Subtarget(HSA_TRIPLE, processor, features)
    probes = [
        (space, offset, is_inside)
        for unit, space in ((Unit.GLOBAL, 1), (Unit.FLAT, 0), (Unit.DS, 3))
        for least, greatest in [target.offset_range(unit)]
        for offset, is_inside in ((least - 1, False), (least or 1, True), (greatest, True), (greatest + 1, False))
    ]
    source = "".join(
        f"define i8 @f{number}(ptr addrspace({space}) %p) {{\n"
        f"  %q = getelementptr inbounds i8, ptr addrspace({space}) %p, i32 {offset}\n"
        f"  %v = load i8, ptr addrspace({space}) %q\n  ret i8 %v\n}}\n"
        for number, (space, offset, _) in enumerate(probes)
    )
    bodies = llc(processor, features, source).split("-- End function")
    assert [f"offset:{offset}\n" in body for (_, offset, _), body in zip(probes, bodies, strict=False)] == [
        is_inside for _, _, is_inside in probes
    ]


def test_the_data_layout_is_llcs():
    assert f'"{DATA_LAYOUT}"' in llc("gfx1030", "", "", "-stop-after=finalize-isel")


@pytest.mark.parametrize("name", [name for name, row in PROCESSORS.items() if has_encoder(row)])
def test_elf_numbers_are_llvms(name, tmp_path):
    judges.run(
        judges.llvm("llvm-mc"),
        f"-triple={HSA_TRIPLE}",
        f"-mcpu={name}",
        "-filetype=obj",
        "-o",
        tmp_path / "a.o",
        stdin="",
    )
    assert (tmp_path / "a.o").read_bytes()[48] == PROCESSORS[name].machine


def test_registers_have_one_object_for_each_name():
    assert registers.find_register("sgpr4_sgpr5") is registers.sgpr(4, 2)
    assert registers.find_register("vcc") is registers.physical(106, 2)
    assert registers.find_register("vgpr3_hi16").overlaps(registers.vgpr(2, 2))
    assert not registers.NULL_64.overlaps(registers.EXEC)
    for name in ("sgpr1_sgpr2", "sgpr4_sgpr6", "sgpr106", "vgpr256", "vgpr01", "vgpr", "vgpr0_vgpr1_lo16", "vgpr²"):
        assert registers.find_register(name) is None


def test_a_name_that_only_begins_like_an_opcode_is_none():
    assert [find_opcode(name) for name in ("V_ADD_F32", "V_ADD_F32_e128", "S_MOV_B3", "")] == [None] * 4


def test_wave32_has_half_of_vcc_as_an_implicit_operand():
    for features, name in (("", "vcc_lo"), ("+wavefrontsize64", "vcc")):
        implicit = Subtarget(HSA_TRIPLE, "gfx1030", features).implicit_operands(opcode("V_ADDC_U32_e32"))
        assert [(operand.register.name, operand.is_def) for operand in implicit] == [
            (name, True),
            (name, False),
            ("exec", False),
        ]


@pytest.mark.parametrize(
    ("processor", "features", "message"),
    [
        ("gfx1299", "", "unknown AMDGPU processor 'gfx1299'"),
        ("gfx1030", "+turbo", "unknown AMDGPU feature 'turbo'"),
        ("gfx942", "+wavefrontsize32", "gfx942 has no waves of 32 lanes"),
    ],
)
def test_an_impossible_target_is_refused(processor, features, message):
    with pytest.raises(Error, match=message):
        Subtarget(HSA_TRIPLE, processor, features)
