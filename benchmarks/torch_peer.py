"""Times normalised correlation by FFT in PyTorch, on a GPU."""

import functools
import importlib
import importlib.util
from collections.abc import Callable
from typing import Any

from benchmarks.timing import Mark, median_ms
from benchmarks.workloads import Matching


def is_available() -> bool:
    return importlib.util.find_spec("torch") is not None and importlib.import_module("torch").cuda.is_available()


def _matcher(torch: Any, work: Matching, padded: tuple[int, int]) -> Callable[[Any], Any]:
    rows, columns = work.size
    patterns = torch.rand(work.templates, rows, columns, device="cuda")
    patterns -= patterns.mean((1, 2), keepdim=True)
    patterns /= patterns.norm(dim=(1, 2), keepdim=True)
    spectra = torch.fft.rfft2(patterns, padded).conj().resolve_conj()

    def box_sums(values: Any) -> Any:
        table = torch.nn.functional.pad(values.cumsum(1).cumsum(2), (1, 0, 1, 0))
        tall = table[:, rows:] - table[:, :-rows]
        return tall[:, :, columns:] - tall[:, :, :-columns]

    def match(windows: Any) -> Any:
        centred = windows - windows.mean((1, 2), keepdim=True)
        scales = (box_sums(centred.square()) - box_sums(centred).square() / (rows * columns)).rsqrt()
        products = torch.fft.irfft2(torch.fft.rfft2(centred, padded)[:, None] * spectra, padded)
        return (products[..., : scales.shape[1], : scales.shape[2]] * scales[:, None]).flatten(2).max(2)

    return match


def mark(work: Matching, frames: int) -> Mark:
    """From the host to every template's peak there, with the better of two transform sizes. Templates are ready."""
    torch = importlib.import_module("torch")
    rows, columns = work.window()
    windows = torch.rand(frames, rows, columns)

    def peaks(match: Callable[[Any], Any]) -> list[Any]:
        return [part.cpu() for part in match(windows.cuda())]

    sizes = {(rows, columns), (-(-rows // 16) * 16, -(-columns // 16) * 16)}
    return Mark("PyTorch", min(median_ms(functools.partial(peaks, _matcher(torch, work, size))) for size in sizes))
