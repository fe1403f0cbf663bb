"""Varied kernels go through the hook and on to machine code, whichever Triton this is."""

import re

import kernels
import pytest
import tilesat
import triton
from tilesat import _ir
from triton.compiler.compiler import make_backend


def compiled(kernel):
    options = {"debug": kernel is kernels.checked}
    return triton.compile(kernels.source(kernel, kernels.TYPES), target=kernels.H100, options=options)


@pytest.mark.parametrize("kernel", kernels.ALL, ids=lambda kernel: kernel.__name__)
def test_a_kernel_is_understood_and_compiled(kernel):
    tilesat.enable()
    result, record = compiled(kernel), tilesat.summary()[-1]
    assert result.asm["cubin"] and record.hash == result.hash
    assert "does not know" not in record.reason and "not legal" not in record.reason
    if kernel in kernels.DIVIDING:
        assert record.status == "changed" and "tilesat.versioned" in result.asm["ttir"]


def lanes_run_along(ttgir):
    """The distance in elements between the addresses of neighbouring lanes, in the first load of a `near_` kernel."""
    shape, layout = re.search(r"tt\.load .*tensor<([\dx]+)x!tt.ptr<f32>, (#blocked\d*)>", ttgir).groups()
    return None if "x" not in shape else int(re.search(rf"{layout} = .*\border = \[(\d)", ttgir)[1])


@pytest.mark.parametrize(("kernel", "near"), [(kernels.near_first_axis, 0), (kernels.near_last_axis, 1)])
def test_the_lanes_of_a_warp_end_up_along_the_near_axis(kernel, near):
    is_coalesced = lanes_run_along(compiled(kernel).asm["ttgir"]) == near
    tilesat.enable()
    asm = compiled(kernel).asm
    is_transposed = "tt.trans" in asm["ttir"]
    assert is_transposed != is_coalesced
    assert lanes_run_along(asm["ttgir"]) == (1 - near if is_transposed else near)
    assert "bar.sync" not in asm["ptx"]


@pytest.mark.parametrize(("kernel", "near"), [(kernels.near_first_axis, 0), (kernels.near_last_axis, 1)])
def test_with_no_probe_no_access_loses_its_coalescing(kernel, near, tmp_path):
    stock = compiled(kernel).asm
    (tmp_path / "k.ttir").write_text(text := tilesat.optimize(stock["ttir"]))
    asm = triton.compile(str(tmp_path / "k.ttir"), target=kernels.H100).asm
    axis = lanes_run_along(asm["ttgir"])
    if "tt.trans" in text or axis is None or lanes_run_along(stock["ttgir"]) == near:
        # A flat access has the last axis of its tile running fastest.
        assert (1 if axis is None else axis) == (1 - near if "tt.trans" in text else near)
    assert "bar.sync" not in asm["ptx"]


def test_a_barrier_that_tilesat_adds_is_compiled():
    tilesat.enable()
    asm = compiled(kernels.updated_in_place).asm
    assert ".barrier" in asm["ttir"] and "bar.sync" in asm["ptx"]


def test_every_target_answers_in_the_dialect_of_its_input():
    context = _ir.new_context(make_backend(kernels.H100))
    for kernel in kernels.ALL:
        options = {"debug": kernel is kernels.checked}
        source = kernels.source(kernel, kernels.TYPES)
        text = triton.compile(source, target=kernels.H100, options=options).asm["ttir"]
        for target in ("sunrise", "tx81"):
            # Only up to 3.2 does Triton's own context have the `tensor` dialect.
            overrides = {"lacks": "+tensor.*,+tle.*,+dsa.*" if kernels.VERSION > (3, 2) else "+tle.*,+dsa.*"}
            assert _ir.parse(tilesat.optimize(text, target, overrides=overrides), context).verify()
