"""Backends with the stages and the contexts of the vendors' own, but with none of their tools.

Each follows the `compiler.py` that its docstring names, as far as the stage after `ttir`.
"""

import dataclasses
import subprocess
import tempfile
from pathlib import Path
from types import ModuleType, SimpleNamespace

import triton
from triton._C.libtriton import ir, passes
from triton.backends.compiler import BaseBackend, GPUTarget
from triton.compiler import ASTSource


@dataclasses.dataclass(frozen=True)
class Options:
    debug: bool = False
    arch: str = ""
    num_warps: int = 0
    num_ctas: int = 0
    num_stages: int = 1
    enable_fp_fusion: bool = False
    extern_libs: None = None
    cluster_dims: tuple = (1, 1, 1)
    shared: int = 0
    allow_fp8e4nv: bool = False
    allow_fp8e4b15: bool = False
    allowed_dot_input_precisions: tuple = ("ieee",)
    default_dot_input_precision: str = "ieee"
    max_num_imprecise_acc_default: int = 0
    sanitize_overflow: bool = False
    supported_fp8_dtypes: tuple = ()
    instrumentation_mode: str = ""
    backend_name: str = "stand-in"
    precision_mode: str | None = None

    def hash(self):
        return repr(self)


def run(manager, module):
    try:
        manager.run(module)
    except TypeError:
        manager.run(module, "a name, which newer releases want")


class StandIn(BaseBackend):
    binary_ext = "so"

    @classmethod
    def register(cls, patch):
        patch.setitem(triton.backends.backends, cls.device.backend, SimpleNamespace(compiler=cls, driver=None))
        return cls.device

    @classmethod
    def supports_target(cls, target):
        return target.backend == cls.device.backend

    def parse_options(self, options):
        names = [field.name for field in dataclasses.fields(Options)]
        return Options(**{name: options[name] for name in names if name in options})

    def hash(self):
        return self.target

    def load_dialects(self, context):
        pass

    def get_codegen_implementation(self, *_):
        return {"min_dot_size": lambda *_: (1, 1, 1)}

    def get_module_map(self):
        return {}

    def pack_metadata(self, metadata):
        return ()

    def make_ttir(self, module, metadata):
        manager = ir.pass_manager(module.context)
        passes.common.add_inliner(manager)
        passes.ttir.add_combine(manager)
        passes.common.add_canonicalizer(manager)
        passes.ttir.add_reorder_broadcast(manager)
        passes.common.add_cse(manager)
        passes.common.add_licm(manager)
        passes.common.add_symbol_dce(manager)
        run(manager, module)
        return module

    def make_binary(self, text, metadata):
        metadata["name"] = "kernel"
        return text.encode()


class Tx81(StandIn):
    """FlagTree's third_party/tsingmicro, for Triton 3.3 and 3.6: `coreir` writes `str(module)` for `tsingmicro-opt`."""

    device = GPUTarget("txda", 1, 16)

    def add_stages(self, stages, options, *_):
        stages["ttir"] = self.make_ttir
        stages["coreir"] = lambda module, _: self.make_coreir(str(module))
        stages["txir"] = stages["llir"] = lambda text, _: str(text)
        stages["so"] = self.make_binary

    def make_coreir(self, text):
        return text


class AscendByCommand(StandIn):
    """triton-ascend 3.2.0: `ttadapter` is one `triton-adapter-opt` command."""

    device = GPUTarget("npu", "Ascend910B", 0)
    program = "triton-adapter-opt"

    def add_stages(self, stages, options, *_):
        stages["ttir"] = self.make_ttir
        stages["ttadapter"] = lambda module, _: self.make_linalg(module)
        stages["so"] = self.make_binary

    def make_linalg(self, module):
        with tempfile.TemporaryDirectory() as folder:
            source, result = Path(folder, "kernel.ttir.mlir"), Path(folder, "kernel.ttadapter.mlir")
            source.write_text(str(module))
            before = ["discrete-mask-access-conversion", "triton-to-annotation", "triton-to-unstructure"]
            before += ["triton-to-hivm", "triton-to-hfusion", "triton-to-llvm"]
            names = [*before, "bubble-up-operation", "triton-to-linalg=global-kernel=false named-ops=True"]
            command = [self.program, str(source), *(f"--{name}" for name in names), "-o", str(result)]
            subprocess.run(command, capture_output=True, check=True)
            return result.read_text()


# The bindings of the later releases. Common passes stand for the vendor's, so that it shows which of them ran.
ascend = ModuleType("ascend")
ascend.passes = ModuleType("passes")
ascend.passes.ttir = ModuleType("ttir")
ascend.passes.ttir.add_triton_to_unstructure = passes.common.add_inliner
ascend.passes.ttir.add_bubble_up_operation = passes.common.add_canonicalizer
ascend.passes.ttir.add_triton_to_linalg = passes.common.add_symbol_dce


class AscendByPassManager(AscendByCommand):
    """triton-ascend after 3.2.0: `ttadapter` is one pass manager, which changes the module in place."""

    def make_ttir(self, module, metadata):
        return module

    def make_linalg(self, module):
        manager = ir.pass_manager(module.context)
        manager.enable_debug()
        ascend.passes.ttir.add_triton_to_unstructure(manager)
        ascend.passes.ttir.add_bubble_up_operation(manager)
        ascend.passes.ttir.add_triton_to_linalg(manager)
        run(manager, module)
        return str(module)


class FileSource(ASTSource):
    """A `.ttir` file as if the front end had made it, so that it goes through the `ttir` stage too."""

    def __init__(self, path):
        self.path, self.name, self.ext = path, path.stem, "ttir"
        self.language = getattr(getattr(triton.backends.compiler, "Language", None), "TRITON", None)

    def hash(self):
        return str(self.path)

    def parse_options(self):
        return {}

    def make_ir(self, *args):
        module = ir.parse_mlir_module(str(self.path), args[-1])
        module.context = args[-1]
        return module
