; Debug information, of which only positions are kept.
target triple = "amdgcn-amd-amdhsa"

define i32 @f(i32 %x) !dbg !3 {
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !6)
  %y = add i32 %x, 1, !dbg !6
  ret i32 %y, !dbg !DILocation(line: 9, scope: !3)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "k.cl", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f(;", scope: !1, file: !1, line: 1, type: !4, flags: DIFlagPrototyped | DIFlagArtificial, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{null})
!5 = distinct !DILexicalBlock(scope: !3, file: !DIFile(filename: "/include/k.h", directory: "/src"), line: 2)
!6 = !DILocation(line: 3, column: 14, scope: !5)
!7 = !DILocalVariable(name: "x", arg: 1, scope: !3)
