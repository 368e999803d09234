; Each pointer in a returned struct keeps the space of the argument that it came from.
; out: 600
; flat: 0
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x i32] poison, align 16

define internal { ptr, i32, [1 x ptr] } @pack(ptr %p, ptr %q) noinline {
  %one = insertvalue { ptr, i32, [1 x ptr] } poison, ptr %p, 0
  %two = insertvalue { ptr, i32, [1 x ptr] } %one, ptr %q, 2, 0
  ret { ptr, i32, [1 x ptr] } %two
}

define internal i32 @sum({ ptr, i32, [1 x ptr] } %both) noinline {
  %p = extractvalue { ptr, i32, [1 x ptr] } %both, 0
  %q = extractvalue { ptr, i32, [1 x ptr] } %both, 2, 0
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %v = add i32 %a, %b
  ret i32 %v
}

define amdgpu_kernel void @k(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds i32, ptr %out, i32 %i
  %local = getelementptr inbounds i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %i
  store i32 100, ptr %local
  store i32 200, ptr %slot
  %x = call { ptr, i32, [1 x ptr] } @pack(ptr %local, ptr %slot)
  %y = call { ptr, i32, [1 x ptr] } @pack(ptr %slot, ptr %local)
  %a = call i32 @sum({ ptr, i32, [1 x ptr] } %x)
  %b = call i32 @sum({ ptr, i32, [1 x ptr] } %y)
  %v = add i32 %a, %b
  store i32 %v, ptr %slot
  ret void
}
