; RUN: lanemask-opt -S -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -passes=loop-reduce,verify %s | filecheck %s

; The address %p steps down by 4 * 3 * %n, which is computed in 64 bits. %q's index may wrap, so only that index steps.

; CHECK: [[ROW:%.*]] = mul i64 -3, {{%.*}}
; CHECK: [[STRIDE:%.*]] = shl i64 [[ROW]], 2
; CHECK: loop:
; CHECK: [[P:%.*]] = phi ptr addrspace(1)
; CHECK-NOT: mul
; CHECK: load i32, ptr addrspace(1) [[P]]
; CHECK-NOT: mul
; CHECK: %q = getelementptr i8, ptr addrspace(1) %b, i64 %wrapped
; CHECK: getelementptr i8, ptr addrspace(1) [[P]], i64 [[STRIDE]]
define amdgpu_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %n, i32 %first) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %row = mul nsw i32 %i, %n
  %wide = sext i32 %row to i64
  %bytes = shl i64 %wide, 2
  %p = getelementptr i8, ptr addrspace(1) %a, i64 %bytes
  %v = load i32, ptr addrspace(1) %p
  %product = mul i32 %i, 12
  %index = add i32 %product, %n
  %wrapped = sext i32 %index to i64
  %q = getelementptr i8, ptr addrspace(1) %b, i64 %wrapped
  store i32 %v, ptr addrspace(1) %q
  %next = add nsw i32 %i, -3
  %goes_on = icmp sgt i32 %next, 0
  br i1 %goes_on, label %loop, label %end
end:
  ret void
}
