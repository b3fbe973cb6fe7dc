"""Devices stay open from call to call, with their kernels and working memory."""

import atexit
import functools
from collections.abc import Callable, Mapping
from typing import Any

from conetrack import _core
from conetrack._arrays import gpu_of

type Progress = Callable[[str, float], object]

DEVICE_KEYWORDS = [name for name, *_ in _core.keywords["DeviceSettings"]]


@functools.lru_cache(maxsize=8)
def opened(**settings: object) -> _core.Device:
    return _core.Device(settings)


def split_off_device(settings: Mapping[str, Any], array: object = None) -> tuple[_core.Device, dict[str, Any]]:
    """The device that the settings name, by default the array's, and the other settings."""
    others = dict(settings)
    own = {name: others.pop(name, None) for name in DEVICE_KEYWORDS}
    if own["device"] in (None, "auto"):
        own["device"] = None if gpu_of(array) is None else f"cuda:{gpu_of(array)}"
    return opened(**own), others


def keep_started(device: str | None) -> None:
    """A job on files opens its own device, which would start CUDA anew if no other were open."""
    split_off_device({"device": device})


def devices() -> dict[str, str]:
    """The names that `device` takes, each with its description. The first is the default."""
    return _core.devices()


@atexit.register
def release_devices() -> None:
    """Gives back the GPU memory that is kept for the next call."""
    opened.cache_clear()
