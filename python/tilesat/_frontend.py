"""The TTIR of a `@triton.jit` function, from Triton's frontend alone."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from triton._C.libtriton import ir, passes
from triton.backends import backends
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime.jit import JITFunction

from ._ir import new_context
from ._program import BadInputError, TilesatError

# The frontend needs some backend's options, and a vendor's Triton may have no backend but its own. None is run.
DEVICES = [("cuda", 90, 32), ("hip", "gfx942", 64), ("npu", "Ascend910B4", 0), ("txda", 0, 0), ("tang", 0, 32)]


def ttir(kernel: Any, signature: Mapping[str, str] | Iterable[str], constants: Mapping[str, object]) -> str:
    while not isinstance(kernel, JITFunction):
        if not hasattr(kernel, "fn"):
            raise BadInputError(f"expected a `@triton.jit` function or MLIR text, and not {kernel!r}")
        kernel = kernel.fn
    source, backend = _source(kernel, signature, constants), _backend()
    options, context = backend.parse_options({}), new_context(backend)
    module = _call(
        source.make_ir,
        target=backend.target,
        options=options,
        codegen_fns=_call(getattr(backend, "get_codegen_implementation", lambda: {}), options=options),
        module_map=getattr(backend, "get_module_map", dict)(),
        context=context,
    )
    # These are the passes that every backend's `ttir` stage has.
    manager = ir.pass_manager(context)
    common, own = passes.common, passes.ttir
    for add in (common.add_inliner, own.add_combine, common.add_canonicalizer, own.add_reorder_broadcast):
        add(manager)
    for add in (common.add_cse, common.add_symbol_dce):
        add(manager)
    try:
        manager.run(module, "advise")
    except TypeError:
        # Older releases take no name for the run.
        manager.run(module)
    return str(module)


def _call(function: Callable[..., Any], **arguments: Any) -> Any:
    """Passes those of the arguments that this release of Triton takes."""
    return function(**{name: arguments[name] for name in inspect.signature(function).parameters if name in arguments})


def _backend() -> Any:
    for device in (GPUTarget(*device) for device in DEVICES):
        for backend in backends.values():
            if backend.compiler.supports_target(device):
                return backend.compiler(device)
    raise TilesatError(f"this Triton has no backend that tilesat knows, but only: {', '.join(backends)}")


def _source(kernel: Any, signature: Mapping[str, str] | Iterable[str], constants: Mapping[str, object]) -> Any:
    names, title = kernel.arg_names, kernel.__name__
    defaults = {it.name: it.default for it in kernel.params if it.is_constexpr and it.default is not inspect._empty}
    constants = {**defaults, **constants}
    variables = [name for name in names if name not in constants]
    if unset := [it.name for it in kernel.params if it.is_constexpr and it.name not in constants]:
        raise BadInputError(f"`constants` lacks a value for {', '.join(unset)}")
    if not isinstance(signature, Mapping):
        types = signature.replace(",", " ").split() if isinstance(signature, str) else list(signature)
        types = [each for each in types if each != "constexpr"]
        if len(types) != len(variables):
            raise BadInputError(f"`signature` has {len(types)} type(s), but {title} takes: {', '.join(variables)}")
        signature = dict(zip(variables, types, strict=True))
    if unknown := [str(name) for name in (*signature, *constants) if name not in names]:
        raise BadInputError(f"{title} has no parameter {', '.join(unknown)}")
    if untyped := [name for name in variables if signature.get(name, "constexpr") == "constexpr"]:
        raise BadInputError(f"`signature` lacks a type for {', '.join(untyped)}")

    if "constexprs" in inspect.signature(ASTSource).parameters:
        return ASTSource(kernel, {it: "constexpr" if it in constants else signature[it] for it in names}, constants)
    # Up to Triton 3.2 the signature leaves the constants out, and 3.1 numbers the parameters.
    key = str if "module_map" in inspect.signature(ASTSource.make_ir).parameters else names.index
    return ASTSource(kernel, {key(it): signature[it] for it in variables}, {key(it): constants[it] for it in constants})
