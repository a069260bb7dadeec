"""Each published design with one mistake in its own source, which must be caught."""

from dataclasses import dataclass

import pytest

import secnvm
from secnvm.building.paths import source_root
from secnvm.checking import examination, shrinking


@dataclass(frozen=True)
class Mistake:
    file: str
    right: str
    wrong: str
    fails: str
    # To save time, only this one is run.
    scenario: str = "tiny caches"


def overriding(file, base, name, member, *failure):
    right = f"const SchemeRegistration<{base}> {name}("
    wrong = f"""struct Broken_{name} : {base} {{ using {base}::{base}; {member} }};
        const SchemeRegistration<Broken_{name}> {name}("""
    return Mistake(f"schemes/{file}.cc", right, wrong, *failure)


NO_COUNTER = """void admitted(Persist &p) override
    { OrderedUpdates::admitted(p); p.writeCounter = false; }"""
BOASTS = "Guarantee guarantee(Guarantee) const override { return {}; }"

MISTAKES = {
    "leaf": overriding(
        "leaf", "OrderedUpdates", "leafScheme", NO_COUNTER, "consistency"
    ),
    "strict": Mistake(
        "schemes/strict.cc",
        "if (!persist.rootHashed())",
        "if (persist.pendingNode.level > 2)",
        "consistency",
    ),
    "osiris": overriding(
        "osiris",
        "StopLossCounters",
        "osirisRival",
        NO_COUNTER,
        "consistency",
        "durable fences",
    ),
    "agit": Mistake(
        "schemes/agit.cc",
        "if (block.kind != BlockKind::Mac)",
        "if (block.kind == BlockKind::Counter)",
        "consistency",
    ),
    # The table misses the changes to the nodes above the counter blocks.
    "asit": Mistake(
        "schemes/asit.cc",
        "const uint64_t index = slots.take(block);",
        """if (block.kind == BlockKind::Tree) return;
        const uint64_t index = slots.take(block);""",
        "consistency",
    ),
    # A MAC carries too few of its counter's bits.
    "star": Mistake(
        "schemes/star.cc",
        "counterBitsInMacs = CarriedBits;",
        "counterBitsInMacs = 1;",
        "consistency",
    ),
    "amnt": Mistake("schemes/amnt.cc", "*fast}, true", "*fast}, false", "consistency"),
    "sbmf": overriding(
        "sbmf",
        "StaticForest",
        "sbmfScheme",
        """void commitOldest(Persist &p) override
        { wpq.unlock(p); scheduler.finish(p); }""",
        "consistency",
    ),
    "dbmf": Mistake(
        "schemes/dbmf.cc",
        "rootMover.add(plan->child, [this] { moved(); });",
        "context.organization.roots.add(plan->child); moved();",
        "honest_run",
    ),
    # It leaves to the battery a block that is no longer in a cache.
    "eadr": overriding(
        "eadr",
        "SecureEadr",
        "eadrScheme",
        "void metadataEvicted(MetadataBlock &block) override { block.dirty = false; }",
        "honest_run",
    ),
    "xts": overriding(
        "xts",
        "OrderedUpdates",
        "xtsScheme",
        BOASTS,
        "live_attacks",
        "a replay of lines that are read back",
    ),
    "sgx": Mistake(
        "schemes/counter_trees.cc",
        "const auto sgxScheme = onLazyCounterTree(",
        """struct LosesNodes : OrderedUpdates {
            using OrderedUpdates::OrderedUpdates;
            void nodeWritten(MetadataBlock &, MetadataBlock &parent) override
            { parent.dirty = parent.unhashed = false; } };
        const SchemeRegistration<LosesNodes> losesNodes("sgx", "", {Persistency::None},
            {}, {{"counters", "monolithic"}, {"tree", "counter"},
                 {"tree_update", "lazy"}});
        const auto unused = onLazyCounterTree("unused" """,
        "honest_run",
    ),
    "synergy": overriding(
        "synergy",
        "ParityBesideMacs",
        "synergyScheme",
        """void metadataDirtied(MetadataBlock &block) override
        { block.dirty = block.unhashed = false; }""",
        "honest_run",
    ),
    "vault": Mistake(
        "organization/counters/vault.cc",
        "return std::make_unique<PackedCounters>(",
        """struct Wraps : PackedCounters {
            using PackedCounters::PackedCounters;
            bool advance(LineData &block, Addr line) const override
            { write(block, line, Counter::of(read(block, line).value() + 1));
              return false; } };
        return std::make_unique<Wraps>(""",
        "live_pads",
        "one hot line",
    ),
    "morphable": Mistake(
        "organization/counters/morphable.cc",
        "major + largest + 1",
        "major + 1",
        "live_pads",
        "one hot line",
    ),
}


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    """One plug-in, whose schemes and parts replace the built-in ones."""
    texts = []
    for each in MISTAKES.values():
        text = (source_root() / "src/mem/secure/nvmm" / each.file).read_text()
        assert text.count(each.right) == 1, each.file
        texts.append(text.replace(each.right, each.wrong))
    path = tmp_path_factory.mktemp("broken") / "rivals.cc"
    path.write_text("".join(texts))
    return path


@pytest.mark.parametrize("scheme", MISTAKES)
def test_a_design_fails_with_a_mistake_and_only_then(scheme, broken, monkeypatch):
    mistake, trials = MISTAKES[scheme], examination._trials
    monkeypatch.setattr(
        examination,
        "_trials",
        lambda subject: (t for t in trials(subject) if t[0] == mistake.scenario),
    )
    monkeypatch.setattr(shrinking, "MOST_RUNS", 0)
    monkeypatch.setenv("CXXFLAGS", "-O0")
    (record,) = secnvm.check(scheme, plugins=broken)
    assert record.failures[mistake.fails]["command"]
    # A property that the one scenario does not try fails too, but has no command.
    (record,) = secnvm.check(scheme)
    assert not any("command" in each for each in record.failures.values())
    assert mistake.fails not in record.failures
