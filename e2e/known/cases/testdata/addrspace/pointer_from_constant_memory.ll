; Only the host writes constant memory, so a generic pointer read from it is global. Typed-pointer syntax.
; out: 10 20 30 40
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@data = protected addrspace(1) global [4 x i32] [i32 10, i32 20, i32 30, i32 40]
@where = protected addrspace(4) externally_initialized global i32* addrspacecast (i32 addrspace(1)* getelementptr ([4 x i32], [4 x i32] addrspace(1)* @data, i64 0, i64 0) to i32*)

define amdgpu_kernel void @k(i32* %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %base = load i32*, i32* addrspace(4)* @where
  %j = and i32 %i, 3
  %at = getelementptr inbounds i32, i32* %base, i32 %j
  %v = load i32, i32* %at
  %slot = getelementptr inbounds i32, i32* %out, i32 %i
  store i32 %v, i32* %slot
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
