; A copy keeps a field whose neighbour is poison.
; out: 3
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %pair = alloca [2 x i16], addrspace(5)
  %held = alloca [2 x i16], addrspace(5)
  %copy = alloca [2 x i16], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  call void @llvm.memset.p5.i32(ptr addrspace(5) %held, i8 0, i32 4, i1 false)
  %three = icmp eq i32 %n, 3
  br i1 %three, label %fill, label %read
fill:
  store volatile i32 0, ptr addrspace(1) %at
  %small = and i32 %n, 7
  %large = or i32 %small, 2048
  %wraps = sub nuw i32 %id, %large
  %first = trunc i32 %wraps to i16
  %second = trunc i32 %n to i16
  %pair.second = getelementptr i16, ptr addrspace(5) %pair, i32 1
  store i16 %first, ptr addrspace(5) %pair
  store i16 %second, ptr addrspace(5) %pair.second
  call void @llvm.memcpy.p5.p5.i32(ptr addrspace(5) %held, ptr addrspace(5) %pair, i32 4, i1 false)
  br label %read
read:
  call void @llvm.memcpy.p5.p5.i32(ptr addrspace(5) %copy, ptr addrspace(5) %held, i32 4, i1 false)
  %copy.second = getelementptr i16, ptr addrspace(5) %copy, i32 1
  %field = load i16, ptr addrspace(5) %copy.second
  %r = zext i16 %field to i32
  store i32 %r, ptr addrspace(1) %at
  ret void
}
