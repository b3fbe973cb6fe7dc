// Block x numbers the squares of 32 x 32 values, row by row.
extern "C" __global__ void __launch_bounds__(256)
    transpose(const float* __restrict__ from, size_t rows, size_t row_length, float* __restrict__ to) {
    __shared__ float square[32][33];
    const size_t squares_per_row = (row_length + 31) / 32;
    const size_t first_row = blockIdx.x / squares_per_row * 32;
    const size_t first_column = blockIdx.x % squares_per_row * 32;
    const int lane = threadIdx.x % 32;
    for (int k = threadIdx.x / 32; k < 32; k += 8) {
        if (first_row + k < rows && first_column + lane < row_length) {
            square[k][lane] = from[(first_row + k) * row_length + first_column + lane];
        }
    }
    __syncthreads();
    for (int k = threadIdx.x / 32; k < 32; k += 8) {
        if (first_row + lane < rows && first_column + k < row_length) {
            to[(first_column + k) * rows + first_row + lane] = square[lane][k];
        }
    }
}
