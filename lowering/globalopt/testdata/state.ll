@state = internal addrspace(3) global { i32, i32, ptr } undef
@lent = internal addrspace(3) global i32 undef
@watched = internal addrspace(3) global i32 undef
@listed = internal addrspace(3) global i32 undef
@list = addrspace(1) constant ptr addrspace(3) @listed
@settings = addrspace(1) constant [2 x i8] c"\05\07"

declare void @lend(ptr addrspace(3))

define void @start(i32 %n) {
  store i32 0, ptr addrspace(3) @state
  store i32 %n, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @state, i32 4)
  store ptr addrspacecast (ptr addrspace(1) @settings to ptr), ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @state, i32 8)
  ret void
}

; The one other store runs only if it has run before, and the address escapes only then.
define i8 @constant() {
  %nested = load i32, ptr addrspace(3) @state
  %is = icmp ne i32 %nested, 0
  br i1 %is, label %deeper, label %done
deeper:
  store i32 2, ptr addrspace(3) @state
  call void @lend(ptr addrspace(3) @state)
  br label %done
done:
  %settings = load ptr, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @state, i32 8)
  %second = getelementptr i8, ptr %settings, i64 1
  %x = load i8, ptr %second
  ret i8 %x
}

define i32 @kept() {
  store i32 1, ptr addrspace(3) @lent
  store i32 1, ptr addrspace(3) @watched
  store i32 1, ptr addrspace(3) @listed
  call void @lend(ptr addrspace(3) @lent)
  %a = load i32, ptr addrspace(3) @lent
  %b = load volatile i32, ptr addrspace(3) @watched
  %c = load i32, ptr addrspace(3) @listed
  ret i32 %a
}
