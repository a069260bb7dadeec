"""Non-temporal stores, the three flushes, syncs and file mappings."""

import random
from pathlib import Path

import pytest

import secnvm

EXPLICIT = {"flush": "explicit"}
# Table III's latencies, as docs/replay.md adds them up.
L1_HIT, TO_MEMORY_AND_BACK = 2, 118


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def measure(workload, scheme="secure_wb", **options):
    if isinstance(workload, str):
        Path("t").write_text(workload.replace(";", "\n"))
        workload = "./t"
    return secnvm.run(workload, scheme, baseline=scheme, **options)[0].metrics


def whole_lines(count):
    return "".join(f"I 1;S {4096 + 32 * n} 32 nt;" for n in range(2 * count))


@pytest.mark.parametrize(
    ("text", "writes", "reads"),
    [
        ("S 64 8 nt;F", 1, 1),
        ("S 64 32 nt;S 96 32 nt;F;F", 1, 0),
        ("S 96 64 nt;F", 2, 2),
        ("S 64 64 nt;F;S 64 64 nt;F", 2, 0),
        ("S 64 8;S 72 8 nt;F;C 64", 1, 1),
        ("S 64 64 nt;S 64 8;C 64", 2, 1),
        ("S 64 64 nt;C 64", 1, 0),
        (whole_lines(16), 0, 0),
        (whole_lines(20), 4, 0),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_non_temporal_stores_merge_and_read_only_what_they_leave(text, writes, reads):
    metrics = measure(f"I 1;{text}")
    assert (metrics["nvm_writes_data"], metrics["line_reads"]) == (writes, reads)


def test_only_a_fence_waits_for_non_temporal_lines():
    def cycles(text):
        return measure(text, "insecure", device="ideal", persist_latency=0)["cycles"]

    assert cycles("I 1;S 64 64 nt;F;" * 100) > 100 * TO_MEMORY_AND_BACK
    assert cycles(whole_lines(100) + "F") < 100 * TO_MEMORY_AND_BACK / 8


@pytest.mark.parametrize(
    ("access", "misses", "fences"),
    [
        ("C 64", 1, 0),
        ("C 64 clflushopt", 2, 0),
        ("c 64 CLFLUSH", 2, 1),
        ("S 64 8 nt", 2, 0),
    ],
)
def test_all_but_clwb_evict_the_line(access, misses, fences):
    metrics = measure(f"I 1;S 64 8;{access};I 1000;L 64 8")
    assert (metrics["llc_misses"], metrics["nvm_writes_data"]) == (misses, 1)
    assert metrics["fences"] == fences


def test_a_sync_flushes_the_lines_written_in_its_range():
    # More lines than a batch holds, twice each; two are flushed already.
    text = "P 0x100000 2MiB mapped;" + "".join(
        f"I 1;S {0x100000 + 4096 * page} 4096;" for page in [*range(300)] * 2
    )
    text += "C 0x101000;S 0x101040 64 nt;S 64 8;Y 0x101000 2MiB;Y 0x101000 2MiB"
    metrics = measure(text, "insecure", device="ideal")
    assert metrics["flushes"] == metrics["nvm_writes_data"] == 299 * 64
    assert metrics["fences"] == 2


def test_a_sync_does_not_flush_what_the_skip_wrote():
    text = "P 0 4096 mapped;I 1;S 0 8;I 1;S 64 8;I 1;S 128 8;I 1;Y 0 4096"
    assert [measure(text, skip=n)["flushes"] for n in range(4)] == [3, 2, 1, 0]


@pytest.mark.parametrize(
    "params",
    [
        {},
        EXPLICIT,
        {"fence": "durable"} | EXPLICIT,
        {"fence": "durable", "persist_on": "writeback"},
    ],
)
def test_every_crash_among_these_operations_recovers(params):
    chance, text = random.Random(1), "P 0 4096 mapped;"
    operations = [
        "S {} 8",
        "S {} 64 nt",
        "S {} 8 nt",
        "L {} 8",
        "C {}",
        "F",
        "Y 0 4096",
    ]
    for _ in range(400):
        operation = chance.choice([*operations, "C {} clflush", "C {} clflushopt"])
        text += f"I 3;{operation.format(64 * chance.randrange(12))};"
    Path("t").write_text(text.replace(";", "\n"))
    params = params | {"epoch_commit": "atomic", "mshrs": 2}
    schemes = "sp" if "persist_on" in params else "sp,o3"
    for record in secnvm.crash("./t", schemes, params=params):
        assert record.metrics["recovered"] == record.metrics["points"] > 0


def test_mapped_persists_mappings_and_marks_while_they_last(caplog):
    stores = "I 1;S 64 8;S 4096 8;S 8192 8;"
    text = f"P 4096 64 mapped;{stores}P 8192 64;{stores}V 4096 64 mapped;{stores}"
    assert measure(text, persistent="mapped")["persistent_stores"] == 1 + 2 + 1
    assert measure(text)["persistent_stores"] == 3 + 1 + 1
    assert not caplog.text
    measure("P 4096 64 mapped;I 1;S 64 8", persistent="mapped")
    assert "none persists" in caplog.text


@pytest.mark.parametrize("workload", ["gcc", "P 64 8;I 1;S 64 8", "0x40 W;0x80 R"])
def test_mapped_is_refused_where_no_mapping_can_be_seen(workload):
    Path("t").write_text(workload.replace(";", "\n"))
    with pytest.raises(secnvm.InputError, match="persistent=mapped does not fit"):
        secnvm.run("./t" if ";" in workload else workload, persistent="mapped")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("L 64 8 nt", "t:1: unexpected 'nt'"),
        ("C 64 clflush clflushopt", "t:1: unexpected 'clflushopt'"),
        ("Y 64 8 mapped", "t:1: unexpected 'mapped'"),
        ("P 64 4096 mapped 8192", "t:1: a mapping with a place must be of whole pages"),
        ("V 0 4096 mapped 8192", "t:1: unexpected '8192'"),
        ("I 1;Y 64 8", "before any file is mapped"),
    ],
)
def test_a_misplaced_word_is_refused(text, message):
    with pytest.raises(secnvm.InputError, match=message):
        measure(text)


@pytest.mark.parametrize(
    "name",
    [
        "mov",
        "clwb",
        "movnti",
        "movntps",
        "movntdq",
        "maskmovdqu",
        "vmovntpd",
        "vmovntdq",
    ],
)
def test_a_non_temporal_store_persists_with_no_flush(program, name):
    if name[0] == "v" and " avx " not in Path("/proc/cpuinfo").read_text():
        pytest.skip("no AVX")
    metrics = measure([program("nontemporal"), name], "o3", **EXPLICIT)
    assert metrics["persists"] == (0 if name == "mov" else 1000)


@pytest.mark.parametrize(("kind", "in_gem5"), [("f", 294_689), ("o", 134_306)])
def test_a_flush_that_evicts_takes_as_long_as_in_gem5(program, kind, in_gem5):
    metrics = measure([program("reuse", "-mclwb", "-mclflushopt"), kind], "pipeline")
    assert metrics["cycles"] == pytest.approx(in_gem5, rel=0.05)
    assert metrics["llc_misses"] >= 1000


@pytest.mark.parametrize(
    ("action", "flushed", "persistent"),
    [
        ("msync", 5, 15),
        ("async", 0, 15),
        ("fsync", 8, 15),
        ("fdatasync", 7, 15),
        ("munmap", 8, 15),
        ("mremap", 8, 15),
        ("replace", 5, 12),
        ("write", 7, 15),
        ("reopen", 7, 15),
        ("dup", 7, 15),
        ("sync", 15, 15),
        ("reuse", 7, 15),
        ("dsync", 0, 15),
        ("read", 0, 15),
        ("futex", 0, 15),
        ("twice", 8, 15),
        ("move", 8, 15),
        ("reuse_address", 8, 15),
    ],
)
def test_a_program_syncs_its_shared_mappings(
    program, caplog, action, flushed, persistent
):
    metrics = measure([program("files"), action], persistent="mapped")
    assert metrics["nvm_writes_data"] == flushed
    assert metrics["persistent_stores"] == persistent
    synced = action in ("write", "reopen", "dup", "sync", "dsync")
    assert ("writes with system calls" in caplog.text) == synced
    assert ("such as read" in caplog.text) == (action == "read")


@pytest.mark.parametrize(
    ("way", "wear"),
    [("file", 1), ("window", 1), ("same", 8), ("moving", 8), ("growing", 8)],
)
def test_a_page_of_a_file_is_one_memory_wherever_it_is_mapped(program, way, wear):
    metrics = measure([program("segments"), way])
    assert (metrics["nvm_writes_data"], metrics["wear_data"]) == (8 * 16, wear)


def test_an_access_may_cross_into_a_page_that_was_mapped_elsewhere():
    text = "P 0x9000 4096 mapped 0x101000;I 1;S 0x9000 8;P 0 8KiB mapped 0x100000;"
    metrics = measure(text + "I 1;S 0xffc 8;L 0xffc 8;Y 0x100000 8KiB")
    assert metrics["llc_misses"] == metrics["nvm_writes_data"] == 2


def test_memory_that_takes_a_files_address_is_another_unless_frames_are_fixed():
    text = "P 0 4096 mapped 0x100000;I 1;S 0 8;V 0 4096 mapped;I 1;L 0 8;Y 0x100000 64"
    for page_map, misses in (("first_touch", 2), ("identity", 1)):
        metrics = measure(text, page_map=page_map)
        assert (metrics["llc_misses"], metrics["nvm_writes_data"]) == (misses, 1)


@pytest.mark.parametrize("page_map", ["first_touch", "identity"])
@pytest.mark.parametrize("place", ["0x1000", "0x100000"])
def test_a_sync_finds_a_line_whichever_mapping_was_used_last(page_map, place):
    text = f"P 0x1000 4096 mapped {place};I 1;S 0x1000 8;"
    text += f"P 0x9000 4096 mapped {place};I 1;L 0x9040 8;Y {place} 4096"
    assert measure(text, page_map=page_map)["nvm_writes_data"] == 1


def test_a_part_of_a_page_has_no_place_of_its_own():
    text = "P 0x1000 4096 mapped 0x100000;P 0x1800 64 mapped;I 1;S 0x1800 8;"
    assert measure(text + "Y 0x1800 64;Y 0x100800 64")["nvm_writes_data"] == 1


def test_a_dump_follows_a_mapping_that_moves():
    Path("t").write_text(
        "P 0x1000 8KiB mapped 0x100000\nI 1\nS 0x1fff 2 value=0x0201\n"
        "V 0x1000 8KiB mapped\nP 0x5000 1MiB mapped 0x100000\nI 1\n"
    )
    secnvm.crash("./t", "sp", at="1M", dump="image")
    assert secnvm.MemoryImage("image").read(0x5FFF, 2) == b"\1\2"


def test_a_dump_shows_each_page_where_it_was_mapped_last():
    Path("t").write_text(
        "P 0x1000 4096 mapped 0x100000\nI 1\nS 0x1000 1 value=1\n"
        "P 0x1000 4096 mapped 0x200000\nI 1\nS 0x1000 1 value=2\n"
        "P 0x1000 4096 mapped 0x300000\nI 1\nS 0x1000 1 value=3\n"
        "P 0x5000 4096 mapped 0x100000\nI 1\nS 0x5001 1 value=4\n"
        "P 0x6000 4096 mapped 0x100000\nI 1\nL 0x6000 1\n"
        "P 0x5000 4096 mapped 0x100000\nI 1\nL 0x5000 1\n"
    )
    secnvm.crash("./t", "sp", at="1M", dump="image")
    image = secnvm.MemoryImage("image")
    assert (image.read(0x1000, 2), image.read(0x5000, 2)) == (b"\3\0", b"\1\4")


@pytest.mark.parametrize(
    ("action", "syncs"),
    [("msync", 1), ("async", 0), ("fsync", 2), ("sync", 1), ("unmapped", 0)],
)
def test_the_summary_counts_the_calls_that_sync_a_mapping(program, action, syncs):
    assert secnvm.trace([program("files"), action], "t").syncs == syncs


@pytest.mark.parametrize("way", ["nt", "msync"])
def test_libpmem_writes_each_line_that_it_copies_once(program, caplog, way):
    metrics = measure([program("pmdk_copy", "-lpmem"), way])
    assert metrics["nvm_writes_data"] == 100 * 64
    assert "whole heap persists" in caplog.text


def test_libpmemobj_persists_its_log_however_it_writes_it(program, monkeypatch, caplog):
    def persists(*arguments, **options):
        command = [program("pmdk_transactions", "-lpmemobj"), *arguments]
        options |= EXPLICIT | {"charge_overflow": False}
        return measure(command, "coalescing", **options)["persists"]

    monkeypatch.setenv("PMEM_IS_PMEM_FORCE", "1")
    marked, mapped = persists("marked"), persists(persistent="mapped")
    monkeypatch.setenv("PMEM_NO_MOVNT", "1")
    assert marked == mapped == persists("marked") == pytest.approx(7000, abs=5)
    assert not caplog.text


def test_libpmemobj_needs_no_marks_with_mapped(program, monkeypatch, caplog):
    monkeypatch.setenv("PMEM_IS_PMEM_FORCE", "1")
    command = [program("pmdk_transactions", "-lpmemobj")]
    assert (
        1 < secnvm.run(command, "sp", persistent="mapped")[0].metrics["slowdown"] < 1.2
    )
    assert not caplog.text
    (record,) = secnvm.run(command, "sp", instructions="100K")
    assert record.metrics["slowdown"] > 10
    assert "whole heap persists" in " ".join(record.provenance["warnings"])


@pytest.mark.parametrize("scheme", ["secure_wb", "o3"])
def test_the_rest_of_a_partly_written_line_comes_from_the_device(tmp_path, scheme):
    path = tmp_path / "partial.trace"
    path.write_text("".join(f"I 9\nS {64 * n} 8 nt\nF\n" for n in range(100)))
    assert secnvm.run(path, scheme)[0].metrics["nvm_reads_data"] == 100
