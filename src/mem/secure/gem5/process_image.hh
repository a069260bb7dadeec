// Tells a model with real content (`functional=true`) what it has not seen
// happen: where the processes' pages are, and what a checkpoint left in
// memory.

#ifndef SECNVM_GEM5_PROCESS_IMAGE_HH
#define SECNVM_GEM5_PROCESS_IMAGE_HH

#include "cpu/thread_context.hh"
#include "mem/abstract_mem.hh"
#include "mem/page_table.hh"
#include "mem/secure/gem5/backing_store.hh"
#include "mem/secure/nvmm/secure_memory.hh"
#include "sim/process.hh"
#include "sim/system.hh"

namespace gem5
{

inline void
showPages(const memory::AbstractMemory &memory,
          secnvm::nvmm::SecureMemory &model)
{
    if (!model.persistenceDomain())
        return;
    for (ThreadContext *thread : memory.system()->threads) {
        std::vector<std::pair<Addr, Addr>> pages;
        if (Process *process = thread->getProcessPtr())
            process->pTable->getMappings(&pages);
        for (const auto &[virtual_page, page] : pages) {
            if (memory.getAddrRange().contains(page))
                model.mapPage(virtual_page, page - memory.start());
        }
    }
}

// `store` is null if gem5 backs the memory.
inline void
showContent(const memory::AbstractMemory &memory,
            secnvm::nvmm::SecureMemory &model, const BackingStore *store)
{
    if (!model.persistenceDomain())
        return;
    const auto show = [&](Addr page) {
        for (Addr line = page; line < page + secnvm::PageBytes;
             line += secnvm::LineBytes) {
            const uint8_t *bytes = memory.toHostAddr(memory.start() + line);
            if (std::any_of(bytes, bytes + secnvm::LineBytes,
                            [](uint8_t byte) { return byte != 0; }))
                model.writeUntimed({line, secnvm::LineBytes, false, bytes});
        }
    };
    if (store) {
        store->forEachPage(show);
        return;
    }
    for (Addr page = 0; page < memory.size(); page += secnvm::PageBytes)
        show(page);
}

} // namespace gem5

#endif // SECNVM_GEM5_PROCESS_IMAGE_HH
