"""`tilesat.optimize` and the command, which need no Triton."""

import subprocess
import sys

import pytest
import tilesat

SINE = """tt.func @f(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %sum = arith.addf %x, %zero : f32
  %sine = math.sin %sum : f32
  tt.return %sine : f32
}"""


@pytest.mark.parametrize(
    ("fast_math", "is_kept"), [(False, True), ("arcp", True), (True, False), ("arcp,nsz", False), (["nsz"], False)]
)
def test_fast_math_flags(fast_math, is_kept):
    assert ("arith.addf" in tilesat.optimize(SINE, "sunrise", fast_math)) == is_kept


def test_rules_can_be_added_and_switched_off(doubling):
    assert "math.sin" not in tilesat.optimize(SINE, "sunrise", rules=doubling)
    assert "math.sin" not in tilesat.optimize(SINE, "sunrise", rules=[doubling.parent], default_rules=False)
    assert "math.sin" in tilesat.optimize(SINE, "sunrise", rules=doubling, disabled="mine")
    assert "math.sin" in tilesat.optimize(SINE, "sunrise", rules=doubling, overrides={"math.sin": 0})


def test_bad_ir_is_an_error_with_its_place():
    with pytest.raises(tilesat.BadInputError, match=r":4:\d+"):
        tilesat.optimize(SINE.replace("sin %sum", "sin %missing"))


def test_an_error_in_a_rule_file_names_that_file(doubling):
    doubling.write_text("(rule mine (math.sine ?x) => ?x)")
    with pytest.raises(tilesat.BadInputError, match=r"mine\.rules:1:"):
        tilesat.optimize(SINE, rules=doubling)


def test_the_command_passes_on_its_arguments_and_status():
    command = [sys.executable, "-m", "tilesat", "targets"]
    assert "sm90" in subprocess.run([*command, "list"], capture_output=True, text=True, check=True).stdout
    assert subprocess.run([*command, "show", "sm9"], capture_output=True, check=False).returncode == 2
