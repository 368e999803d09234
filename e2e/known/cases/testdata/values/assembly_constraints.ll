; Where a constraint leaves the bank open, each lane keeps its own value. True is 1.
; out: 1 1 7 1
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %lane = and i32 %id, 3
  %tied = call i32 asm sideeffect "", "=r,0"(i32 %lane)
  %read = call i32 asm "v_mov_b32 $0, $1", "=v,r"(i32 %tied)
  %either = call i32 asm "", "=sv,0"(i32 %read)
  %four = call i32 asm "s_add_u32 $0, $0, $2", "=r,0,i,~{scc}"(i32 %n, i1 true)
  %third = icmp eq i32 %either, 2
  br i1 %third, label %then, label %end
then:
  store volatile i32 0, ptr addrspace(1) %at
  br label %end
end:
  %chosen = phi i32 [ 11, %then ], [ 5, %entry ]
  %r = sub i32 %chosen, %four
  store i32 %r, ptr addrspace(1) %at
  ret void
}
