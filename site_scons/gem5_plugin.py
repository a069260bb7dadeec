"""Compiles our SimObjects into a plug-in for a gem5 that is already built.

It reads the SConscript that gem5's own build reads under EXTRAS, so the two
routes cannot drift apart. The loader inside gem5 also imports this file, for
`library_name`, so it imports neither SCons nor, at its top, its neighbours.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

from secnvm.building import cache

SOURCES = Path(__file__).resolve().parent.parent / "src"
ADAPTERS = SOURCES / "mem/secure/gem5"
EMBED = ADAPTERS / "python/plugin_embed.cc"
GENERATOR = SOURCES.parent / "site_scons/gem5_generate.py"

# As in gem5's own build: these change the layout of its classes.
DEFINES = {
    ".debug": ["GEM5_DEBUG", "TRACING_ON=1"],
    ".opt": ["TRACING_ON=1"],
    ".fast": ["NDEBUG", "TRACING_ON=0"],
}


def binary_key(gem5_binary: Path) -> str:
    """A name that changes whenever this gem5 is built again."""
    binary = gem5_binary.resolve()
    status = binary.stat()
    return cache.key([str(binary), status.st_size, status.st_mtime_ns])


def library_name(gem5_binary: Path) -> str:
    """The plug-in's file name, which fits this binary and these sources only."""
    files = cache.with_includes([*_read_sconscript().sources, EMBED], SOURCES)
    files += [*sorted(ADAPTERS.glob("*.py")), ADAPTERS / "SConscript", GENERATOR]
    names = [os.path.relpath(path, SOURCES) for path in files]
    key = cache.key([binary_key(gem5_binary), names, *files, Path(__file__)])
    return f"secnvm-gem5-{key}.so"


@dataclass
class Contents:
    """What the SConscript declares."""

    sources: list[Path] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    # Each SimObject, with the module that declares it.
    sim_objects: list[tuple[str, str]] = field(default_factory=list)
    # Each debug flag, with its help and the flags that it stands for.
    flags: list[tuple[str, str, list[str]]] = field(default_factory=list)


def _read_sconscript() -> Contents:
    found = Contents()
    links: dict[str, Path] = {}

    def source(name: str, add_tags: str = "") -> None:
        top, _, rest = name.partition("/")
        found.sources.append(links[top] / rest if top in links else ADAPTERS / name)

    def sim_object(name: str, sim_objects: list[str]) -> None:
        found.sim_objects += [(each, Path(name).stem) for each in sim_objects]

    here = SimpleNamespace(srcnode=lambda: SimpleNamespace(abspath=str(ADAPTERS)))
    scope = {
        "Import": lambda *names: None,
        "Dir": lambda name: here,
        "VariantDir": lambda link, to, duplicate: links.update({link: Path(to)}),
        "Source": source,
        "SourceLib": found.libraries.append,
        "SimObject": sim_object,
        "DebugFlag": lambda name, text: found.flags.append((name, text, [])),
        "CompoundFlag": lambda name, of, text: found.flags.append((name, text, of)),
    }
    script = ADAPTERS / "SConscript"
    exec(compile(script.read_text(), script, "exec"), scope)
    return found


def _refuse(message: str) -> NoReturn:
    sys.exit(f"gem5-plugin: {message}")


@dataclass
class Gem5Tree:
    """The source tree and the build folder that a gem5 binary came from."""

    root: Path
    build: Path
    defines: list[str]

    @staticmethod
    def of(gem5_binary: Path) -> "Gem5Tree":
        binary = gem5_binary.resolve()
        if not binary.is_file():
            _refuse(f"there is no gem5 binary at {gem5_binary}")
        if binary.suffix not in DEFINES:
            _refuse(f"{binary} is not named gem5.opt, gem5.debug or gem5.fast")
        build = binary.parent
        if not (build / "gem5py_m5").is_file() or not (build / "params").is_dir():
            _refuse(
                f"{binary} is not in the folder where it was built; the plug-in "
                "needs gem5py_m5 and the generated headers that lie beside it"
            )
        for root in build.parents:
            if (root / "build_tools/sim_object_param_struct_cc.py").is_file():
                return Gem5Tree(root, build, DEFINES[binary.suffix])
        _refuse(f"no folder above {binary} holds gem5's sources")


def _python_headers(env: Any, gem5: Gem5Tree) -> str:
    """The headers of the Python inside gem5, which need not be ours."""
    with tempfile.NamedTemporaryFile("w", suffix=".py") as script:
        script.write("import sysconfig; print(sysconfig.get_path('include'))")
        script.flush()
        command = [str(gem5.build / "gem5py"), script.name]
        asked = subprocess.run(command, env=env["ENV"], capture_output=True, text=True)
    folder = asked.stdout.strip()
    if not Path(folder, "Python.h").is_file():
        _refuse(f"the headers of gem5's Python are missing: {folder or asked.stderr}")
    return folder


def _generate(env: Any, gem5: Gem5Tree, contents: Contents, out: Path) -> Any:
    """Runs gem5's generators of parameter classes and debug flags."""
    import units

    targets, commands = [], []

    def run(target: str, tool: str, before: list[str], after: list[str]) -> None:
        targets.append(str(out / target))
        script = str(gem5.root / "build_tools" / tool)
        commands.append([script, *before, targets[-1], *after])

    for name, module in contents.sim_objects:
        tool, module = "sim_object_param_struct", f"m5.objects.{module}"
        run(f"params/{name}.hh", f"{tool}_hh.py", [module], [])
        run(f"param_{name}.cc", f"{tool}_cc.py", [module], ["True"])
    for name, text, parts in contents.flags:
        arguments = [name, text, "False", ":".join(parts)]
        run(f"debug/{name}.hh", "debugflaghh.py", [], arguments)

    listed = units.text(env, out / "generators.json", [json.dumps(commands)])
    command = [gem5.build / "gem5py_m5", GENERATOR, ADAPTERS, listed[0].abspath]
    return env.Command(
        targets,
        [listed, *map(str, [GENERATOR, *sorted(ADAPTERS.glob("*.py"))])],
        env.Action([list(map(str, command))], "generating parameters and flags"),
    )


def add_targets(env: Any, gem5_binary: Path, output_folder: Path) -> Any:
    """Declares the plug-in, in `output_folder`, and returns its node."""
    import units

    gem5 = Gem5Tree.of(Path(gem5_binary))
    # The model's objects serve every gem5.
    common = Path(output_folder).resolve()
    out = common / binary_key(Path(gem5_binary))
    contents = _read_sconscript()

    env = env.Clone(ENV=dict(env["ENV"]), CPPPATH=[str(SOURCES)], LIBS=[])
    env["ENV"].pop("PYTHONHOME", None)
    env["ENV"]["PYTHONDONTWRITEBYTECODE"] = "1"
    env["ENV"]["PYTHONPATH"] = str(gem5.root / "build_tools")
    env.Replace(CXXFLAGS=["-std=c++17", "-pipe", "-fno-semantic-interposition"])
    env.Append(CXXFLAGS=os.environ.get("CXXFLAGS", "").split())
    env.Append(LINKFLAGS=os.environ.get("LDFLAGS", "").split())

    # gem5's headers are named by flags, so SCons does not scan them all. The
    # binary's key covers them instead.
    headers = [out, gem5.build, _python_headers(env, gem5)]
    headers += [gem5.root / each for each in ("src", "include", "ext")]
    headers += [gem5.root / "ext/pybind11/include"]
    defines = [*gem5.defines, "MAGIC_ENUM_RANGE_MAX=0x100"]
    generated = _generate(env, gem5, contents, out)
    if os.environ.get("SECNVM_GEM5_HEADERS_ONLY"):
        # For clang-tidy and editors, which need the headers but no library.
        flags = [f"-D{each}" for each in defines] + [f"-isystem{h}" for h in headers]
        return [generated, units.text(env, common / "compile_flags.txt", flags)]

    inside = env.Clone(CPPDEFINES=defines, CPPPATH=[str(SOURCES), str(out)])
    inside.Append(CXXFLAGS=["-fno-strict-aliasing"])
    for folder in headers:
        inside.Append(CXXFLAGS=["-I", env.Literal(str(folder))])

    # Three kinds of unit, so that a change compiles only what it touches.
    adapters = [each for each in contents.sources if ADAPTERS in each.parents]
    scripted = [each for each in adapters if EMBED.parent in each.parents]
    glue = units.includes([each for each in adapters if each not in scripted])
    glue += [f'#include "debug/{flag}.hh"' for flag, _, _ in contents.flags]
    bindings = units.includes([*scripted, EMBED])
    for sim_object, _ in contents.sim_objects:
        # Every generated file uses these two names.
        names = ("module_init", "embed_obj")
        bindings += [f"#define {each} {each}_{sim_object}" for each in names]
        bindings += [f'#include "param_{sim_object}.cc"']
        bindings += [f"#undef {each}" for each in names]

    objects = inside.SharedObject(
        units.text(env, out / "glue.cc", glue), CCFLAGS=["-O1"]
    )
    objects += inside.SharedObject(
        units.text(env, out / "bindings.cc", bindings), CCFLAGS=["-O0"]
    )
    env.Depends(objects, generated)

    folders: dict[str, list[Path]] = {}
    for each in contents.sources:
        if each not in adapters:
            parts = each.relative_to(SOURCES).parts
            folders.setdefault(parts[2 if parts[0] == "mem" else 0], []).append(each)
    for folder, sources in folders.items():
        objects += units.compiled(env, common / f"model_{folder}.cc", sources, ["-O2"])

    env["STATIC_AND_SHARED_OBJECTS_ARE_THE_SAME"] = True
    library = str(common / library_name(Path(gem5_binary)))
    return env.SharedLibrary(library, objects, SHLIBPREFIX="", LIBS=contents.libraries)
