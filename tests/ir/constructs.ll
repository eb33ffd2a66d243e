; Small valid definitions, one for each family of rules, whose mutants reach every rule of the verifier.
%pair = type { i32, [2 x half] }
$group = comdat any

@common = common addrspace(1) global i32 0, align 4
@hidden = weak_odr hidden unnamed_addr addrspace(4) constant %pair { i32 1, [2 x half] [half 1.0, half 0xH7C00] }, comdat($group)
@local = internal addrspace(3) global [4 x float] undef, align 16
@outside = external dso_local addrspace(1) global i64
@pointers = private addrspace(1) constant [2 x ptr] [ptr addrspacecast (ptr addrspace(1) @common to ptr), ptr null]
@other = protected alias i32, ptr addrspace(1) @common
@llvm.used = appending global [1 x ptr] [ptr @small], section "llvm.metadata"

define internal fastcc noundef signext i8 @small(i8 zeroext returned %x, float nofpclass(nan inf) %f) noinline optnone {
  ret i8 %x
}

define available_externally nonnull align 4 dereferenceable(8) ptr @parameters(ptr noalias readonly captures(none) %p, ptr addrspace(5) byval(%pair) align 4 %v, i32 inreg range(i32 0, 9) %i) alwaysinline nounwind memory(argmem: read) {
  ret ptr %p
}

define linkonce_odr void @results(ptr sret(%pair) writable writeonly initializes((0, 4), (6, 8)) %p, ptr byref(i64) %q) #0 comdat($group) align 8 {
  store %pair zeroinitializer, ptr %p, align 4, !nontemporal !3
  ret void
}

define i8 @calls(i8 %x, ptr %callee) {
  %a = tail call fastcc signext i8 @small(i8 noundef zeroext %x, float 2.0) #1
  %b = call nnan float (i32, ...) %callee(i32 1, double 0.5), !fpmath !4
  %c = musttail call i8 %callee(i8 %a, ptr null)
  ret i8 %c
}

define amdgpu_kernel void @loads(ptr addrspace(1) noundef %p, ptr addrspace(4) byref(i32) %q) !reqd_work_group_size !5 {
  %1 = load i32, ptr addrspace(4) %q, align 4, !range !0, !invariant.load !1, !noundef !1
  %2 = load ptr, ptr addrspace(1) %p, align 8, !nonnull !1, !align !2, !dereferenceable !2
  store volatile i32 %1, ptr %2, align 4, !alias.scope !6, !noalias !6, !tbaa !9
  ret void
}

define i32 @atomics(ptr %p, <2 x half> %h) {
  %a = atomicrmw fadd ptr %p, <2 x half> %h syncscope("singlethread") monotonic, align 4, !noalias.addrspace !0
  %b = atomicrmw volatile xchg ptr %p, ptr null seq_cst
  %c = cmpxchg weak volatile ptr %b, i32 0, i32 1 acq_rel acquire, align 4
  %d = load atomic i32, ptr %p unordered, align 4
  store atomic volatile i32 %d, ptr %p release, align 4
  fence acquire
  %e = extractvalue { i32, i1 } %c, 0
  ret i32 %e
}

define float @flow(i32 %n, float %f) {
  switch i32 %n, label %4 [ i32 0, label %1 i32 7, label %1 ]
1:
  %2 = phi nsz float [ %f, %0 ], [ %f, %0 ], [ %3, %1 ]
  %3 = fdiv arcp float %2, 3.0, !fpmath !4
  %again = fcmp nnan ogt float %3, 1.0
  br i1 %again, label %1, label %4, !prof !12
4:
  %5 = phi float [ 0.0, %0 ], [ %3, %1 ]
  ret float %5
}

define <2 x i16> @vectors(<4 x i8> %v, i32 %i, <2 x i1> %c) {
  %a = shufflevector <4 x i8> %v, <4 x i8> poison, <2 x i32> <i32 3, i32 poison>
  %b = insertelement <2 x i8> %a, i8 -1, i32 %i
  %w = zext nneg <2 x i8> %b to <2 x i16>
  %s = select <2 x i1> %c, <2 x i16> %w, <2 x i16> splat (i16 5)
  %t = shl nuw nsw <2 x i16> %s, <i16 1, i16 2>
  ret <2 x i16> %t
}

define i64 @stack(i32 %n) {
  %slot = alloca %pair, i32 2, align 4, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %slot)
  call void @llvm.memset.p5.i32(ptr addrspace(5) align 4 %slot, i8 0, i32 16, i1 false)
  %field = getelementptr inbounds nuw %pair, ptr addrspace(5) %slot, i32 %n, i32 1, i32 0
  %half = load half, ptr addrspace(5) %field
  %whole = fptosi half %half to i64
  %sum = add i64 %whole, ptrtoint (ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @local, i32 4) to i64)
  ret i64 %sum
}

define i32 @intrinsics(<2 x i32> %v, ptr %p, <2 x i1> %m, float %f) {
  %a = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> %m, <2 x i32> %v)
  %b = call i32 @llvm.vector.reduce.umax.v2i32(<2 x i32> %a)
  %c = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %b, i32 1)
  %d = call i1 @llvm.is.fpclass.f32(float %f, i32 3)
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 4) ]
  %e = call range(i32 0, 33) i32 @llvm.ctlz.i32(i32 %b, i1 false)
  ret i32 %e
}

define i32 @assembly(i32 %x, ptr %p) {
  %y = call i32 asm sideeffect "", "=r,0,*m,~{memory}"(i32 %x, ptr elementtype(i32) %p)
  ret i32 %y
}

declare i32 @llvm.ctlz.i32(i32, i1 immarg) #1

attributes #0 = { convergent minsize optsize uwtable(sync) alignstack=8 "frame-pointer"="all" "denormal-fp-math-f32"="preserve-sign,ieee" "no-jump-tables"="true" }
attributes #1 = { nounwind willreturn memory(none) }

!llvm.module.flags = !{!13, !14, !15}
!llvm.ident = !{!16}

!0 = !{i32 1, i32 3, i32 5, i32 6}
!1 = !{}
!2 = !{i64 8}
!3 = !{i32 1}
!4 = !{float 2.5}
!5 = !{i32 64, i32 1, i32 1}
!6 = !{!7}
!7 = distinct !{!7, !8, !"scope"}
!8 = distinct !{!8}
!9 = !{!10, !10, i64 0}
!10 = !{!"int", !11, i64 0}
!11 = !{!"root"}
!12 = !{!"branch_weights", i32 1, i32 9}
!13 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!14 = !{i32 7, !"frame-pointer", i32 2}
!15 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!16 = !{!"a front end"}
