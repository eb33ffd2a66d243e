// Two kernels with a flaw each. The macros stand in for CUDA's headers, so that clang alone compiles this.
#define KERNEL extern "C" __attribute__((global)) void
#define SHARED __attribute__((shared))
#define X __nvvm_read_ptx_sreg_tid_x()
#define Y __nvvm_read_ptx_sreg_tid_y()

// A column of the tile lies in one bank.
KERNEL transpose(const float *in, float *out) {
  SHARED float tile[32][32];
  int x = X, y = Y;
  tile[y][x] = in[y * 32 + x];
  __syncthreads();
  float value = tile[x][y];
  if (x < 24)
    out[y * 32 + x] = value;
}

// It lacks a barrier.
KERNEL mirror(float *data) {
  SHARED float tile[128];
  tile[X] = data[X];
  data[X] = tile[127 - X];
}
