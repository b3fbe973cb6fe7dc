#include <cuda.h>

CUresult cuDriverGetVersion(int* version) {  // NOLINT(readability-inconsistent-declaration-parameter-name)
    *version = 12040;
    return CUDA_SUCCESS;
}
