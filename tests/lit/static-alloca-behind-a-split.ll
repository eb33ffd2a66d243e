; RUN: lanemask-llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s -o - | filecheck %s

; A long division and an atomic without an instruction both split the entry block. An alloca behind them stays static.

; CHECK-LABEL: .amdhsa_kernel k
; CHECK: .amdhsa_private_segment_fixed_size {{[1-9][0-9]*}}
; CHECK: .amdhsa_uses_dynamic_stack 0
define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %a, i64 %b) {
  %quotient = udiv i64 %a, %b
  %first = alloca i64, addrspace(5)
  store volatile i64 %quotient, ptr addrspace(5) %first
  %old = atomicrmw nand ptr addrspace(1) %out, i64 %a monotonic
  %second = alloca i64, addrspace(5)
  store volatile i64 %old, ptr addrspace(5) %second
  ret void
}
