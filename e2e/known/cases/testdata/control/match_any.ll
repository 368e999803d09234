; Each lane learns which lanes hold its value, by a loop that serves the first value left each time.
; out: 0x55 0x22 0x55 0x88
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %odd = trunc i32 %id to i1
  %low = and i32 %id, %n
  %value = select i1 %odd, i32 %low, i32 0
  br label %loop
loop:
  %waits = phi i1 [ true, %entry ], [ %still, %latch ]
  %peers = phi i32 [ 0, %entry ], [ %found, %latch ]
  %left = call i32 @llvm.amdgcn.ballot.i32(i1 %waits)
  %any = icmp ne i32 %left, 0
  br i1 %any, label %body, label %end
body:
  br i1 %waits, label %choose, label %latch
choose:
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %value)
  %mine = icmp eq i32 %first, %value
  br i1 %mine, label %serve, label %latch
serve:
  %served = call i32 @llvm.amdgcn.ballot.i32(i1 true)
  br label %latch
latch:
  %still = phi i1 [ false, %body ], [ true, %choose ], [ false, %serve ]
  %found = phi i32 [ %peers, %body ], [ %peers, %choose ], [ %served, %serve ]
  br label %loop
end:
  %r = and i32 %peers, 255
  store i32 %r, ptr addrspace(1) %at
  ret void
}
