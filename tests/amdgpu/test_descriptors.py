"""What each generation is told about a kernel, against llc, field by field."""

import re

import harness
import judges
import pytest
from code_objects import Contents, assembled_by_llvm

from lanemask.amdgpu.emit.program import emit_relocatable
from lanemask.amdgpu.isa.objects.descriptor import unpack_descriptor
from lanemask.amdgpu.isa.processors import PROCESSORS

# Inline assembly names the highest registers, so that both compilers need as many.
KERNELS = """
define amdgpu_kernel void @all_inputs(ptr addrspace(1) %out) "amdgpu-no-implicitarg-ptr" "amdgpu-no-queue-ptr" {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %dispatch = call i64 @llvm.amdgcn.dispatch.id()
  %y = call i32 @llvm.amdgcn.workgroup.id.y()
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  %item = call i32 @llvm.amdgcn.workitem.id.z()
  store volatile ptr addrspace(4) %packet, ptr addrspace(1) %out
  store volatile i64 %dispatch, ptr addrspace(1) %out
  store volatile i32 %y, ptr addrspace(1) %out
  store volatile i32 %z, ptr addrspace(1) %out
  store volatile i32 %item, ptr addrspace(1) %out
  call void asm sideeffect "", "~{v30},~{s40},~{vcc}"()
  ret void
}
define amdgpu_kernel void @ids(ptr addrspace(1) %out) #0 "amdgpu-ieee"="false" "amdgpu-no-workgroup-id-z" {
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %item = call i32 @llvm.amdgcn.workitem.id.y()
  store volatile i32 %group, ptr addrspace(1) %out
  store volatile i32 %item, ptr addrspace(1) %out
  call void asm sideeffect "", "~{v200},~{s57},~{vcc}AGPR"()
  ret void
}
define amdgpu_kernel void @stack(i32 %index) #1 {
  %cells = alloca [1000 x i32], addrspace(5)
  %cell = getelementptr i32, ptr addrspace(5) %cells, i32 %index
  store volatile i32 %index, ptr addrspace(5) %cell
  call void asm sideeffect "", "~{v200},~{s20},~{vcc}"()
  ret void
}
define amdgpu_kernel void @few_waves(ptr addrspace(1) %out) #1 "amdgpu-waves-per-eu"="2,6" {
  store i32 1, ptr addrspace(1) %out
  call void asm sideeffect "", "~{v9},~{s73},~{vcc}"()
  ret void
}
attributes #0 = { SMALL }
attributes #1 = { SMALL "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-y" }
""".replace(
    "SMALL",
    '"amdgpu-flat-work-group-size"="1,256" "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id" '
    '"amdgpu-no-implicitarg-ptr" "amdgpu-no-workitem-id-z" "amdgpu-no-flat-scratch-init" "amdgpu-no-lds-kernel-id" '
    '"amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z"',
)


@pytest.mark.parametrize(
    ("processor", "features"),
    [
        ("gfx1100", ""),
        ("gfx1102", "+wavefrontsize64,+cumode"),
        ("gfx1151", ""),
        ("gfx1201", ""),
        ("gfx1200", "+wavefrontsize64"),
        ("gfx942", ""),
        ("gfx942", "-xnack,+sramecc"),
    ],
)
def test_descriptors_metadata_and_padding_agree_with_llc(processor, features, tmp_path):
    source = KERNELS.replace("AGPR", ",~{a9}" if processor == "gfx942" else "")
    flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={processor}", f"-mattr={features}"]
    listing = judges.run(judges.llvm("llc"), *flags, stdin=source)
    llcs = Contents(assembled_by_llvm(listing, tmp_path, features, processor))
    backend, module, _ = harness.lower(source, processor, features)
    ours, program = Contents(emit_relocatable(module)), backend.emit(module)

    assert ours.header() == llcs.header()
    assert ours.section(".text")[-384:] == llcs.section(".text")[-384:]
    expected = llcs.metadata()
    for kernel, own in zip(expected["amdhsa.kernels"], ours.metadata()["amdhsa.kernels"], strict=True):
        fields, wanted = (
            unpack_descriptor(each.bytes_of(kernel[".symbol"]), PROCESSORS[processor]) for each in (ours, llcs)
        )
        assert own[".private_segment_fixed_size"] in (0, 4000)
        if own[".private_segment_fixed_size"]:  # llc adds a word for emergencies
            kernel[".private_segment_fixed_size"] = wanted["private_segment_fixed_size"] = 4000
        if kernel[".name"] == "few_waves" and processor == "gfx942":  # llc claims idle SGPRs as well as VGPRs
            wanted["next_free_sgpr"] = 74
        assert fields == wanted
    assert ours.metadata() == expected
    assert [kernel.occupancy for kernel in program.kernels.values()][:3] == [
        int(waves) for waves in re.findall(r"; Occupancy: (\d+)", listing)[:3]
    ]
    assert program.text.count("MSG_DEALLOC_VGPRS") == listing.count("MSG_DEALLOC_VGPRS")
    from_text = Contents(assembled_by_llvm(program.text, tmp_path, features, processor))
    assert [from_text.section(name) for name in (".text", ".rodata")] == [
        ours.section(".text"),
        ours.section(".rodata"),
    ]
