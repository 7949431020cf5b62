"""A product and a copy as Triton compiles them for gfx1250, so that its layouts check the emulator's.

Prints the instructions of interest that the kernels have.
"""
import re

import numpy as np
from without_pytorch import Tensor, language as tl, triton
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.amd.gfx1250 import mbarrier, tdm

SIZE, DEPTH = 32, 256
# The encodings of 0, 1, 2, 3, -1 and -2.
VALUES = np.array([0, 1, 2, 3, -1, -2])
FP8 = np.array([0x00, 0x38, 0x40, 0x44, 0xb8, 0xc0], np.uint8)
FP4 = np.array([0, 2, 4, 5, 10, 12], np.uint8)


@triton.jit
def tile(pointer, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    return pointer + tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]


@triton.jit
def scaled_product(out, a, a_scales, b, b_scales, N: tl.constexpr, K: tl.constexpr):
    result = tl.dot_scaled(tl.load(tile(a, N, K)), tl.load(tile(a_scales, N, K // 32)), "e4m3",
                           tl.load(tile(b, K // 2, N)), tl.load(tile(b_scales, N, K // 32)), "e2m1")
    tl.store(tile(out, N, N), result)


@gluon.jit
def padded_copy(out, source, rows, columns, N: gl.constexpr):
    padded: gl.constexpr = gl.PaddedSharedLayout.with_identity_for([[N, 4]], [N, N], [1, 0])
    blocked: gl.constexpr = gl.BlockedLayout([1, 4], [4, 8], [4, 1], [1, 0])
    lds = gl.allocate_shared_memory(gl.float32, [N, N], padded)
    barrier = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(barrier, 4)
    tensor = tdm.make_tensor_descriptor(source, (rows, columns), (columns, 1), (N, N), padded)
    tdm.async_load(tensor, [3, 4], lds, mbarrier=barrier)
    mbarrier.wait(barrier, 0)
    row = gl.arange(0, N, gl.SliceLayout(1, blocked))
    column = gl.arange(0, N, gl.SliceLayout(0, blocked))
    gl.store(out + row[:, None] * N + column[None, :], lds.load(blocked))
    tdm.async_wait(0)


def check(kernel, expected, *arguments):
    out = Tensor(np.zeros((SIZE, SIZE), np.float32))
    code = kernel[(1,)](out, *arguments).asm["amdgcn"]
    np.testing.assert_array_equal(out.numpy(), expected)
    print(*sorted(set(re.findall(r"\b(?:v_wmma|ds_load_tr|tensor_load)\w+", code))))


rng = np.random.default_rng(0)
a, b = rng.integers(0, 6, (SIZE, DEPTH)), rng.integers(0, 6, (DEPTH, SIZE))
exponents = rng.integers(-2, 3, (2, SIZE, DEPTH // 32))
a_scales, b_scales = (Tensor((127 + part).astype(np.uint8), tl.uint8) for part in exponents)
factors = np.repeat(2.0 ** exponents, 32, axis=2)
check(scaled_product, (VALUES[a] * factors[0]) @ (VALUES[b] * factors[1].T), Tensor(FP8[a], tl.uint8),
      a_scales, Tensor(FP4[b[0::2]] | FP4[b[1::2]] << 4, tl.uint8), b_scales, SIZE, DEPTH)

source = rng.standard_normal((30, 28), dtype=np.float32)
check(padded_copy, np.pad(source[3:, 4:], [(0, 5), (0, 8)]), Tensor(source), 30, 28, SIZE)
