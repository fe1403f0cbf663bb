"""Holds the quirks of the `tx81` target to the vendor's compiler: it must refuse or miscompile each one's kernel.

    python benches/tx81_quirks.py path/to/tsingmicro-opt

A kernel's integer arguments are those that its comment names, and its buffers hold small numbers of both signs. The
right answer is that of tilesat's interpreter.
"""

from __future__ import annotations

import argparse
import json
import re
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tx81_runs import Job, add_answers, describe, execute, judge, parse_arguments

from common import ROOT, expect, finish, scratch, tilesat  # isort: skip

ELEMENTS = 4096


def write_launch(kernel: Path) -> None:
    text = kernel.read_text()
    name, parameters = re.findall(r"@(\w+)\((.*?)\)", text)[0]
    values = dict(re.findall(r"%(\w+) = (-?\d+)", text.partition("tt.func")[0]))
    programs = max(map(int, re.findall(r"(\d+) programs", text)), default=1)
    args, buffers = [], {}
    data: dict[str, np.ndarray] = {}
    for parameter, pointer, elem in re.findall(r"%(\w+): (!tt\.ptr<)?(\w+)", parameters):
        if pointer:
            numbers = (np.arange(ELEMENTS) * 37 + 11 * len(data)) % 101 - 30
            data[parameter] = (numbers if elem[0] == "i" else numbers / 4).astype(judge.DTYPES[elem]).view(np.uint8)
            buffers[parameter] = {"dtype": elem, "bytes": len(data[parameter])}
            args.append({"type": "ptr", "buffer": parameter, "offset": 0})
        else:
            args.append({"type": elem, "value": int(values[parameter])})
    launch, contents = kernel.with_suffix(".launch.json"), kernel.with_suffix(".safetensors")
    launch.write_text(json.dumps({"kernel": name, "grid": [programs, 1, 1], "args": args, "buffers": buffers}))
    save_file(data, contents)
    add_answers(kernel)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    args = parse_arguments(parser)
    shown = tilesat("targets", "show", "tx81").stdout.partition("quirk that is off")[0]
    kinds = dict(re.findall(r"^([\w-]+) +(hazard|refusal) ", shown, re.MULTILINE))
    with scratch() as folder:
        for name, kind in kinds.items():
            (folder / f"{name}.ttir").write_text((ROOT / f"targets/quirks/{name}.ttir").read_text())
            if kind == "hazard":
                write_launch(folder / f"{name}.ttir")
        for name, result in execute(args, {name: Job(folder / f"{name}.ttir") for name in kinds}).items():
            expect(
                result["status"] == ("wrong" if kinds[name] == "hazard" else "does-not-lower"),
                f"{name}: {describe(result)}",
            )
    finish()


if __name__ == "__main__":
    main()
