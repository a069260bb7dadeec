"""Parts, plug-ins and earlier releases' files, on the real gem5."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import secnvm
from secnvm import kernels
from secnvm.gem5.binary import find_gem5

ROOT = Path(__file__).resolve().parents[3]
V1 = ROOT / "tests/python/compatibility/v1"
KERNEL = {"kernel_size": 200, "kernel_operations": 20}
SMALL = KERNEL | {"l1": "1KiB", "l2": "2KiB", "llc": "4KiB"}

try:
    GEM5 = find_gem5()
except secnvm.InputError as error:
    pytest.skip(f"PARTS IN GEM5 ARE NOT TESTED: {error}", allow_module_level=True)


def crash(scheme, **params):
    params["baseline"] = scheme.split(",")[0]
    return secnvm.crash("btree", scheme, engine="gem5", params=SMALL, **params)


def gem5(folder, *arguments):
    command = [GEM5, f"--outdir={folder}", "--dot-config=", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_schemes_keep_their_own_parts_and_a_plug_in_recovers(stop_loss):
    xts, sbmf, own = (r.metrics for r in crash("xts,sbmf,stop_loss", plugins=stop_loss))
    for found in (xts, sbmf, own):
        assert found["recovered"] == found["points"] > 50
    assert xts["nvm_writes"] == xts["persists"] == xts["writeback_persists"]
    assert xts["nvm_reads"] == xts["nvm_reads_data"] > 0
    assert sbmf["tree_updates"] == 5 * sbmf["persists"]
    assert own["skipped_counters"] > 0


def test_eadr_persists_nothing_while_the_pool_fits_the_caches(caplog):
    eadr, plain = secnvm.crash(
        "btree", "eadr,secure_wb", engine="gem5", params=KERNEL, points=3
    )
    assert eadr.metrics["persists"] == 0 < plain.metrics["persists"]
    assert eadr.metrics["recovered"] == eadr.metrics["points"] > 0
    assert eadr.metrics["drain_lines"] > 20
    assert "eadr leaves out the processor's caches" in caplog.text


def test_designs_on_a_counter_tree_recover():
    asit, star = (record.metrics for record in crash("asit,star"))
    for found in (asit, star):
        assert found["recovered"] == found["points"] > 50
    assert asit["nvm_writes_scheme"] >= asit["persists"] > 0


def test_what_is_set_wins_over_a_schemes_default():
    (record,) = crash("sbmf", tree_levels=9, counters="monolithic", macs="ecc")
    found = record.metrics
    assert found["recovered"] == found["points"] > 50
    assert found["nvm_writes_mac"] == found["counter_overflows"] == 0
    assert found["tree_updates"] == 6 * found["persists"]
    # The usual default, but not this scheme's.
    (record,) = crash("xts", macs="separate")
    assert record.metrics["nvm_writes_mac"] == record.metrics["persists"] > 0


@pytest.mark.parametrize("scheme", ["xts", "sbmf"])
def test_a_kernel_recovers_its_structure_from_write_backs(scheme, tmp_path):
    params = KERNEL | {"persist_on": "writeback"}
    quiet = {"params": params, "engine": "gem5", "baseline": scheme}
    (whole,) = secnvm.crash("btree", scheme, **quiet)
    assert whole.metrics["recovered"] == whole.metrics["points"] > 100
    middle = whole.metrics["cycles"] // 2
    secnvm.crash("btree", scheme, at=middle, dump=tmp_path / "image", **quiet)
    pool = kernels.pool("btree", params)
    held = secnvm.MemoryImage(tmp_path / "image").read(pool.address, pool.size)
    assert 3 < kernels.recover("btree", held, params).operations < 17


@pytest.mark.parametrize("mistake", ["early_root", "deadlock"])
def test_a_broken_rule_names_the_scheme_and_the_cycle(mistake):
    plugin = ROOT / "tests/programs/plugins/misbehaving.cc"
    with pytest.raises(secnvm.RunError, match=r"^scheme misbehaving \w+ at cycle \d"):
        crash("misbehaving", plugins=plugin, mistake=mistake)


def test_released_simobjects_keep_their_parameters_and_methods(tmp_path):
    (tmp_path / "names.py").write_text(
        f"import json, sys; sys.path.insert(0, {str(ROOT / 'configs')!r})\n"
        "import m5, secnvm_gem5; secnvm_gem5.load()\n"
        f"for name, old in json.load(open({str(V1 / 'names.json')!r}))"
        "['sim_objects'].items():\n"
        "    kind = getattr(m5.objects, name)\n"
        "    exported = [each.name for each in kind.cxx_exports]\n"
        "    now = {*kind._params.keys(), *kind._ports.keys(), *exported, *dir(kind)}\n"
        "    assert set(old.split()) <= now, (name, set(old.split()) - now)\n"
    )
    gem5(tmp_path, "names.py")


def test_a_released_checkpoint_restores_its_counters_and_caches(tmp_path):
    shutil.copytree(V1 / "gem5", tmp_path, dirs_exist_ok=True)
    link = ["gcc", "-nostdlib", "-static", "-o", "hot", "hot.S"]
    subprocess.run(link, cwd=tmp_path, check=True)
    script = ROOT / "tests/programs/restore.py"
    printed = gem5(tmp_path, script, "pipeline", "restore", "checkpoint", "./hot")
    old = json.loads((tmp_path / "restored.json").read_text())["stats"]
    assert old.items() <= json.loads(printed.splitlines()[-1])["stats"].items()
    assert old["counter_overflows"] > 0 == old["counter_cache_misses"]


def test_the_config_script_writes_all_that_it_did(tmp_path):
    subprocess.run(
        ["gcc", "-nostdlib", "-static", "-o", tmp_path / "hot", V1 / "gem5/hot.S"],
        check=True,
    )
    options = ("--scheme=triad", "--set=tree_levels=auto", "--empty-environment")
    gem5(tmp_path, ROOT / "configs/secure_nvmm.py", *options, "--", "./hot")
    old, new = (
        json.loads((p / "secnvm.json").read_text()) for p in (V1 / "gem5", tmp_path)
    )
    assert old["params"].items() <= new["params"].items()
    assert old["stats"].keys() <= new["stats"].keys()
    assert old["stats"]["tree_updates"] == new["stats"]["tree_updates"]
    assert (new["format"], new["status"], new["scheme"]) == (1, 0, "triad")
