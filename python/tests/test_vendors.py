"""The hook in the vendors' backends, for which stand_ins.py stands in."""

import os
from contextlib import suppress
from pathlib import Path

import kernels
import pytest
import stand_ins
import tilesat
import triton


def compiled(kernel, device, **options):
    return triton.compile(kernels.source(kernel, kernels.TYPES), target=device, options=options)


def last():
    return tilesat.summary()[-1]


@pytest.fixture
def tx81(monkeypatch):
    return stand_ins.Tx81.register(monkeypatch)


def test_tx81_is_picked_and_its_next_stage_gets_ops_that_the_context_lacks(tx81, capfd):
    tilesat.enable()
    kernel = compiled(kernels.upsampled, tx81)
    assert last().status == "changed"
    assert kernel.asm["coreir"] == kernel.asm["ttir"]
    compiled(kernels.sigmoid, tx81)
    assert "tensor." in compiled(kernels.hinted, tx81).asm["coreir"]
    assert capfd.readouterr().err == ""


def test_a_backend_that_takes_no_tensor_ops_gets_none():
    tilesat.enable(target="tx81")
    assert "tensor." not in compiled(kernels.upsampled, kernels.H100).asm["ttir"]
    assert last().status == "changed"


def test_the_precision_mode_is_passed_on_and_is_in_the_cache_key(tx81, stand_in, tmp_path, monkeypatch):
    stand_in(f'echo "$@" > {tmp_path}/call; exec "$REAL" "$@"')
    tilesat.enable()

    def mode(**options):
        compiled(kernels.upsampled, tx81, **options)
        return (tmp_path / "call").read_text().partition("precision_mode=")[2][0]

    assert mode() == "0"
    monkeypatch.setenv("PRECISION_PRIORITY", "yes")
    assert mode() == "2"
    monkeypatch.setenv("PRECISION_MODE", "1")
    assert mode() == "1"
    assert mode(precision_mode="0") == "0"


def test_a_later_stage_that_refuses_only_the_optimized_kernel_gets_the_original(tx81, monkeypatch):
    original = compiled(kernels.upsampled, tx81).asm

    def make_binary(_, text, metadata):
        if text != original["llir"]:
            raise RuntimeError("out of registers")
        return stand_ins.StandIn.make_binary(_, text, metadata)

    monkeypatch.setattr(stand_ins.Tx81, "make_binary", make_binary)
    tilesat.enable()
    with pytest.warns(tilesat.TilesatWarning, match="`so` stage.*out of registers"):
        kernel = compiled(kernels.upsampled, tx81)
    assert [kernel.asm[stage] for stage in ("ttir", "coreir", "so")] == [original[s] for s in ("ttir", "coreir", "so")]
    assert last().status == "failed"


def test_a_kernel_that_fails_either_way_raises_its_own_error(tx81, monkeypatch):
    monkeypatch.setattr(stand_ins.Tx81, "make_coreir", lambda *_: 1 / 0)
    tilesat.enable()
    with pytest.raises(ZeroDivisionError):
        compiled(kernels.upsampled, tx81)


def test_a_backend_with_no_target_is_left_alone_with_a_warning(monkeypatch):
    monkeypatch.setattr(stand_ins.Tx81, "device", stand_ins.GPUTarget("abacus", 1, 1))
    device = stand_ins.Tx81.register(monkeypatch)
    original = compiled(kernels.upsampled, device).hash
    tilesat.enable()
    with pytest.warns(tilesat.TilesatWarning, match="no target for this backend"):
        assert compiled(kernels.upsampled, device).hash == original


@pytest.mark.skipif(
    kernels.VERSION != (3, 2) or "TRITON_ADAPTER_OPT" not in os.environ, reason="needs Ascend's program and its Triton"
)
def test_ascend_runs_tilesat_between_two_halves_of_its_command(monkeypatch, tmp_path):
    program = tmp_path / "adapter"
    program.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls; exec "$TRITON_ADAPTER_OPT" "$@"')
    program.chmod(0o755)
    monkeypatch.setattr(stand_ins.AscendByCommand, "program", str(program))
    device = stand_ins.AscendByCommand.register(monkeypatch)
    tilesat.enable()
    assert "func.func" in compiled(kernels.upsampled, device).asm["ttadapter"]
    first, second = (tmp_path / "calls").read_text().splitlines()
    assert "unstructure" in first and "to-linalg" in second and "bubble-up" not in first + second
    assert last().status == "changed" and "extract" in last().reason


def test_ascend_runs_tilesat_between_two_halves_of_its_pass_manager(monkeypatch, stand_in, tmp_path, doubling):
    doubling.write_text("(rule mine (math.exp ?x) => ?x)")
    stand_in(f'tee {tmp_path}/given | "$REAL" "$@"')
    device = stand_ins.AscendByPassManager.register(monkeypatch)
    original = compiled(kernels.sigmoid, device).asm["ttadapter"]
    tilesat.enable(rules=doubling)
    result = compiled(kernels.sigmoid, device).asm["ttadapter"]
    given = (tmp_path / "given").read_text()
    assert "tt.call" not in given, "the passes before bubble-up have run"
    assert "math.exp" in given and "math.exp" in original and "math.exp" not in result
    assert "tt.func private" not in result, "the passes after it have run"
    tilesat.disable()
    assert stand_ins.ir is triton._C.libtriton.ir


def test_ascend_falls_back_on_its_own_pass(monkeypatch, stand_in):
    device = stand_ins.AscendByPassManager.register(monkeypatch)
    original = compiled(kernels.sigmoid, device).asm["ttadapter"]
    stand_in("echo 'out of luck' >&2; exit 1")
    tilesat.enable()
    with pytest.warns(tilesat.TilesatWarning, match="out of luck"):
        kernel = compiled(kernels.sigmoid, device)
    assert kernel.asm["ttadapter"].count("\n    ") == original.count("\n    ")


def test_an_ascend_release_with_no_bubble_up_pass_is_named(monkeypatch):
    monkeypatch.setattr(stand_ins.AscendByPassManager, "make_linalg", lambda _, module: str(module))
    tilesat.enable()
    with pytest.warns(tilesat.TilesatWarning, match="no bubble-up pass"):
        compiled(kernels.sigmoid, stand_ins.AscendByPassManager.register(monkeypatch))


@pytest.mark.skipif(not os.environ.get("TILESAT_TEST_KERNELS"), reason="needs a list of .ttir files")
def test_every_real_kernel_that_improves_reaches_the_next_stage_of_tx81(tx81):
    paths = map(Path, os.environ["TILESAT_TEST_KERNELS"].split(os.pathsep))
    originals = {}
    for path in paths:
        # A kernel may be in the dialect of another release.
        with suppress(RuntimeError):
            originals[path] = triton.compile(stand_ins.FileSource(path), target=tx81).asm["coreir"]
    tilesat.enable()
    for path, original in originals.items():
        given = triton.compile(stand_ins.FileSource(path), target=tx81).asm["coreir"]
        optimized = tilesat.optimize(original, "tx81", overrides={"num_stages": 1})
        assert given == (optimized if last().status == "changed" else original)
    assert any(kernel.status == "changed" for kernel in tilesat.summary())
    print(f"of {len(originals)} kernels:", str(tilesat.summary()).partition("\n")[0])
