; Each work-item counts the shifts that take its ID to zero.
define amdgpu_kernel void @shifts(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %x = phi i32 [ %id, %entry ], [ %rest, %loop ]
  %n = phi i32 [ 0, %entry ], [ %count, %loop ]
  %rest = lshr i32 %x, 1
  %count = add i32 %n, 1
  %more = icmp ne i32 %rest, 0
  br i1 %more, label %loop, label %end
end:
  %p = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %id
  store i32 %count, ptr addrspace(1) %p
  ret void
}
