"""`python -m benchmarks [SUITE[.CASE] ...]` runs the `bench_*` functions of the `bench_*` modules."""

import pkgutil
import sys
from importlib import import_module

import benchmarks

if __name__ == "__main__":
    modules = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    named = [argument for argument in sys.argv[1:] if argument != "--full"]  # A suite looks for that itself.
    for wanted in named or [name.removeprefix("bench_") for name in modules if name.startswith("bench_")]:
        suite, _, case = wanted.partition(".")
        for name, function in vars(import_module(f"benchmarks.bench_{suite}")).items():
            if name.startswith("bench_") and case in ("", name.removeprefix("bench_")):
                print(f"\n## {suite}.{name.removeprefix('bench_')}")
                function()
