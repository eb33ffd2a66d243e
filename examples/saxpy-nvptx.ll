; y[i] = a * x[i] + y[i] for each i below n, in blocks of 64.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @saxpy(ptr addrspace(1) %x, ptr addrspace(1) %y, float %a, i32 %n) {
entry:
  %group = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %item = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %group, 64
  %i = add i32 %first, %item
  %is_inside = icmp slt i32 %i, %n
  br i1 %is_inside, label %update, label %done

update:
  %x_at = getelementptr float, ptr addrspace(1) %x, i32 %i
  %y_at = getelementptr float, ptr addrspace(1) %y, i32 %i
  %x_value = load float, ptr addrspace(1) %x_at
  %y_value = load float, ptr addrspace(1) %y_at
  %product = fmul contract float %a, %x_value
  %sum = fadd contract float %product, %y_value
  store float %sum, ptr addrspace(1) %y_at
  br label %done

done:
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
