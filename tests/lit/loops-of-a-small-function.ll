; RUN: lanemask-llc -mtriple=nvptx64 -mcpu=sm_90 %s -o - | filecheck %s

; Neither lanemask nor ptxas may unroll what was built for size.

; CHECK: .pragma "nounroll";
; CHECK: st.global
; CHECK-NOT: st.global
define ptx_kernel void @small(ptr addrspace(1) %p) optsize {
entry:
  br label %head

head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, 4
  br i1 %more, label %body, label %done

body:
  %q = getelementptr [9 x i32], ptr addrspace(1) %p, i32 %i
  store i32 %i, ptr addrspace(1) %q
  %next = add i32 %i, 1
  br label %head

done:
  ret void
}
