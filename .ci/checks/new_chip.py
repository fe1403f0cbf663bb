"""The chip of docs/new-chip.md on the corpus: it has no hazard, and uses its integer commands and its own op."""

import json
import re
from collections import Counter

from common import CORPUS, KERNEL_FOLDERS, ROOT, batch, expect, finish, scratch, tilesat

guide = (ROOT / "docs/new-chip.md").read_text()
files = dict(re.findall(r"^```\w+ (kestrel\.\w+)\n(.*?)^```", guide, re.MULTILINE | re.DOTALL))

with scratch() as folder:
    for name, text in files.items():
        (folder / name).write_text(text)
    target, out = str(folder / "kestrel.toml"), folder / "out"
    kernels = batch([CORPUS / name for name in KERNEL_FOLDERS], target, out, "--rules", folder / "kestrel.rules")
    costs = json.loads(tilesat("cost", out, "--target", target, "--json").stdout)["kernels"]

failed, hazardous = (sum(bool(kernel[key]) for kernel in kernels) for key in ("error", "hazards"))
expect(failed + hazardous == 0, f"of {len(kernels)} kernels, {failed} fail and {hazardous} have a hazard")
users = Counter(command for cost in costs for command in cost["instructions"])
for command in "k.vadd", "k.vmul.w", "k.vcmp", "k.vsilu":
    expect(users[command] > 0, f"{users[command]} kernels use {command}")
finish()
