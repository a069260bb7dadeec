"""Code that was written against an earlier release's headers."""

import subprocess
from pathlib import Path

import secnvm

V1 = Path(__file__).with_name("v1")


def test_its_triad_runs_as_a_plug_in_like_the_built_in_one(caplog):
    options = {"instructions": "20K", "triad_levels": 3, "bmt_cache": "1KiB"}
    (frozen,) = secnvm.crash("gcc", "triad", plugins=[V1 / "triad.cc"], **options)
    assert "replaces the built-in nvmm scheme triad" in caplog.text
    assert list(frozen.provenance["plugins_sha256"]) == [str(V1 / "triad.cc")]
    assert frozen.metrics == secnvm.crash("gcc", "triad", **options)[0].metrics
    assert frozen.metrics["nvm_writes_tree"] >= 3 * frozen.metrics["persists"] > 0


def test_what_a_plug_in_finds_does_not_depend_on_earlier_runs(tmp_path):
    def copy_of(original, name):
        (tmp_path / f"{name}.cc").write_text(f"""
            #include "mem/secure/nvmm/scheme.hh"
            using namespace secnvm::nvmm;
            const Schemes copy({{"{name}", "", {{}}, {{}}, [](auto &parts) {{
                return findScheme("{original}").create(parts); }}, Scheme::recover}});
            """)
        return cycles(name, plugins=tmp_path / f"{name}.cc")

    def cycles(scheme, **more):
        return secnvm.run("gcc", scheme, instructions="5K", **more)[0].metrics["cycles"]

    assert copy_of("pipeline", "sp") == cycles("pipeline") < cycles("sp")
    assert copy_of("sp", "mine") == cycles("sp")


def test_its_include_paths_and_names_compile(root):
    headers = ["scheme", "scheme_storage", "crash/crash_image"]
    headers += ["schemes/sp", "schemes/pipeline", "schemes/o3"]
    paths = [f"mem/secure/nvmm/{name}.hh" for name in headers]
    paths += [
        f"mem/secure/{name}.hh"
        for name in ("base/random", "block/tree", "block/policy", "kv/scheme")
    ]
    paths += ["replay/trace/writer.hh", "replay/trace/format.h"]
    code = "".join(f'#include "{path}"\n' for path in paths)
    code += """
        using namespace secnvm::nvmm;
        void use(secnvm::replay::TraceWriter &writer, Persist &p, CrashImage &image) {
            writer.add(secnvm::replay::Record{}, secnvm::replay::Timing{});
            secnvm::LineData block = image.peek(image.layout.counterAddr(p.line));
            Counter counter = image.registers.reencryption.counterFor(block, p.line);
            setMinor(block, p.line, p.page->minors[secnvm::lineInPage(p.line)]);
            setWord(block, macSlot(p.line), image.cipher.mac(block, p.line, counter));
            counter = counterOf(image.cipher.applyPad(block, 0, counter), p.line);
            SchemeInfo sp = findScheme(registeredSchemes()[MacBlocksPerPage].name);
            registerScheme({"mine", "", sp.traits, {}, sp.create, sp.recover});
            block[minorWordOffset(p.line)] >>= minorShift(p.line) % 8;
            secnvm::kv::findScheme(secnvm::kv::registeredSchemes()[0].name);
        }"""
    command = ["g++", "-std=c++17", "-fsyntax-only", f"-I{root}/src", "-xc++", "-"]
    done = subprocess.run(command, input=code, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
