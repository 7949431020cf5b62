"""Runs a Triton softmax through its own AMD driver, with no PyTorch. `unmasked` lets the load overrun."""
import ctypes
import os
import sys
import types

import numpy as np

# Triton asks torch only for the class of a tensor, the current device and its stream.
sys.modules["torch"] = types.SimpleNamespace(Tensor=type("Tensor", (), {}))

import triton  # noqa: E402
import triton.language as tl  # noqa: E402
from triton.backends.amd.driver import HIPDriver  # noqa: E402

hip = ctypes.CDLL(os.environ["TRITON_LIBHIP_PATH"])


class Driver(HIPDriver):
    def __init__(self):
        sys.modules["torch"].cuda = types.SimpleNamespace(get_device_capability=None, set_device=None,
                                                          current_device=lambda: 0, current_stream=None)
        super().__init__()
        self.get_current_stream = lambda device: 0


class Tensor:
    dtype = tl.float32

    def __init__(self, array):
        self.array = array
        self.pointer = ctypes.c_void_p()
        self.size = ctypes.c_size_t(array.nbytes)
        assert hip.hipMalloc(ctypes.byref(self.pointer), self.size) == 0
        assert hip.hipMemcpyHtoD(self.pointer, array.ctypes, self.size) == 0

    def data_ptr(self):
        return self.pointer.value

    def ptr_range(self):
        return self.array.nbytes

    def numpy(self):
        assert hip.hipMemcpyDtoH(self.array.ctypes, self.pointer, self.size) == 0
        return self.array


@triton.jit
def softmax(out, rows, width, BLOCK: tl.constexpr, MASKED: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    places = tl.program_id(0) * width + columns
    row = tl.load(rows + places, mask=columns < (width if MASKED else BLOCK))  # @load
    row = tl.where(columns < width, row, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + places, powers / tl.sum(powers), mask=columns < width)


triton.runtime.driver.set_active(Driver())
values = np.random.default_rng(0).standard_normal((4, 1000), dtype=np.float32)
result = Tensor(np.zeros_like(values))
softmax[(4,)](result, Tensor(values), 1000, BLOCK=1024, MASKED="unmasked" not in sys.argv)
np.testing.assert_allclose(result.numpy(), np.exp(values) / np.exp(values).sum(1, keepdims=True), rtol=1e-5)
print("done")
