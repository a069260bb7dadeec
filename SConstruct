"""Builds the model, the replay engine and the C++ tests."""

import os
from pathlib import Path

env = Environment(ENV=os.environ, CXX=os.environ.get("CXX", "g++"))
env.Append(
    CPPPATH=["#src", "#tests/cpp"],
    CXXFLAGS=["-std=c++17", "-O2", "-fPIC", "-Wall", "-Wextra"],
    LIBS=["crypto", "z", "lzma", "zstd", "pthread"],
)


def objects(*folders):
    return [
        env.Object(f"build/obj/{source.with_suffix('.o')}", str(source))
        for folder in folders
        for source in sorted(Path(folder).rglob("*.cc"))
    ]


core = objects("src/mem/secure/base", "src/mem/secure/nvmm", "src/replay")
for suite in sorted(Path("tests/cpp").glob("*/")):
    program = env.Program(
        f"build/tests/{suite.name}",
        objects(suite) + core,
        LIBS=["gtest_main", "gtest", *env["LIBS"]],
    )
    env.Alias("tests", program)
