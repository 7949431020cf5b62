"""Lets Triton launch through its own AMD driver, with no PyTorch. Import it ahead of Triton."""
import ctypes
import os
import sys
import types
from typing import Any

# Triton asks torch only for the class of a tensor, the current device and its stream.
torch: Any = types.SimpleNamespace(Tensor=type("Tensor", (), {}))
sys.modules["torch"] = torch

import triton as triton  # type: ignore[import]  # noqa: E402
from triton import language as language  # noqa: E402
from triton.backends.amd.driver import HIPDriver  # type: ignore[import]  # noqa: E402

hip = ctypes.CDLL(os.environ["TRITON_LIBHIP_PATH"])


class Driver(HIPDriver):  # type: ignore[misc]
    def __init__(self) -> None:
        torch.cuda = types.SimpleNamespace(get_device_capability=None, set_device=None,
                                           current_device=lambda: 0, current_stream=None)
        super().__init__()
        self.get_current_stream = lambda device: 0


class Tensor:
    """A copy of a NumPy array on the device."""

    def __init__(self, array: Any, dtype: Any = language.float32) -> None:
        self.array = array
        self.dtype = dtype
        self.pointer = ctypes.c_void_p()
        self.size = ctypes.c_size_t(array.nbytes)
        assert hip.hipMalloc(ctypes.byref(self.pointer), self.size) == 0
        assert hip.hipMemcpyHtoD(self.pointer, array.ctypes, self.size) == 0

    def data_ptr(self) -> int | None:
        return self.pointer.value

    def ptr_range(self) -> int:
        return self.size.value

    def numpy(self) -> Any:
        assert hip.hipMemcpyDtoH(self.array.ctypes, self.pointer, self.size) == 0
        return self.array


triton.runtime.driver.set_active(Driver())
