; clang-22 -x cuda --cuda-gpu-arch=sm_90 -O2 -gline-tables-only -fno-discard-value-names bugs.cu, without attributes
source_filename = "bugs.cu"
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@_ZZ15missing_barrierE4tile = internal unnamed_addr addrspace(3) global [128 x float] undef, align 4
@_ZZ17divergent_barrierE4tile = internal unnamed_addr addrspace(3) global [128 x float] undef, align 4

define dso_local ptx_kernel void @missing_check(ptr noundef readonly captures(none) %from, ptr noundef writeonly captures(none) %to) local_unnamed_addr !dbg !11 {
entry:
  %0 = tail call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x(), !dbg !14
  %mul = shl nsw i32 %0, 7, !dbg !15
  %1 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !16
  %add = add nuw nsw i32 %mul, %1, !dbg !17
  %idxprom = zext nneg i32 %add to i64, !dbg !18
  %arrayidx = getelementptr inbounds nuw float, ptr %from, i64 %idxprom, !dbg !18
  %2 = load float, ptr %arrayidx, align 4, !dbg !18, !tbaa !19
  %add1 = fadd contract float %2, 1.000000e+00, !dbg !21
  %arrayidx3 = getelementptr inbounds nuw float, ptr %to, i64 %idxprom, !dbg !22
  store float %add1, ptr %arrayidx3, align 4, !dbg !23, !tbaa !19
  ret void, !dbg !24
}

declare noundef range(i32 0, 2147483647) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()

declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define dso_local ptx_kernel void @wrong_stride(ptr noundef readonly captures(none) %matrix, ptr noundef writeonly captures(none) %out, i32 noundef %rows, i32 noundef %columns) local_unnamed_addr !dbg !25 {
entry:
  %0 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.y(), !dbg !26
  %1 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !27
  %mul = mul nsw i32 %rows, %0, !dbg !28
  %add = add nsw i32 %mul, %1, !dbg !29
  %idxprom = sext i32 %add to i64, !dbg !30
  %arrayidx = getelementptr inbounds float, ptr %matrix, i64 %idxprom, !dbg !30
  %2 = load float, ptr %arrayidx, align 4, !dbg !30, !tbaa !19
  %mul1 = mul nsw i32 %columns, %0, !dbg !31
  %add2 = add nsw i32 %mul1, %1, !dbg !32
  %idxprom3 = sext i32 %add2 to i64, !dbg !33
  %arrayidx4 = getelementptr inbounds float, ptr %out, i64 %idxprom3, !dbg !33
  store float %2, ptr %arrayidx4, align 4, !dbg !34, !tbaa !19
  ret void, !dbg !35
}

declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.y()

define dso_local ptx_kernel void @missing_barrier(ptr noundef captures(none) %data) local_unnamed_addr !dbg !36 {
entry:
  %0 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !37
  %1 = tail call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x(), !dbg !38
  %mul = shl nsw i32 %1, 7, !dbg !39
  %add = add nuw nsw i32 %mul, %0, !dbg !40
  %idxprom = zext nneg i32 %add to i64, !dbg !41
  %arrayidx = getelementptr inbounds nuw float, ptr %data, i64 %idxprom, !dbg !41
  %2 = load float, ptr %arrayidx, align 4, !dbg !41, !tbaa !19
  %idxprom1 = zext nneg i32 %0 to i64, !dbg !42
  %arrayidx2 = getelementptr inbounds nuw float, ptr addrspacecast (ptr addrspace(3) @_ZZ15missing_barrierE4tile to ptr), i64 %idxprom1, !dbg !42
  store float %2, ptr %arrayidx2, align 4, !dbg !43, !tbaa !19
  %sub = sub nsw i32 127, %0, !dbg !44
  %idxprom3 = sext i32 %sub to i64, !dbg !45
  %arrayidx4 = getelementptr inbounds float, ptr addrspacecast (ptr addrspace(3) @_ZZ15missing_barrierE4tile to ptr), i64 %idxprom3, !dbg !45
  %3 = load float, ptr %arrayidx4, align 4, !dbg !45, !tbaa !19
  store float %3, ptr %arrayidx, align 4, !dbg !46, !tbaa !19
  ret void, !dbg !47
}

define dso_local ptx_kernel void @divergent_barrier(ptr noundef captures(none) %data, i32 noundef %limit) local_unnamed_addr !dbg !48 {
entry:
  %0 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !49
  %idxprom = zext nneg i32 %0 to i64, !dbg !50
  %arrayidx = getelementptr inbounds nuw float, ptr %data, i64 %idxprom, !dbg !50
  %1 = load float, ptr %arrayidx, align 4, !dbg !50, !tbaa !19
  %arrayidx2 = getelementptr inbounds nuw float, ptr addrspacecast (ptr addrspace(3) @_ZZ17divergent_barrierE4tile to ptr), i64 %idxprom, !dbg !51
  store float %1, ptr %arrayidx2, align 4, !dbg !52, !tbaa !19
  %cmp = icmp slt i32 %0, %limit, !dbg !53
  br i1 %cmp, label %if.then, label %if.end, !dbg !53

if.then:                                          ; preds = %entry
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0), !dbg !54
  br label %if.end, !dbg !54

if.end:                                           ; preds = %if.then, %entry
  %sub = sub nsw i32 127, %0, !dbg !55
  %idxprom3 = sext i32 %sub to i64, !dbg !56
  %arrayidx4 = getelementptr inbounds float, ptr addrspacecast (ptr addrspace(3) @_ZZ17divergent_barrierE4tile to ptr), i64 %idxprom3, !dbg !56
  %2 = load float, ptr %arrayidx4, align 4, !dbg !56, !tbaa !19
  store float %2, ptr %arrayidx, align 4, !dbg !57, !tbaa !19
  ret void, !dbg !58
}

declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6}
!llvm.errno.tbaa = !{!7}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: DebugDirectivesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "bugs.cu", directory: ".")
!2 = !{i32 7, !"Dwarf Version", i32 2}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!6 = !{i32 7, !"frame-pointer", i32 2}
!7 = !{!8, !8, i64 0}
!8 = !{!"int", !9, i64 0}
!9 = !{!"omnipotent char", !10, i64 0}
!10 = !{!"Simple C++ TBAA"}
!11 = distinct !DISubprogram(name: "missing_check", scope: !1, file: !1, line: 16, type: !12, scopeLine: 16, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!12 = !DISubroutineType(types: !13)
!13 = !{}
!14 = !DILocation(line: 17, column: 11, scope: !11)
!15 = !DILocation(line: 17, column: 17, scope: !11)
!16 = !DILocation(line: 17, column: 25, scope: !11)
!17 = !DILocation(line: 17, column: 23, scope: !11)
!18 = !DILocation(line: 18, column: 17, scope: !11)
!19 = !{!20, !20, i64 0}
!20 = !{!"float", !9, i64 0}
!21 = !DILocation(line: 19, column: 17, scope: !11)
!22 = !DILocation(line: 19, column: 3, scope: !11)
!23 = !DILocation(line: 19, column: 9, scope: !11)
!24 = !DILocation(line: 20, column: 1, scope: !11)
!25 = distinct !DISubprogram(name: "wrong_stride", scope: !1, file: !1, line: 22, type: !12, scopeLine: 22, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!26 = !DILocation(line: 23, column: 13, scope: !25)
!27 = !DILocation(line: 23, column: 31, scope: !25)
!28 = !DILocation(line: 24, column: 28, scope: !25)
!29 = !DILocation(line: 24, column: 35, scope: !25)
!30 = !DILocation(line: 24, column: 17, scope: !25)
!31 = !DILocation(line: 25, column: 11, scope: !25)
!32 = !DILocation(line: 25, column: 21, scope: !25)
!33 = !DILocation(line: 25, column: 3, scope: !25)
!34 = !DILocation(line: 25, column: 31, scope: !25)
!35 = !DILocation(line: 26, column: 1, scope: !25)
!36 = distinct !DISubprogram(name: "missing_barrier", scope: !1, file: !1, line: 28, type: !12, scopeLine: 28, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!37 = !DILocation(line: 30, column: 11, scope: !36)
!38 = !DILocation(line: 31, column: 18, scope: !36)
!39 = !DILocation(line: 31, column: 24, scope: !36)
!40 = !DILocation(line: 31, column: 30, scope: !36)
!41 = !DILocation(line: 31, column: 13, scope: !36)
!42 = !DILocation(line: 31, column: 3, scope: !36)
!43 = !DILocation(line: 31, column: 11, scope: !36)
!44 = !DILocation(line: 32, column: 29, scope: !36)
!45 = !DILocation(line: 32, column: 20, scope: !36)
!46 = !DILocation(line: 33, column: 25, scope: !36)
!47 = !DILocation(line: 34, column: 1, scope: !36)
!48 = distinct !DISubprogram(name: "divergent_barrier", scope: !1, file: !1, line: 36, type: !12, scopeLine: 36, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!49 = !DILocation(line: 38, column: 11, scope: !48)
!50 = !DILocation(line: 39, column: 13, scope: !48)
!51 = !DILocation(line: 39, column: 3, scope: !48)
!52 = !DILocation(line: 39, column: 11, scope: !48)
!53 = !DILocation(line: 40, column: 9, scope: !48)
!54 = !DILocation(line: 41, column: 5, scope: !48)
!55 = !DILocation(line: 42, column: 29, scope: !48)
!56 = !DILocation(line: 42, column: 20, scope: !48)
!57 = !DILocation(line: 43, column: 11, scope: !48)
!58 = !DILocation(line: 44, column: 1, scope: !48)
