"""The little that differs between NumPy, CuPy and PyTorch arrays."""

import sys
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

DLPACK_GPUS = (2, 13)  # kDLCUDA and kDLCUDAManaged.


class Array(Protocol):
    """A NumPy, CuPy or PyTorch array."""

    def __dlpack_device__(self) -> tuple[int, int]: ...


def is_tensor(array: object) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


def gpu_of(array: object) -> int | None:
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return None
    kind, index = array.__dlpack_device__()
    return int(index) if kind in DLPACK_GPUS else None


def library_of(array: Any) -> Any:
    if gpu_of(array) is None:
        return np
    if not isinstance(array, getattr(sys.modules.get("cupy"), "ndarray", ())):
        raise TypeError(f"an array on a GPU must be from CuPy or PyTorch, not {type(array)}")
    return sys.modules["cupy"]


def has_integers(array: Any) -> bool:
    return not array.is_floating_point() if is_tensor(array) else library_of(array).asarray(array).dtype.kind in "iub"


def dense(array: Any, name: str, dimensions: int = 3, keep_counts: bool = False) -> Any:
    """In C order, and float32 unless uint16 may stay. It copies only an array that is not so already."""
    if is_tensor(array):
        torch = sys.modules["torch"]
        is_real = not array.is_complex()
        kind = torch.uint16 if keep_counts and array.dtype == torch.uint16 else torch.float32
        result = array.detach().to(kind).contiguous() if is_real else array
    else:
        library = library_of(array)
        array = library.asarray(array)
        is_real = array.dtype.kind in "iubf"
        kind = np.uint16 if keep_counts and array.dtype.kind == "u" and array.itemsize <= 2 else np.float32
        result = library.asarray(array, kind, order="C") if is_real else array
    if not is_real:
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if result.ndim != dimensions:
        raise ValueError(f"{name} must have {dimensions} dimensions, not {result.ndim}")
    return result


def on_host(array: Any) -> NDArray[Any]:
    if is_tensor(array):
        return np.asarray(array.detach().cpu())
    return np.asarray(array if gpu_of(array) is None else array.get())


def stacked(first: Any, second: Any) -> Any:
    if first.shape != second.shape:
        raise ValueError(f"the images have the shapes {tuple(first.shape)} and {tuple(second.shape)}")
    return (sys.modules["torch"] if is_tensor(first) else library_of(first)).stack([first, second])


def result_array(out: Any, like: Any, shape: tuple[int, int, int]) -> Any:
    """`out` if there is one, or else a new array of the same library and on the same device as `like`."""
    if out is not None:
        is_dense = out.is_contiguous() if is_tensor(out) else out.flags.c_contiguous
        if not is_dense or not str(out.dtype).endswith("float32") or getattr(out, "requires_grad", False):
            raise ValueError("out must be a plain float32 array in C order")
        return out
    if is_tensor(like):
        return like.new_empty(shape, dtype=sys.modules["torch"].float32)
    if gpu_of(like) is None:
        return np.empty(shape, np.float32)
    with like.device:
        return library_of(like).empty(shape, np.float32)
