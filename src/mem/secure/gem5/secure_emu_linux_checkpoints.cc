// What SecureEmuLinux adds to draining, switching CPUs and checkpoints.

#include <fcntl.h>
#include <unistd.h>

#include <climits>

#include "cpu/base.hh"
#include "mem/secure/gem5/secure_emu_linux.hh"
#include "sim/fd_array.hh"
#include "sim/fd_entry.hh"
#include "sim/process.hh"
#include "sim/system.hh"

namespace gem5
{

// gem5 would keep a sleeper listed under the CPU that is switched out, or
// after its O3 CPU has woken it to drain.
DrainState
SecureEmuLinux::drain()
{
    FutexMap &futexes = system->futexMap;
    std::vector<FutexKey> keys;
    for (const auto &[key, waiters] : futexes)
        keys.push_back(key);
    for (const FutexKey &key : keys)
        futexes.wakeup(key.addr, key.tgid, INT_MAX);
    return DrainState::Drained;
}

bool
SecureEmuLinux::running() const
{
    return system->threads.numRunning() > 0;
}

void
SecureEmuLinux::shareProcess(BaseCPU *from, BaseCPU *to)
{
    to->getContext(0)->setProcessPtr(from->getContext(0)->getProcessPtr());
}

std::string
SecureEmuLinux::checkpointObstacle() const
{
    if (cloned)
        return "the program has started a thread or another program";
    Process &process = mainProcess();
    if (process.tgtCwd != firstFolder)
        return "the program has changed its folder";
    for (int fd = 0; fd < process.fds->getSize(); fd++) {
        const std::shared_ptr<FDEntry> entry = (*process.fds)[fd];
        if (size_t(fd) < firstStreams.size()) {
            if (entry != firstStreams[fd])
                return "the program has closed or replaced a standard stream";
            continue;
        }
        const auto file = std::dynamic_pointer_cast<FileFDEntry>(entry);
        if (entry && !file)
            return "the program has a pipe or a socket open";
        // gem5 would open it again with the same flags, and truncate it.
        if (file && (file->getFlags() & O_ACCMODE) != O_RDONLY)
            return file->getFileName() + " is open for writing";
    }
    if (spaces[0]->files.writable(SharedFiles::Everything))
        return "the program has a shared file mapping";
    if (readInput && lseek(hostDescriptor(0), 0, SEEK_CUR) < 0)
        return "the program has read from a pipe or a terminal";
    return "";
}

std::vector<std::string>
SecureEmuLinux::openedFiles() const
{
    return {opened.begin(), opened.end()};
}

int
SecureEmuLinux::hostDescriptor(unsigned stream) const
{
    return dynamic_cast<HBFDEntry &>(*firstStreams.at(stream)).getSimFD();
}

void
SecureEmuLinux::serialize(CheckpointOut &cp) const
{
    SEWorkload::serialize(cp);
    const std::string obstacle = checkpointObstacle();
    warn_if(!obstacle.empty(), "this checkpoint may not restore rightly: %s",
            obstacle);
    ScopedCheckpointSection section(cp, "markers");
    for (size_t context = 0; context < spaces.size(); context++) {
        std::vector<Addr> edges;
        for (const auto &[addr, persistent] : spaces[context]->edges)
            edges.insert(edges.end(), {addr, persistent});
        arrayParamOut(cp, csprintf("edges%d", context), edges);
    }
}

void
SecureEmuLinux::unserialize(CheckpointIn &cp)
{
    SEWorkload::unserialize(cp);
    ScopedCheckpointSection section(cp, "markers");
    for (size_t context = 0; context < spaces.size(); context++) {
        const std::string entry = csprintf("edges%d", context);
        std::vector<Addr> edges;
        if (cp.entryExists(Serializable::currentSection(), entry))
            arrayParamIn(cp, entry, edges);
        for (size_t i = 0; i + 1 < edges.size(); i += 2)
            spaces[context]->edges[edges[i]] = edges[i + 1];
    }
}

} // namespace gem5
