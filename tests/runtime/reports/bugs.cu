// Kernels with one planted bug each. The comment at the end of a line says what the report must make of it.
#define __global__ extern "C" __attribute__((global))
#define __shared__ __attribute__((shared))
#ifdef __AMDGCN__
#define LOCAL_X __builtin_amdgcn_workitem_id_x()
#define LOCAL_Y __builtin_amdgcn_workitem_id_y()
#define GROUP __builtin_amdgcn_workgroup_id_x()
#define __syncthreads() (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
                         __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#else
#define LOCAL_X __nvvm_read_ptx_sreg_tid_x()
#define LOCAL_Y __nvvm_read_ptx_sreg_tid_y()
#define GROUP __nvvm_read_ptx_sreg_ctaid_x()
#endif

__global__ void missing_check(const float *from, float *to) {
  int i = GROUP * 128 + LOCAL_X;
  float value = from[i];
  to[i] = value + 1; // unchecked
}

__global__ void wrong_stride(const float *matrix, float *out, int rows, int columns) {
  int row = LOCAL_Y, column = LOCAL_X;
  float value = matrix[row * rows + column]; // strided
  out[row * columns + column] = value;
}

__global__ void missing_barrier(float *data) {
  __shared__ float tile[128];
  int t = LOCAL_X;
  tile[t] = data[GROUP * 128 + t]; // written
  float mirrored = tile[127 - t]; // read
  data[GROUP * 128 + t] = mirrored;
}

__global__ void divergent_barrier(float *data, int limit) {
  __shared__ float tile[128];
  int t = LOCAL_X;
  tile[t] = data[t];
  if (t < limit)
    __syncthreads(); // skipped
  float mirrored = tile[127 - t]; // reached
  data[t] = mirrored;
}
