"""The hook, with real Triton and no GPU."""

import shutil
import warnings
from types import SimpleNamespace

import pytest
import tilesat
import triton
import triton.language as tl
from tilesat._program import executable
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime.jit import MockTensor

H100 = GPUTarget("cuda", 90, 32)
VERSIONED = "tilesat.versioned"


@triton.jit
def sines(out, width, height):
    index = tl.program_id(0) * 512 + tl.arange(0, 512)
    tl.store(out + index, tl.sin((index // width % height).to(tl.float32)))


def compiled(target=H100, **options):
    source = ASTSource(sines, {"out": "*fp32", "width": "i64", "height": "i64"})
    return triton.compile(source, target=target, options=options)


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Puts a shell script in the program's place. It can call the real one as `$REAL`."""
    monkeypatch.setenv("REAL", str(executable()))

    def install(script):
        path = tmp_path / "stand-in"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv("TILESAT_BINARY", str(path))

    return install


def test_kernels_are_optimized_between_enable_and_disable():
    before = compiled()
    tilesat.enable(target="sm90")
    during = compiled()
    tilesat.disable()
    assert VERSIONED in during.asm["ttir"]
    assert VERSIONED not in before.asm["ttir"]
    assert during.asm["cubin"] != before.asm["cubin"] == compiled().asm["cubin"]
    assert "test_hook.py" in during.asm["ptx"]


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
    monkeypatch.setattr(triton.runtime.driver, "_active", driver)

    def is_versioned():
        return VERSIONED in sines.warmup(MockTensor(tl.float32), 1 << 40, 1 << 40, grid=(1,)).asm["ttir"]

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


def test_the_users_own_stage_hook_still_runs(monkeypatch):
    seen = []
    monkeypatch.setattr(triton.knobs.runtime, "add_stages_inspection_hook", lambda *args: seen.append(args))
    tilesat.enable()
    assert VERSIONED in compiled().asm["ttir"]
    assert len(seen) == 1
