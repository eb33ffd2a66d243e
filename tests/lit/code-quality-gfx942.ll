; RUN: lanemask-llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o - | filecheck %s

; The conversion of the first value waits until the second load has been issued.
; CHECK-LABEL: masked_loads_overlap:
; CHECK: global_load_ushort
; CHECK-NOT: vmcnt
; CHECK: global_load_dword
; CHECK: vmcnt
define float @masked_loads_overlap(ptr addrspace(1) %p, ptr addrspace(1) %q, i1 %c, i1 %d) {
entry:
  br i1 %c, label %first, label %middle
first:
  %a = load i16, ptr addrspace(1) %p
  br label %middle
middle:
  %x = phi i16 [ %a, %first ], [ 0, %entry ]
  %wide = sitofp i16 %x to float
  br i1 %d, label %second, label %end
second:
  %b = load float, ptr addrspace(1) %q
  br label %end
end:
  %y = phi float [ %b, %second ], [ 0.0, %middle ]
  %sum = fadd float %wide, %y
  ret float %sum
}

; CHECK-LABEL: half_of_a_pair:
; CHECK-NOT: v_pk_add_f32
; CHECK: v_add_f32
; CHECK-NOT: v_pk_add_f32
; CHECK: v_add_f32
define float @half_of_a_pair(<2 x float> %a, <2 x float> %b) {
  %high = shufflevector <2 x float> %a, <2 x float> poison, <2 x i32> <i32 1, i32 poison>
  %sum = fadd <2 x float> %a, %high
  %total = fadd <2 x float> %sum, %b
  %low = extractelement <2 x float> %total, i32 0
  ret float %low
}

; CHECK-LABEL: short_dividend:
; CHECK-NOT: f64
; CHECK-NOT: exec
; CHECK: s_setpc_b64
define i64 @short_dividend(i32 %a, i64 %b) {
  %wide = zext i32 %a to i64
  %q = udiv i64 %wide, %b
  ret i64 %q
}

; What the next turn starts with and what the loop ends with share a register, so the loop copies nothing.
; CHECK-LABEL: second_exit:
; CHECK: global_load_dword
; CHECK-NOT: v_mov_b32
; CHECK: s_cbranch_execnz
define i32 @second_exit(ptr addrspace(1) %p, i32 %start, i32 %limit) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %start, %entry ], [ %y, %more ]
  %v = load volatile i32, ptr addrspace(1) %p
  %stops = icmp eq i32 %v, 0
  br i1 %stops, label %end, label %more
more:
  %y = add i32 %x, %v
  %is_done = icmp ugt i32 %y, %limit
  br i1 %is_done, label %end, label %loop
end:
  %r = phi i32 [ %x, %loop ], [ %y, %more ]
  ret i32 %r
}
