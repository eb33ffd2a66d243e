; amdgpu-isel of LLVM 22.1.8 drops the 24-bit mask.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @mask(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i64, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i64, ptr addrspace(1) %out, i32 %id
  %x = load i64, ptr addrspace(1) %from
  %low = and i64 %x, 16777215
  %product = mul i64 16777215, %low
  %sum = add i64 %product, 32
  store i64 %sum, ptr addrspace(1) %to
  ret void
}
