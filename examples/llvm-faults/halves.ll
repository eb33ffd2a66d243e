; LLVM 22.1.8 loses one of the two 16-bit loads.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @halves(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %uniform = load i16, ptr addrspace(1) %in
  %divergent = load i16, ptr addrspace(1) %from
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %n, -1
  %again = icmp sgt i32 %next, 0
  br i1 %again, label %loop, label %done
done:
  store i16 %uniform, ptr addrspace(1) %to
  %upper = getelementptr i8, ptr addrspace(1) %to, i32 2
  store i16 %divergent, ptr addrspace(1) %upper
  ret void
}
