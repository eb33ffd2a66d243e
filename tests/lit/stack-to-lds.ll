; RUN: lanemask-llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s -o - | filecheck %s

; A stack object goes to LDS, unless its address escapes, it would cost too many waves or the launch sizes LDS.

@dynamic = external addrspace(3) global [0 x i32]

; CHECK-LABEL: moves:
; CHECK-NOT: scratch_
; CHECK: ds_load_b32
define amdgpu_kernel void @moves(ptr addrspace(1) %out, i32 %i, i32 %j) #0 {
  %a = alloca [20 x i32], addrspace(5)
  %p = getelementptr i32, ptr addrspace(5) %a, i32 %i
  %q = getelementptr i32, ptr addrspace(5) %a, i32 %j
  store i32 1, ptr addrspace(5) %p
  %v = load i32, ptr addrspace(5) %q
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: escapes:
; CHECK: scratch_store_b32
define amdgpu_kernel void @escapes(ptr addrspace(1) %out, i32 %i) #0 {
  %a = alloca [20 x i32], addrspace(5)
  %p = getelementptr i32, ptr addrspace(5) %a, i32 %i
  store i32 1, ptr addrspace(5) %p
  store ptr addrspace(5) %p, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: too_large:
; CHECK: scratch_store_b32
define amdgpu_kernel void @too_large(ptr addrspace(1) %out, i32 %i) #0 {
  %a = alloca [200 x i32], addrspace(5)
  %p = getelementptr i32, ptr addrspace(5) %a, i32 %i
  store i32 1, ptr addrspace(5) %p
  %v = load i32, ptr addrspace(5) %a
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: has_dynamic_lds:
; CHECK: scratch_store_b32
define amdgpu_kernel void @has_dynamic_lds(i32 %i) #0 {
  %a = alloca [20 x i32], addrspace(5)
  %p = getelementptr i32, ptr addrspace(5) %a, i32 %i
  store i32 1, ptr addrspace(5) %p
  %v = load i32, ptr addrspace(5) %a
  store i32 %v, ptr addrspace(3) @dynamic
  ret void
}

; CHECK: .amdhsa_group_segment_fixed_size 5120

attributes #0 = { "amdgpu-flat-work-group-size"="1,64" }
