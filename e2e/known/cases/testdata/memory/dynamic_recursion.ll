; Each level of a recursion of divergent depth has an array of its own size, which it reads after the call.
; out: 0 1 3 6
target triple = "amdgcn-amd-amdhsa"

define internal i32 @sum(i32 %depth, i32 %n) noinline {
entry:
  %stops = icmp eq i32 %depth, 0
  br i1 %stops, label %done, label %deeper
deeper:
  %saved = call ptr addrspace(5) @llvm.stacksave.p5()
  %count = mul i32 %depth, %n
  %array = alloca i32, i32 %count, align 128, addrspace(5)
  %end = getelementptr inbounds i32, ptr addrspace(5) %array, i32 %count
  %last = getelementptr inbounds i32, ptr addrspace(5) %end, i32 -1
  store volatile i32 %depth, ptr addrspace(5) %last
  %less = sub i32 %depth, 1
  %rest = call i32 @sum(i32 %less, i32 %n)
  %own = load volatile i32, ptr addrspace(5) %last
  %address = ptrtoint ptr addrspace(5) %array to i32
  %misaligned = and i32 %address, 127
  %both = add i32 %rest, %own
  %all = add i32 %both, %misaligned
  call void @llvm.stackrestore.p5(ptr addrspace(5) %saved)
  br label %done
done:
  %r = phi i32 [ 0, %entry ], [ %all, %deeper ]
  ret i32 %r
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %depth = and i32 %id, 3
  %r = call i32 @sum(i32 %depth, i32 %n)
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %p
  ret void
}
