"""Runs a Triton softmax. With the argument `unmasked`, its load runs past the last row."""
import sys

import numpy as np
from without_pytorch import Tensor, language as tl, triton


@triton.jit  # type: ignore[misc]
def softmax(out: tl.tensor, rows: tl.tensor, width: int, BLOCK: tl.constexpr, MASKED: tl.constexpr) -> None:
    columns = tl.arange(0, BLOCK)
    places = tl.program_id(0) * width + columns
    row = tl.load(rows + places, mask=columns < (width if MASKED else BLOCK))
    row = tl.where(columns < width, row, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + places, powers / tl.sum(powers), mask=columns < width)


values = np.random.default_rng(0).standard_normal((4, 1000), dtype=np.float32)
result = Tensor(np.zeros_like(values))
softmax[(4,)](result, Tensor(values), 1000, BLOCK=1024, MASKED="unmasked" not in sys.argv)
np.testing.assert_allclose(result.numpy(), np.exp(values) / np.exp(values).sum(1, keepdims=True), rtol=1e-5)
print("done")
