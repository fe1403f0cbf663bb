"""The hook, with real Triton and no GPU."""

import shutil
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from types import SimpleNamespace

import pytest
import tilesat
import triton
import triton.language as tl
from kernels import H100, VERSION, source
from tilesat._program import executable
from triton.backends.compiler import GPUTarget
from triton.runtime.jit import MockTensor

VERSIONED = "tilesat.versioned"


@triton.jit
def sines(out, width, height):
    index = tl.program_id(0) * 512 + tl.arange(0, 512)
    tl.store(out + index, tl.sin((index // width % height).to(tl.float32)))


def compiled(target=H100, **options):
    return triton.compile(source(sines, "*fp32 i64 i64"), target=target, options=options)


def test_kernels_are_optimized_between_enable_and_disable():
    before = compiled()
    tilesat.enable(target="sm90")
    during = compiled()
    tilesat.disable()
    assert VERSIONED in during.asm["ttir"]
    assert VERSIONED not in before.asm["ttir"]
    assert during.asm["cubin"] != before.asm["cubin"] == compiled().asm["cubin"]
    assert "test_hook.py" in during.asm["ptx"]


@pytest.mark.skipif(VERSION < (3, 5), reason="AMD's backend needs the linker of ROCm")
def test_another_backend_is_hooked_too():
    tilesat.enable(target="sunrise")
    assert VERSIONED in compiled(GPUTarget("hip", "gfx942", 64)).asm["ttir"]


def test_each_setting_has_its_own_cache_entry(doubling):
    hashes = [compiled().hash]
    for settings in [{}, {"fast_math": "nsz"}, {"target": "sunrise"}, {"rules": doubling}, {"default_rules": False}]:
        tilesat.enable(**settings)
        hashes.append(compiled().hash)
    assert len(set(hashes)) == len(hashes)
    tilesat.enable()
    assert compiled().hash == hashes[1]


def test_a_rule_file_counts_as_it_was_when_enabled(doubling):
    tilesat.enable(rules=doubling)
    doubling.write_text("; Nothing is left.")
    assert "math.sin" not in compiled().asm["ttir"]
    tilesat.enable(rules=doubling)
    assert "math.sin" in compiled().asm["ttir"]


def test_another_build_of_the_program_has_its_own_cache_entry(stand_in):
    hashes = set()
    for build in "12":
        stand_in(f'exec "$REAL" "$@" # {build}')
        tilesat.enable()
        hashes.add(compiled().hash)
    assert len(hashes) == 2


def test_a_cached_kernel_is_not_optimized_again_and_the_model_knows_its_warps(stand_in, tmp_path):
    stand_in(f'echo "$@" >> {tmp_path}/calls; exec "$REAL" "$@"')
    tilesat.enable()
    assert compiled(num_warps=2).hash == compiled(num_warps=2).hash
    assert (tmp_path / "calls").read_text().count("num_warps=2") == 1


def test_a_function_that_was_called_before_is_compiled_again(monkeypatch):
    driver = SimpleNamespace(
        get_current_device=lambda: 0, get_current_stream=lambda _: 0, get_current_target=lambda: H100
    )
    monkeypatch.setitem(
        vars(triton.runtime.driver), "_active" if "_active" in vars(triton.runtime.driver) else "active", driver
    )

    def is_versioned():
        return VERSIONED in sines.warmup(MockTensor(tl.float32), (1 << 40) + 1, (1 << 40) + 1, grid=(1,)).asm["ttir"]

    assert not is_versioned()
    tilesat.enable()
    assert is_versioned()
    tilesat.disable()
    assert not is_versioned()


@pytest.mark.parametrize(
    "script",
    ["echo 'out of luck' >&2; exit 1", "kill -9 $$", "exit 0", '"$REAL" "$@" | sed s/tt.store/tt.shop/'],
    ids=["fails", "is killed", "says nothing", "writes what Triton rejects"],
)
def test_a_failure_gives_a_warning_and_the_original_each_time(stand_in, script):
    original = compiled().asm["cubin"]
    stand_in(script)
    tilesat.enable()
    for _ in range(2):
        with pytest.warns(tilesat.TilesatWarning, match="sines"):
            assert compiled().asm["cubin"] == original


def test_a_program_that_has_gone_gives_a_warning(tmp_path, monkeypatch):
    monkeypatch.setenv("TILESAT_BINARY", str(shutil.copy(executable(), tmp_path)))
    tilesat.enable()
    executable().unlink()
    with pytest.warns(tilesat.TilesatWarning, match="No such file"):
        assert VERSIONED not in compiled().asm["ttir"]


def test_wrong_settings_are_refused_and_the_old_ones_stay():
    tilesat.enable()
    for settings in [{"target": "sm9"}, {"fast_math": "quick"}, {"rules": "missing.rules"}, {"disabled": "nothing"}]:
        with pytest.raises(tilesat.BadInputError):
            tilesat.enable(**settings)
    with warnings.catch_warnings():
        warnings.simplefilter("error", tilesat.TilesatWarning)
        assert VERSIONED in compiled().asm["ttir"]


@pytest.mark.skipif(VERSION < (3, 6), reason="Triton has no such hook")
def test_the_users_own_stage_hook_still_runs(monkeypatch):
    seen = []

    def hook(*args):
        seen.extend(args[:1])
        # From 3.7 on, it is also asked for a cache key.
        return "key", "hash"

    monkeypatch.setattr(triton.knobs.runtime, "add_stages_inspection_hook", hook)
    tilesat.enable()
    assert VERSIONED in compiled().asm["ttir"]
    assert len(seen) == 1


def test_a_gpu_that_the_model_was_not_made_for_gets_a_warning_unless_the_target_was_named():
    a100 = GPUTarget("cuda", 80, 32)
    tilesat.enable()
    with pytest.warns(tilesat.TilesatWarning, match=r"not made for this GPU \(cuda 80\)"):
        assert VERSIONED in compiled(a100).asm["ttir"]
    tilesat.enable(target="sm90")
    assert VERSIONED in compiled(a100).asm["ttir"]


def test_a_misspelt_feature_gets_a_warning():
    with pytest.warns(tilesat.TilesatWarning, match="did you mean `simt`"):
        tilesat.enable(overrides={"features": "smit"})


def test_every_thread_has_the_hook():
    tilesat.enable()
    with ThreadPoolExecutor() as pool:
        assert VERSIONED in pool.submit(compiled).result().asm["ttir"]


def test_the_summary_says_what_changed_and_why_the_rest_did_not():
    tilesat.enable(default_rules=False)
    left = compiled()
    tilesat.enable()
    changed = compiled()
    for _ in ("compiled", "cached"):
        first, second = tilesat.summary()
        assert (first.name, first.hash, first.status) == ("sines", left.hash, "unchanged")
        assert (second.hash, second.status) == (changed.hash, "changed") and second.cost_after < second.cost_before
        assert "1 changed, 1 unchanged" in str(tilesat.summary()) and "no rule made it" in str(first)
        del tilesat._summary._kernels[changed.hash]
        compiled()


def compiled_elsewhere():
    return VERSIONED in compiled().asm["ttir"]


def test_a_task_for_a_worker_process_takes_the_hook_along_and_brings_the_summary_back():
    tilesat.enable()
    task = tilesat._torch._Task(compiled_elsewhere)
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        assert pool.submit(task).result()
        assert [kernel.status for kernel in tilesat.summary()] == ["changed"]
        tilesat.disable()
        assert not pool.submit(task).result()
