"""Advice from a `@triton.jit` function, and that following it pays."""

import linecache

import pytest
import tilesat
import triton
import triton.language as tl

TYPES = {"x": "*fp32", "y": "*fp32", "stride": "i32"}


@triton.jit
def copy(x, y, stride, BLOCK: tl.constexpr = 1024):
    lanes = tl.arange(0, BLOCK)
    values = tl.load(x + lanes * lanes)
    tl.store(y + lanes, tl.sigmoid(values) + tl.cumsum(values, 0))


@triton.jit
def row_sum(x, y, BLOCK: tl.constexpr):
    values = tl.load(x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))
    tl.store(y + tl.program_id(0), tl.sum(values / tl.max(values, 0), 0))


def quoted(place):
    return linecache.getline(place.source_file, place.source_line).strip()


def test_the_dearest_line_comes_first_with_its_cause():
    advised = tilesat.advise(copy, TYPES, {"BLOCK": 256}, target="tx81")
    assert quoted(advised[0]) == "values = tl.load(x + lanes * lanes)"
    assert "a DMA for each element" in advised[0].cause and "tl.arange" in advised[0].fix
    assert advised[0].share > 0.5 and advised.floor < advised.cost_after <= advised.cost_before
    assert quoted(advised[0]) in str(advised) and advised[0].source in str(advised)
    # An op from Triton's own library is shown at its call.
    assert any("tl.cumsum" in advice.cause and "tl.cumsum(values, 0)" in quoted(advice) for advice in advised)


def test_types_may_come_in_order_and_the_hook_changes_nothing():
    by_name = tilesat.advise(copy, TYPES, target="tx81")
    tilesat.enable("tx81")
    tuned = triton.heuristics({"BLOCK": lambda _: 64})(copy)
    assert tilesat.advise(tuned, TYPES.values(), target="tx81") == by_name


def test_a_small_tile_is_given_fewer_warps():
    advised = tilesat.advise(row_sum, "*fp32, *fp32", {"BLOCK": 128}, overrides={"num_warps": 8})
    assert any("num_warps=1" in advice.fix for advice in advised)


@pytest.mark.parametrize(
    ("signature", "constants", "message"),
    [
        ({"x": "*fp32"}, {"BLOCK": 8}, "lacks a type for y"),
        (["*fp32", "*fp32"], {}, "lacks a value for BLOCK"),
        (["*fp32"], {"BLOCK": 8}, "takes: x, y"),
        (["*fp32", "*fp32"], {"BLOCK": 8, "SIZE": 8}, "no parameter SIZE"),
    ],
)
def test_a_wrong_signature_is_an_error(signature, constants, message):
    with pytest.raises(tilesat.BadInputError, match=message):
        tilesat.advise(row_sum, signature, constants)
