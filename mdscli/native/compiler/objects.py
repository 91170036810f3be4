"""Turn a kernel into an object file that needs only Python and the C library."""

import ctypes
from functools import cache

import llvmlite.binding as llvm

from mdscli.native.compiler.entry import entry_module
from mdscli.native.compiler.functions import compile_function, numba_type
from mdscli.native.compiler_process import Request
from mdscli.native.target import target_machine

# These helpers of numba's only call a function of the C library.
WRAPPERS = {f"numba_{name}": name for name in ["nextafter", "nextafterf", "ldexp", "ldexpf"]}

_code_generator = cache(target_machine)


def object_file(request: Request) -> bytes:
    arguments = tuple(numba_type(request.arguments).types)
    dispatcher = compile_function(request.kernel, request.sources, arguments)
    compiled = dispatcher.overloads[arguments]
    context = compiled.target_context
    callee = compiled.fndesc.llvm_func_name

    module = llvm.parse_assembly(dispatcher.inspect_llvm(arguments))
    entry = entry_module(context, request.symbol, dispatcher.__name__, callee, compiled.signature)
    module.link_in(llvm.parse_assembly(entry))
    _use_only_the_c_library(module)
    _hide_all_but(request.symbol, module)
    module.verify()
    return _code_generator().emit_object(module)


def _use_only_the_c_library(module: llvm.ModuleRef) -> None:
    """Refuse a kernel that calls a helper in numba's own C code, which a later run will not have loaded."""
    process = ctypes.CDLL(None)
    for function in module.functions:
        if function.name in WRAPPERS:
            function.name = WRAPPERS[function.name]
        if function.is_declaration and not (
            function.name.startswith("llvm.") or hasattr(process, function.name)
        ):
            raise NameError(f"a kernel cannot call {function.name}, which only numba has")


def _hide_all_but(symbol: str, module: llvm.ModuleRef) -> None:
    """numba's names are unique only within one process, so those of two object files could clash."""
    for value in *module.functions, *module.global_variables:
        if not value.is_declaration and value.name != symbol and not value.name.startswith("llvm."):
            value.linkage = "internal"
