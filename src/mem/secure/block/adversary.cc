#include "mem/secure/block/adversary.hh"

#include <iterator>

namespace secnvm::block
{

Adversary::Adversary(const ParamSet &params, DataContent &content)
    : attack(params.text("attack")), content(content),
      patience(params.count("warmup_ios") + params.count("attack_after")),
      done(attack == "none")
{}

void
Adversary::watch()
{
    if (!done && !recorded && patience-- == 0)
        recorded = attack == "replay" || attack == "rollback" ? content.image
                                                              : DiskImage();
}

void
Adversary::beforeRead(uint64_t block)
{
    if (recorded && strike(block)) {
        content.attacked();
        recorded.reset();
        done = true;
    }
}

bool
Adversary::strike(uint64_t block)
{
    auto &blocks = content.image.blocks;
    const auto victim = blocks.find(block);
    if (victim == blocks.end())
        return false;
    if (attack == "corrupt") {
        victim->second.data[0] ^= 1;
        return true;
    }
    if (attack == "relocate") {
        const auto other =
            victim == blocks.begin() ? std::next(victim) : blocks.begin();
        if (other != blocks.end())
            victim->second = other->second;
        return other != blocks.end();
    }
    const auto old = recorded->blocks.find(block);
    if (old == recorded->blocks.end() ||
        old->second.data == victim->second.data)
        return false;
    if (attack == "replay")
        victim->second = old->second;
    else
        content.image = *recorded;
    return true;
}

} // namespace secnvm::block
