"""What a kernel reports about itself, and the attributes that bound its registers, against llc."""

import pickle
import re

import judges
import pytest

import lanemask

TARGETS = [("gfx1030", ""), ("gfx1100", ""), ("gfx1151", "+wavefrontsize64,+cumode"), ("gfx1201", ""), ("gfx942", "")]


def listing_of_llc(source, processor, features):
    flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={processor}", f"-mattr={features}"]
    return judges.run(judges.llvm("llc"), *flags, stdin=source)


def figures(listing, name):
    return [int(number) for number in re.findall(rf"{re.escape(name)}:? +(\d+)", listing)]


def attributes(waves, size):
    return f'"amdgpu-waves-per-eu"="{waves}" ' * bool(waves) + f'"amdgpu-flat-work-group-size"="{size}"' * bool(size)


def idle_kernel(name, traits="", registers="~{v1}", lds=0):
    return (
        f"@{name}.lds = addrspace(3) global [{lds} x i8] poison\n"
        f"define amdgpu_kernel void @{name}() {traits} {{\n"
        f'  call void asm sideeffect "", "{registers}"()\n'
        + f"  store volatile i8 0, ptr addrspace(3) @{name}.lds\n" * bool(lds)
        + "  ret void\n}\n"
    )


def crowded_kernel(name, traits, count, source="load volatile <4 x i32>, ptr addrspace(1) %in"):
    """All that it loads is live at once."""
    lines = [f"%v{index} = {source}" for index in range(count)]
    lines += [f"store volatile <4 x i32> %v{index}, ptr addrspace(1) %out" for index in range(count)]
    return (
        f"define amdgpu_kernel void @{name}(ptr addrspace(1) %data, ptr addrspace(1) %out) {traits} {{\n"
        "%lane = call i32 @llvm.amdgcn.workitem.id.x()\n"
        "%in = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %lane\n" + "\n".join(lines) + "\nret void\n}\n"
    )


@pytest.mark.parametrize(("processor", "features"), TARGETS)
def test_the_most_waves_are_those_that_llc_allows(processor, features):
    requests = [
        (waves, size) for waves in ("", "1,2", "2,4", "4,5", "6", "5,3", "1,40") for size in ("", "64,64", "256,256")
    ]
    source = "".join(idle_kernel(f"k{index}", attributes(*request)) for index, request in enumerate(requests))
    listing, program = listing_of_llc(source, processor, features), lanemask.compile(source, processor, features)
    assert [kernel.occupancy for kernel in program.kernels.values()] == figures(listing, "; Occupancy")
    assert figures(program.text, "next_free_vgpr") == figures(listing, "next_free_vgpr")


@pytest.mark.parametrize(("processor", "features"), TARGETS)
def test_a_crowd_keeps_to_the_registers_that_llc_takes(processor, features):
    requests = [("8", "64,64"), ("", "1024,1024")]
    source = "".join(crowded_kernel(f"k{index}", attributes(*request), 50) for index, request in enumerate(requests))
    listing, program = listing_of_llc(source, processor, features), lanemask.compile(source, processor, features)
    kernels = program.kernels.values()
    assert [kernel.occupancy for kernel in kernels] == figures(listing, "; Occupancy")
    for kernel, registers in zip(kernels, figures(listing, ".vgpr_count"), strict=True):
        assert registers - 8 <= kernel.registers <= registers
        assert kernel.spills >= 200 - registers


@pytest.mark.parametrize("processor", ["gfx1030", "gfx1100", "gfx1201", "gfx942"])
def test_loads_go_early_only_within_the_waves_asked_for(processor):
    lines, waves = ["%s0 = add i32 %lane, 0"], 8 if processor == "gfx942" else 16
    for index in range(40):
        lines += [
            f"%p{index} = getelementptr <4 x i32>, ptr addrspace(1) %own, i32 {index}",
            f"%v{index} = load <4 x i32>, ptr addrspace(1) %p{index}",
            f"%r{index} = call i32 @llvm.vector.reduce.xor.v4i32(<4 x i32> %v{index})",
            f"%s{index + 1} = mul i32 %s{index}, %r{index}",
        ]
    body = "\n".join(lines)

    def compiled(request):
        source = f"""define amdgpu_kernel void @k(ptr addrspace(1) %data) {attributes(request, "64,64")} {{
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %own = getelementptr i32, ptr addrspace(1) %data, i32 %lane
          {body}
          store i32 %s40, ptr addrspace(1) %own
          ret void
        }}"""
        return lanemask.compile(source, processor).kernels["k"]

    many, few = compiled(str(waves)), compiled("1,2")
    assert (many.occupancy, many.scratch) == (waves, 0)
    assert few.registers > many.registers


@pytest.mark.parametrize(
    ("processor", "traits", "registers", "lds", "limit"),
    [
        ("gfx1030", "", "~{v1}", 0, "nothing"),
        ("gfx1030", "", "~{v100}", 0, "VGPRs"),
        ("gfx1100", attributes("", "64,64"), "~{v100}", 30000, "LDS"),
        ("gfx1201", attributes("", "768,768"), "~{v1}", 0, "workgroup size"),
        ("gfx1201", attributes("2,8", "64,64"), "~{v1}", 0, "amdgpu-waves-per-eu"),
        ("gfx942", attributes("", "64,64"), "~{s101}", 0, "SGPRs"),
    ],
)
def test_the_limit_of_the_occupancy_is_named(processor, traits, registers, lds, limit):
    source = idle_kernel("k", traits, registers, lds)
    kernel = lanemask.compile(source, processor).kernels["k"]
    assert ([kernel.occupancy], kernel.occupancy_limit) == (
        figures(listing_of_llc(source, processor, ""), "; Occupancy"),
        limit,
    )


def test_spills_and_size_are_those_of_the_assembly():
    source = crowded_kernel("k", '"amdgpu-num-vgpr"="16"', 6)
    source += crowded_kernel("s", "", 30, source='call <4 x i32> asm sideeffect "", "=s"()')
    program = pickle.loads(pickle.dumps(lanemask.compile(source, "gfx1030")))
    vector, scalar = program.kernels.values()
    assert (vector.spills, vector.scalar_spills) == (program.text.count("buffer_store_dword "), 0) != (0, 0)
    assert (scalar.spills, scalar.scalar_spills) == (0, program.text.count("v_writelane_b32")) != (0, 0)
    assert figures(program.text, ".vgpr_spill_count") == [vector.spills, 0]
    assert figures(program.text, ".sgpr_spill_count") == [0, scalar.scalar_spills]
    empty = "define amdgpu_kernel void @k() {\n  ret void\n}"
    assert lanemask.compile(empty, "gfx1030").kernels["k"].code_size == 4
    ptx = lanemask.compile(empty.replace("amdgpu", "ptx"), "sm_90").kernels["k"]
    assert (ptx.spills, ptx.scalar_spills, ptx.code_size, ptx.occupancy_limit) == (None,) * 4
