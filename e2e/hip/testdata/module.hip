// With STRAY, the last work-item overruns the tile into its neighbour.
extern "C" __global__ void twice(int* x) {
  __shared__ int tile[64], neighbour[64];
  tile[threadIdx.x + STRAY] = neighbour[threadIdx.x] = x[threadIdx.x];  // the overrun
  __syncthreads();
  x[threadIdx.x] = tile[threadIdx.x] + neighbour[threadIdx.x];
}
