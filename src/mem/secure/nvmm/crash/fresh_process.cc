#include "mem/secure/nvmm/crash/fresh_process.hh"

#include <cerrno>
#include <cstring>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace secnvm::nvmm
{

namespace
{

struct Message
{
    enum Kind
    {
        Block,
        Root,
        // The other registers, and a request for the digest.
        Request,
    };

    Kind kind = Block;
    Addr addr = 0;
    LineData block{};
    NodeHash hash{};
    ReencryptionProgress reencryption{};
    RegisterFile scheme{};
};

// The socket keeps the bounds of messages.
template <typename T>
bool
give(int socket, const T &message)
{
    return TEMP_FAILURE_RETRY(
               send(socket, &message, sizeof(T), MSG_NOSIGNAL)) == sizeof(T);
}

template <typename T>
bool
take(int socket, T &message)
{
    return TEMP_FAILURE_RETRY(recv(socket, &message, sizeof(T), 0)) ==
           sizeof(T);
}

} // anonymous namespace

FreshProcess::FreshProcess(PersistenceDomain &domain,
                           const std::function<uint64_t()> &digest)
    : domain(domain)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
        (child = fork()) < 0)
        throw RunError(
            std::string("cannot start a process for crash_checks=all: ") +
            std::strerror(errno));
    socket = ends[child == 0];
    close(ends[child != 0]);
    if (child == 0)
        serve(digest);
}

FreshProcess::~FreshProcess()
{
    // A later copy may hold this end too.
    shutdown(socket, SHUT_RDWR);
    close(socket);
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
}

void
FreshProcess::serve(const std::function<uint64_t()> &digest)
{
    try {
        AddedRoots forest;
        for (Message message; take(socket, message);) {
            if (message.kind == Message::Block) {
                domain.write(message.addr, message.block);
            } else if (message.kind == Message::Root) {
                forest[message.addr] = {message.block, message.hash};
            } else {
                domain.registers = {message.hash, message.reencryption,
                                    message.scheme, std::exchange(forest, {})};
                if (!give(socket, digest()))
                    break;
            }
        }
    } catch (...) {
        _exit(1);
    }
    _exit(0);
}

bool
FreshProcess::agrees(uint64_t digest)
{
    for (const Addr addr : std::exchange(unsent, {}))
        give(socket, Message{Message::Block, addr, domain.read(addr)});
    const PersistentRegisters &registers = domain.registers;
    for (const auto &[addr, root] : registers.forest)
        give(socket, Message{Message::Root, addr, root.block, root.hashAbove});
    uint64_t answer = 0;
    return give(socket, Message{Message::Request,
                                0,
                                {},
                                registers.root,
                                registers.reencryption,
                                registers.scheme}) &&
           take(socket, answer) && answer == digest;
}

} // namespace secnvm::nvmm
