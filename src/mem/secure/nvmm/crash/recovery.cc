#include "mem/secure/nvmm/crash/recovery.hh"

#include <algorithm>
#include <utility>

namespace secnvm::nvmm
{
namespace
{

void
markIf(std::set<Addr> &marked, Addr addr, bool mark)
{
    if (mark)
        marked.insert(addr);
    else
        marked.erase(addr);
}

} // anonymous namespace

void
Recovery::run(const CrashImage &image)
{
    const auto note_altered = [&] {
        image.altered().forEach(
            [this](Addr addr, const LineData &) { noteWrite(addr); });
    };
    note_altered();
    std::exchange(suspects, {}).forEach([&](Addr addr, bool) {
        compare(image, addr);
    });
    // The next image will not have these changes.
    note_altered();

    const ReencryptionProgress &now = image.registers.reencryption;
    if (now.cause != progress.cause || now.oldMajor != progress.oldMajor ||
        now.groupsDone != progress.groupsDone) {
        for (const Addr page : {progress.cause, now.cause}) {
            const LineData counters =
                image.peek(image.layout.counterAddr(page));
            forEachLineOfPage(page, [&](Addr line) {
                if (progress.counterFor(counters, line) !=
                    now.counterFor(counters, line))
                    changedLines.push_back(line);
            });
        }
        progress = now;
    }

    std::sort(changedLines.begin(), changedLines.end());
    changedLines.erase(std::unique(changedLines.begin(), changedLines.end()),
                       changedLines.end());
    for (const Addr line : changedLines)
        checkLine(image, line);
    changedLines.clear();
    if (!root)
        root = image.cipher.untouchedRoot();
    rootMatches = *root == image.registers.root;
}

void
Recovery::compare(const CrashImage &image, Addr addr)
{
    const BlockKind kind = image.layout.kindOf(addr);
    if (kind == BlockKind::Scheme)
        return;
    if (kind == BlockKind::Tree) {
        checkStoredNode(image, image.layout.nodeAt(addr));
        return;
    }
    const LineData *known = seen.find(addr);
    const LineData before = known ? *known : image.cipher.untouched(addr);
    const LineData after = image.peek(addr);
    if (after == before)
        return;
    seen[addr] = after;

    if (kind == BlockKind::Data) {
        changedLines.push_back(addr);
    } else if (kind == BlockKind::Mac) {
        for (unsigned slot = 0; slot < MacsPerBlock; slot++) {
            if (wordOf(before, slot) != wordOf(after, slot))
                changedLines.push_back(image.layout.firstLineOf(addr) +
                                       Addr(slot) * LineBytes);
        }
    } else {
        const NodeLabel leaf = image.layout.nodeAt(addr);
        forEachLineOfPage(leaf.index * PageBytes, [&](Addr line) {
            if (counterOf(before, line) != counterOf(after, line))
                changedLines.push_back(line);
        });
        rebuildPath(image, leaf, after);
    }
}

void
Recovery::rebuildPath(const CrashImage &image, NodeLabel leaf, LineData block)
{
    for (NodeLabel node = leaf; node.level > 1;) {
        const NodeLabel above = image.layout.tree.parent(node);
        const Addr addr = image.layout.nodeAddr(above);
        LineData *parent = rebuilt.find(addr);
        if (!parent)
            parent = &(rebuilt[addr] = image.cipher.untouched(addr));
        image.cipher.putHash(*parent, node,
                             image.cipher.hash(block, node.level));
        block = *parent;
        node = above;
        checkStoredNode(image, node);
    }
    root = image.cipher.hash(block, 1);
}

// Where the stored levels agree with the counters, rebuilding from either
// gives the same root. Where they do not, a later read would raise an alarm.
void
Recovery::checkStoredNode(const CrashImage &image, NodeLabel node)
{
    if (node.level + image.persistedLevels < image.layout.tree.levels())
        return;
    const Addr addr = image.layout.nodeAddr(node);
    const LineData *right = rebuilt.find(addr);
    markIf(staleNodes, addr,
           image.peek(addr) !=
               (right ? *right : image.cipher.untouched(addr)));
}

void
Recovery::checkLine(const CrashImage &image, Addr line)
{
    const LineData text = image.peek(line);
    if (!secure) {
        plaintexts(line, image.isWritten(line) ? text : LineData{});
        return;
    }
    const Counter counter =
        progress.counterFor(image.peek(image.layout.counterAddr(line)), line);
    const uint64_t stored_mac =
        wordOf(image.peek(image.layout.macAddr(line)), macSlot(line));
    markIf(badMacs, line, image.cipher.mac(text, line, counter) != stored_mac);
    plaintexts(line, image.cipher.applyPad(text, line, counter));
}

} // namespace secnvm::nvmm
