; RUN: lanemask-opt -S -mtriple=nvptx64 -passes=stack-coloring,verify %s | filecheck %s

declare void @use(ptr)

; CHECK-LABEL: @one_after_another
; CHECK: %large = alloca [8 x i32], align 16
; CHECK-NOT: alloca
; CHECK-NOT: lifetime
; CHECK: call void @use(ptr %large)
; CHECK-NEXT: call void @use(ptr %large)
define void @one_after_another() {
  %small = alloca [4 x i32], align 16
  call void @llvm.lifetime.start.p0(ptr %small)
  call void @use(ptr %small)
  call void @llvm.lifetime.end.p0(ptr %small)
  %large = alloca [8 x i32], align 4
  call void @llvm.lifetime.start.p0(ptr %large)
  call void @use(ptr %large)
  call void @llvm.lifetime.end.p0(ptr %large)
  ret void
}

; %late is still alive when the loop comes round to %early, and %unmarked always is.
; CHECK-LABEL: @alive_round_a_loop
; CHECK: call void @use(ptr %early)
; CHECK: call void @use(ptr %late)
; CHECK: call void @use(ptr %unmarked)
define void @alive_round_a_loop(i1 %again) {
  %early = alloca i32
  %late = alloca i32
  %unmarked = alloca i32
  br label %loop

loop:
  call void @llvm.lifetime.start.p0(ptr %early)
  call void @use(ptr %early)
  call void @llvm.lifetime.end.p0(ptr %early)
  call void @llvm.lifetime.start.p0(ptr %late)
  call void @use(ptr %late)
  call void @use(ptr %unmarked)
  br i1 %again, label %loop, label %done

done:
  call void @llvm.lifetime.end.p0(ptr %late)
  ret void
}

declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
