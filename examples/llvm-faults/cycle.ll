; For %a above 0 this stores 116, but not after fix-irreducible of LLVM 22.1.8.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @cycle(ptr addrspace(1) %out, i32 %a) {
entry:
  %negative = icmp slt i32 %a, 0
  br i1 %negative, label %first, label %third
first:
  %trips = phi i32 [ 200, %entry ], [ 0, %second ]
  br label %inner
inner:
  %x = phi i32 [ 116, %first ], [ 0, %inner ]
  %n = phi i32 [ %trips, %first ], [ 0, %inner ]
  %again = icmp sgt i32 %n, 0
  br i1 %again, label %inner, label %second
second:
  %y = phi i32 [ 0, %third ], [ %x, %inner ]
  %m = phi i32 [ %k, %third ], [ 0, %inner ]
  %back = icmp sgt i32 %m, 0
  br i1 %back, label %first, label %third
third:
  %z = phi i32 [ 116, %entry ], [ %y, %second ]
  %k = phi i32 [ 1152, %entry ], [ 0, %second ]
  %more = icmp sgt i32 %k, 0
  br i1 %more, label %second, label %done
done:
  store i32 %z, ptr addrspace(1) %out
  ret void
}
