; Stores each argument of every.json, and what the launch was given besides, in 8 bytes of %out.
@dynamic = external addrspace(3) global [0 x i32]

define amdgpu_kernel void @every(ptr %in, ptr %out, ptr %near, ptr %halves, ptr %scratch, ptr %null,
    i1 %i1, i8 %i8, i16 %i16, i32 %i32, i64 %i64, half %f16, bfloat %bf16, float %f32, double %f64, <4 x i16> %bytes) {
  %last = getelementptr i32, ptr addrspace(3) @dynamic, i32 3
  %read = load i32, ptr %in
  store volatile i32 %read, ptr addrspace(3) %last
  %shared = load volatile i32, ptr addrspace(3) %last
  %wave = call i32 @llvm.amdgcn.wavefrontsize()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %at.block = getelementptr i8, ptr addrspace(4) %packet, i32 4
  %block = load i32, ptr addrspace(4) %at.block
  %at.grid = getelementptr i8, ptr addrspace(4) %packet, i32 12
  %grid = load i64, ptr addrspace(4) %at.grid, align 4
  %flag = zext i1 %i1 to i8
  %at0 = getelementptr i64, ptr %out, i32 0
  store ptr %null, ptr %at0
  %at1 = getelementptr i64, ptr %out, i32 1
  store i8 %flag, ptr %at1
  %at2 = getelementptr i64, ptr %out, i32 2
  store i8 %i8, ptr %at2
  %at3 = getelementptr i64, ptr %out, i32 3
  store i16 %i16, ptr %at3
  %at4 = getelementptr i64, ptr %out, i32 4
  store i32 %i32, ptr %at4
  %at5 = getelementptr i64, ptr %out, i32 5
  store i64 %i64, ptr %at5
  %at6 = getelementptr i64, ptr %out, i32 6
  store half %f16, ptr %at6
  %at7 = getelementptr i64, ptr %out, i32 7
  store bfloat %bf16, ptr %at7
  %at8 = getelementptr i64, ptr %out, i32 8
  store float %f32, ptr %at8
  %at9 = getelementptr i64, ptr %out, i32 9
  store double %f64, ptr %at9
  %at10 = getelementptr i64, ptr %out, i32 10
  store <4 x i16> %bytes, ptr %at10
  %at11 = getelementptr i64, ptr %out, i32 11
  store i32 %shared, ptr %at11
  %at12 = getelementptr i64, ptr %out, i32 12
  store i32 %wave, ptr %at12
  %at13 = getelementptr i64, ptr %out, i32 13
  store i32 %block, ptr %at13
  %at14 = getelementptr i64, ptr %out, i32 14
  store i64 %grid, ptr %at14
  store float %f32, ptr %near
  store bfloat %bf16, ptr %halves
  store i32 1, ptr %scratch
  ret void
}
