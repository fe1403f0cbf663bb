"""Kernels of the corpus, written again as `tilesat advise --target tx81` says. Each keeps its parameters."""
# mypy: disable-error-code="untyped-decorator"

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import triton
import triton.language as tl


@triton.jit
def rows_for_a_flat_index(
    grad: tl.tensor,
    out: tl.tensor,
    outer_size: tl.tensor,
    inner_size: tl.tensor,
    dim_stride: tl.tensor,
    index: tl.tensor,
) -> None:
    """The address had `offs % inner_size`. The remainder now has the axis, and the quotient is a loop's counter."""
    lanes = tl.arange(0, 1024)
    for outer in range(tl.program_id(0), outer_size, tl.num_programs(0)):
        for start in range(0, inner_size, 1024):
            mask = start + lanes < inner_size
            values = tl.load(grad + outer * inner_size + start + lanes, mask)
            tl.store(out + outer * dim_stride + index * inner_size + start + lanes, values, mask)


@triton.jit
def an_axis_for_each_coordinate(source: tl.tensor, transposed: tl.tensor, flat: tl.tensor, xnumel: tl.tensor) -> None:
    """The addresses had `xindex % 12` and `xindex // 12 % 13`. Both are now axes, and 12 is moved as 8 + 4."""
    rows = tl.arange(0, 16)[:, None]
    for head in range(tl.program_id(0), xnumel // 156, tl.num_programs(0)):
        for part in tl.static_range(2):
            columns = part * 8 + tl.arange(0, 8 >> part)[None, :]
            values = tl.load(source + (head % 4 * 12 + head // 4 * 624) + rows * 48 + columns, rows < 13)
            tl.store(transposed + head * 12 + rows * 144 + columns, values, rows < 13)
            tl.store(flat + head * 156 + rows * 12 + columns, values, rows < 13)


@triton.jit
def commands_for_a_tangent(
    source: tl.tensor,
    out: tl.tensor,
    source_stride: tl.tensor,
    out_stride: tl.tensor,
    size: tl.tensor,
    tasks: tl.tensor,
    tiles: tl.tensor,
) -> None:
    """No command computed `libdevice.tan`, and the strides, which are 1, were known only at run time."""
    offsets = tl.program_id(0) * 256 + tl.arange(0, 256)
    angles = tl.load(source + offsets, offsets < size)
    tl.store(out + offsets, tl.sin(angles) / tl.cos(angles), offsets < size)


@triton.jit
def a_count_in_floats(source: tl.tensor, out: tl.tensor, width: tl.tensor, total: tl.tensor) -> None:
    """The flags were summed as `tl.int64`. A block has too few of them for `tl.float32` to round."""
    row, count = tl.program_id(0).to(tl.int64), tl.zeros((), tl.int64)
    for start in range(0, width, 1024):
        columns = start + tl.arange(0, 1024)
        mask = (row * width + columns < total) & (columns < width)
        values = tl.load(source + row * width + columns, mask, other=0)
        count += tl.sum(tl.where(values != 0, 1.0, 0.0)).to(tl.int64)
    tl.store(out + row, count)


@triton.jit
def only_bounds_in_the_mask(
    scores: tl.tensor, out: tl.tensor, batch_stride: tl.tensor, row_stride: tl.tensor, length: tl.tensor
) -> None:
    """The mask of the load also held the causal condition, which `tl.where` now applies to the values."""
    rows = tl.program_id(0) * 32 + tl.arange(0, 32)[:, None]
    columns = tl.program_id(1) * 32 + tl.arange(0, 32)[None, :]
    offsets, mask = tl.program_id(2) * batch_stride + rows * row_stride + columns, (rows < length) & (columns < length)
    tl.store(out + offsets, tl.where(columns > rows, -1e9, tl.load(scores + offsets, mask)), mask)


@triton.jit
def a_scan_as_dots(
    source: tl.tensor, sums_before: tl.tensor, out: tl.tensor, size: tl.tensor, tiles: tl.tensor
) -> None:
    """`tl.cumsum` ran on the scalar core. It is now dots with triangles of ones, within rows of 64 and across."""
    row, tile = tl.program_id(0).to(tl.int64), tl.program_id(1)
    i, j = tl.arange(0, 64)[:, None], tl.arange(0, 64)[None, :]
    offsets = tile * 4096 + tl.arange(0, 4096)
    values = tl.reshape(tl.load(source + row * size + offsets, offsets < size, other=0.0).to(tl.float32), (64, 64))
    sums = tl.dot(values, tl.where(i <= j, 1.0, 0.0), input_precision="ieee")
    totals = tl.dot(values, tl.full((64, 64), 1.0, tl.float32), input_precision="ieee")
    sums += tl.dot(tl.where(j < i, 1.0, 0.0), totals, input_precision="ieee")
    if tile > 0:
        sums += tl.load(sums_before + row * tiles + tile - 1)
    tl.store(out + row * size + offsets, tl.reshape(sums, (4096,)).to(tl.float16), offsets < size)


@dataclass(frozen=True)
class Followed:
    # In the corpus.
    original: str
    kernel: Any
    types: str


FOLLOWED = [
    Followed("flaggems/select_backward_kernel_2400", rows_for_a_flat_index, "*fp32 *fp32 i32 i32 i32 i32"),
    Followed("inductor/triton_poi_fused_bmm_transpose_view_97c9", an_axis_for_each_coordinate, "*fp16 *fp16 *fp16 i32"),
    Followed("flaggems/tan_func_0e2e", commands_for_a_tangent, "*fp32 *fp32 i32 i32 i32 i32 i32"),
    Followed("flaggems/count_nonzero_kernel_badf", a_count_in_floats, "*i32 *i64 i32 i32"),
    Followed("liger/mask_fwd_kernel_3450", only_bounds_in_the_mask, "*fp32 *fp32 i32 i32 i32"),
    Followed("flaggems/reduce_then_scan_block_scan_kernel_row_dbe6", a_scan_as_dots, "*fp16 *fp32 *fp16 i32 i32"),
]
