// The LLC's port to the secure controller, which all cores share. Requests
// reach the controller in order, so a refused one holds up those behind it.

#ifndef SECNVM_REPLAY_CORE_MEMORY_PORT_HH
#define SECNVM_REPLAY_CORE_MEMORY_PORT_HH

#include "mem/secure/base/flat_map.hh"
#include "mem/secure/base/ring.hh"
#include "mem/secure/nvmm/secure_memory.hh"

namespace secnvm::replay
{

class MemoryPort
{
  public:
    explicit MemoryPort(nvmm::SecureMemory &memory)
        : memory(memory), tracksStores(memory.persistsWriteBacks())
    {
        memory.onRetry([this] { send(); });
    }
    MemoryPort(const MemoryPort &) = delete;
    MemoryPort &operator=(const MemoryPort &) = delete;

    // `done` runs when the line is back.
    void
    read(Addr line, const Callback &done)
    {
        add({line, false, done});
    }

    // `accepted` may run before this returns.
    void
    writeBack(Addr line, const Callback &accepted)
    {
        noteWriteBack(line);
        add({line, true, accepted});
    }

    // The caches see accesses a little earlier than they complete, and so in
    // another order. A flush can then find a line clean whose last store no
    // write-back has carried yet. Where that would lose a persist, these
    // three tell.
    void
    noteStore(Addr addr)
    {
        if (tracksStores)
            track(lineOf(addr));
    }
    void
    noteWarming(const WarmSteps &batch)
    {
        for (size_t i = 0; tracksStores && i < batch.steps.size(); i++) {
            const WarmStep &step = batch.steps[i];
            if (step.kind == WarmStep::Store)
                noteStore(step.addr);
            else if (step.kind == WarmStep::WriteBack)
                noteWriteBack(step.addr);
        }
    }
    bool
    lacksStores(Addr addr) const
    {
        return tracksStores && stored.find(lineOf(addr));
    }

    bool
    idle() const
    {
        return requests.empty();
    }

  private:
    struct Request
    {
        Addr line = 0;
        bool write = false;
        Callback then;
    };

    [[gnu::noinline]] void
    track(Addr line)
    {
        stored[line] = true;
    }

    void
    noteWriteBack(Addr addr)
    {
        if (tracksStores)
            stored.erase(lineOf(addr));
    }

    void
    add(const Request &request)
    {
        requests.push(request);
        if (requests.size() == 1)
            send();
    }

    void
    send()
    {
        while (!requests.empty()) {
            const Request request = requests.front();
            if (request.write ? !memory.writeBack(request.line)
                              : !memory.read(request.line, request.then))
                return;
            // Still at the front, so what this adds only joins the queue.
            if (request.write)
                request.then();
            requests.pop();
        }
    }

    nvmm::SecureMemory &memory;
    Ring<Request> requests;
    const bool tracksStores;
    FlatMap<bool> stored;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_CORE_MEMORY_PORT_HH
