; clang-22 -x hip --offload-arch=gfx942 -O2 -gline-tables-only -fno-discard-value-names bugs.cu, without attributes
source_filename = "bugs.cu"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

@_ZZ15missing_barrierE4tile = internal unnamed_addr addrspace(3) global [128 x float] undef, align 16
@_ZZ17divergent_barrierE4tile = internal unnamed_addr addrspace(3) global [128 x float] undef, align 16

define protected amdgpu_kernel void @missing_check(ptr addrspace(1) noundef readonly captures(none) %from.coerce, ptr addrspace(1) noundef writeonly captures(none) %to.coerce) local_unnamed_addr !dbg !12 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x(), !dbg !15
  %mul = shl i32 %0, 7, !dbg !16
  %1 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !17
  %add = add i32 %mul, %1, !dbg !18
  %idxprom = sext i32 %add to i64, !dbg !19
  %arrayidx = getelementptr inbounds float, ptr addrspace(1) %from.coerce, i64 %idxprom, !dbg !19
  %2 = load float, ptr addrspace(1) %arrayidx, align 4, !dbg !19, !tbaa !20
  %add3 = fadd contract float %2, 1.000000e+00, !dbg !22
  %arrayidx5 = getelementptr inbounds float, ptr addrspace(1) %to.coerce, i64 %idxprom, !dbg !23
  store float %add3, ptr addrspace(1) %arrayidx5, align 4, !dbg !24, !tbaa !20
  ret void, !dbg !25
}

declare noundef i32 @llvm.amdgcn.workgroup.id.x()

declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x()

define protected amdgpu_kernel void @wrong_stride(ptr addrspace(1) noundef readonly captures(none) %matrix.coerce, ptr addrspace(1) noundef writeonly captures(none) %out.coerce, i32 noundef %rows, i32 noundef %columns) local_unnamed_addr !dbg !26 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.y(), !dbg !27
  %1 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !28
  %mul = mul nsw i32 %rows, %0, !dbg !29
  %add = add nsw i32 %mul, %1, !dbg !30
  %idxprom = sext i32 %add to i64, !dbg !31
  %arrayidx = getelementptr inbounds float, ptr addrspace(1) %matrix.coerce, i64 %idxprom, !dbg !31
  %2 = load float, ptr addrspace(1) %arrayidx, align 4, !dbg !31, !tbaa !20
  %mul3 = mul nsw i32 %columns, %0, !dbg !32
  %add4 = add nsw i32 %mul3, %1, !dbg !33
  %idxprom5 = sext i32 %add4 to i64, !dbg !34
  %arrayidx6 = getelementptr inbounds float, ptr addrspace(1) %out.coerce, i64 %idxprom5, !dbg !34
  store float %2, ptr addrspace(1) %arrayidx6, align 4, !dbg !35, !tbaa !20
  ret void, !dbg !36
}

declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.y()

define protected amdgpu_kernel void @missing_barrier(ptr addrspace(1) noundef captures(none) %data.coerce) local_unnamed_addr !dbg !37 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !38
  %1 = tail call i32 @llvm.amdgcn.workgroup.id.x(), !dbg !39
  %mul = shl i32 %1, 7, !dbg !40
  %add = add i32 %mul, %0, !dbg !41
  %idxprom = zext i32 %add to i64, !dbg !42
  %arrayidx = getelementptr inbounds nuw float, ptr addrspace(1) %data.coerce, i64 %idxprom, !dbg !42
  %2 = load float, ptr addrspace(1) %arrayidx, align 4, !dbg !42, !tbaa !20
  %arrayidx3 = getelementptr inbounds nuw float, ptr addrspace(3) @_ZZ15missing_barrierE4tile, i32 %0, !dbg !43
  store float %2, ptr addrspace(3) %arrayidx3, align 4, !dbg !44, !tbaa !20
  %sub = sub nsw i32 127, %0, !dbg !45
  %arrayidx5 = getelementptr inbounds float, ptr addrspace(3) @_ZZ15missing_barrierE4tile, i32 %sub, !dbg !46
  %3 = load float, ptr addrspace(3) %arrayidx5, align 4, !dbg !46, !tbaa !20
  store float %3, ptr addrspace(1) %arrayidx, align 4, !dbg !47, !tbaa !20
  ret void, !dbg !48
}

define protected amdgpu_kernel void @divergent_barrier(ptr addrspace(1) noundef captures(none) %data.coerce, i32 noundef %limit) local_unnamed_addr !dbg !49 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !50
  %idxprom = zext nneg i32 %0 to i64, !dbg !51
  %arrayidx = getelementptr inbounds nuw float, ptr addrspace(1) %data.coerce, i64 %idxprom, !dbg !51
  %1 = load float, ptr addrspace(1) %arrayidx, align 4, !dbg !51, !tbaa !20
  %arrayidx3 = getelementptr inbounds nuw float, ptr addrspace(3) @_ZZ17divergent_barrierE4tile, i32 %0, !dbg !52
  store float %1, ptr addrspace(3) %arrayidx3, align 4, !dbg !53, !tbaa !20
  %cmp = icmp slt i32 %0, %limit, !dbg !54
  br i1 %cmp, label %if.then, label %if.end, !dbg !54

if.then:                                          ; preds = %entry
  fence syncscope("workgroup") release, !dbg !55
  tail call void @llvm.amdgcn.s.barrier(), !dbg !55
  fence syncscope("workgroup") acquire, !dbg !55
  br label %if.end, !dbg !55

if.end:                                           ; preds = %if.then, %entry
  %sub = sub nsw i32 127, %0, !dbg !56
  %arrayidx5 = getelementptr inbounds float, ptr addrspace(3) @_ZZ17divergent_barrierE4tile, i32 %sub, !dbg !57
  %2 = load float, ptr addrspace(3) %arrayidx5, align 4, !dbg !57, !tbaa !20
  store float %2, ptr addrspace(1) %arrayidx, align 4, !dbg !58, !tbaa !20
  ret void, !dbg !59
}

declare void @llvm.amdgcn.s.barrier()

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "bugs.cu", directory: ".", checksumkind: CSK_MD5, checksum: "bee80d2e17eb5ea344362758f92a2bbc")
!2 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!3 = !{i32 1, !"amdgpu_printf_kind", !"hostcall"}
!4 = !{i32 7, !"Dwarf Version", i32 5}
!5 = !{i32 2, !"Debug Info Version", i32 3}
!6 = !{i32 1, !"wchar_size", i32 4}
!7 = !{i32 8, !"PIC Level", i32 2}
!8 = !{!9, !9, i64 0}
!9 = !{!"int", !10, i64 0}
!10 = !{!"omnipotent char", !11, i64 0}
!11 = !{!"Simple C++ TBAA"}
!12 = distinct !DISubprogram(name: "missing_check", scope: !1, file: !1, line: 16, type: !13, scopeLine: 16, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!13 = !DISubroutineType(types: !14)
!14 = !{}
!15 = !DILocation(line: 17, column: 11, scope: !12)
!16 = !DILocation(line: 17, column: 17, scope: !12)
!17 = !DILocation(line: 17, column: 25, scope: !12)
!18 = !DILocation(line: 17, column: 23, scope: !12)
!19 = !DILocation(line: 18, column: 17, scope: !12)
!20 = !{!21, !21, i64 0}
!21 = !{!"float", !10, i64 0}
!22 = !DILocation(line: 19, column: 17, scope: !12)
!23 = !DILocation(line: 19, column: 3, scope: !12)
!24 = !DILocation(line: 19, column: 9, scope: !12)
!25 = !DILocation(line: 20, column: 1, scope: !12)
!26 = distinct !DISubprogram(name: "wrong_stride", scope: !1, file: !1, line: 22, type: !13, scopeLine: 22, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!27 = !DILocation(line: 23, column: 13, scope: !26)
!28 = !DILocation(line: 23, column: 31, scope: !26)
!29 = !DILocation(line: 24, column: 28, scope: !26)
!30 = !DILocation(line: 24, column: 35, scope: !26)
!31 = !DILocation(line: 24, column: 17, scope: !26)
!32 = !DILocation(line: 25, column: 11, scope: !26)
!33 = !DILocation(line: 25, column: 21, scope: !26)
!34 = !DILocation(line: 25, column: 3, scope: !26)
!35 = !DILocation(line: 25, column: 31, scope: !26)
!36 = !DILocation(line: 26, column: 1, scope: !26)
!37 = distinct !DISubprogram(name: "missing_barrier", scope: !1, file: !1, line: 28, type: !13, scopeLine: 28, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!38 = !DILocation(line: 30, column: 11, scope: !37)
!39 = !DILocation(line: 31, column: 18, scope: !37)
!40 = !DILocation(line: 31, column: 24, scope: !37)
!41 = !DILocation(line: 31, column: 30, scope: !37)
!42 = !DILocation(line: 31, column: 13, scope: !37)
!43 = !DILocation(line: 31, column: 3, scope: !37)
!44 = !DILocation(line: 31, column: 11, scope: !37)
!45 = !DILocation(line: 32, column: 29, scope: !37)
!46 = !DILocation(line: 32, column: 20, scope: !37)
!47 = !DILocation(line: 33, column: 25, scope: !37)
!48 = !DILocation(line: 34, column: 1, scope: !37)
!49 = distinct !DISubprogram(name: "divergent_barrier", scope: !1, file: !1, line: 36, type: !13, scopeLine: 36, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!50 = !DILocation(line: 38, column: 11, scope: !49)
!51 = !DILocation(line: 39, column: 13, scope: !49)
!52 = !DILocation(line: 39, column: 3, scope: !49)
!53 = !DILocation(line: 39, column: 11, scope: !49)
!54 = !DILocation(line: 40, column: 9, scope: !49)
!55 = !DILocation(line: 41, column: 5, scope: !49)
!56 = !DILocation(line: 42, column: 29, scope: !49)
!57 = !DILocation(line: 42, column: 20, scope: !49)
!58 = !DILocation(line: 43, column: 11, scope: !49)
!59 = !DILocation(line: 44, column: 1, scope: !49)
