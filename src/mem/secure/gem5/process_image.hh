// Tells a model with real content (`functional=true`) about the pages that the
// processes have already: where each is, and what a checkpoint left in it.

#ifndef SECNVM_GEM5_PROCESS_IMAGE_HH
#define SECNVM_GEM5_PROCESS_IMAGE_HH

#include "cpu/thread_context.hh"
#include "mem/abstract_mem.hh"
#include "mem/page_table.hh"
#include "mem/secure/nvmm/secure_memory.hh"
#include "sim/process.hh"
#include "sim/system.hh"

namespace gem5
{

// `with_content` needs the caches to hold nothing newer than `memory`.
inline void
showProcessImage(const memory::AbstractMemory &memory,
                 secnvm::nvmm::SecureMemory &model, bool with_content)
{
    if (!model.persistenceDomain())
        return;
    for (ThreadContext *thread : memory.system()->threads) {
        std::vector<std::pair<Addr, Addr>> pages;
        if (Process *process = thread->getProcessPtr())
            process->pTable->getMappings(&pages);
        for (const auto &[virtual_page, page] : pages) {
            if (!memory.getAddrRange().contains(page))
                continue;
            model.mapPage(virtual_page, page);
            for (Addr line = page;
                 with_content && line < page + secnvm::PageBytes;
                 line += secnvm::LineBytes) {
                const uint8_t *bytes = memory.toHostAddr(line);
                if (std::any_of(bytes, bytes + secnvm::LineBytes,
                                [](uint8_t byte) { return byte != 0; }))
                    model.writeUntimed(
                        {line, secnvm::LineBytes, false, bytes});
            }
        }
    }
}

} // namespace gem5

#endif // SECNVM_GEM5_PROCESS_IMAGE_HH
