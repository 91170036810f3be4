"""The processor that kernels are compiled for, and the loading of their machine code."""

import ctypes
import os
from functools import cache
from typing import NamedTuple

import llvmlite.binding as llvm

from mdscli.native.kinds import EntryPoint

_ENTRY_TYPE = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.py_object)


class Processor(NamedTuple):
    triple: str
    name: str
    features: str


@cache
def processor() -> Processor:
    """Return this machine's processor, or the one that numba's environment variables put in its place."""
    name = os.environ.get("NUMBA_CPU_NAME")
    features = os.environ.get("NUMBA_CPU_FEATURES", "" if name == "generic" else _host_features())
    return Processor(llvm.get_process_triple(), name or llvm.get_host_cpu_name(), features)


def _host_features() -> str:
    try:
        features = llvm.get_host_cpu_features()
    except RuntimeError:  # LLVM cannot list them on some ARM systems, and then goes by the processor's name
        return ""
    if os.environ.get("NUMBA_ENABLE_AVX") == "0":
        features.update({name: False for name in features if name.startswith("avx")})
    return features.flatten()


def target_machine() -> llvm.TargetMachine:
    """Return a code generator with the settings that numba uses for code that is loaded into memory.

    The large code model, which `jitdefault` means on 64-bit processors, lets that code lie at any distance
    from its constants and from the C library. ARM's usual model reaches only 4 GB.
    """
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, name, features = processor()
    target = llvm.Target.from_triple(triple)
    relocation = "static" if target.name.startswith("x86") else "pic" if "ppc" in target.name else "default"
    return target.create_target_machine(name, features, 3, relocation, codemodel="jitdefault", jit=True)


@cache
def _engine() -> llvm.ExecutionEngine:
    """It owns all loaded code. On ARM, llvmlite's default memory manager keeps an object's parts together."""
    llvm.check_jit_execution()
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())


def link(object_code: bytes, symbol: str) -> EntryPoint:
    """Load an object file, and return its function of this name."""
    engine = _engine()
    engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
    engine.finalize_object()
    return _ENTRY_TYPE(engine.get_function_address(symbol))
