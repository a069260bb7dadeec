#include "mem/secure/device/forked.hh"

#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <memory>

#include "mem/secure/base/errors.hh"

namespace secnvm
{
namespace
{

[[noreturn]] void
beForkedCopy(const std::function<std::string()> &work, unsigned seconds,
             int output)
{
    // Nothing of the parent's may run here: not its signal handlers, not its
    // exit handlers, and no second flush of what it has buffered.
    for (const int number : {SIGSEGV, SIGABRT, SIGFPE, SIGBUS, SIGINT})
        std::signal(number, SIG_DFL);
    std::atexit([] { _exit(1); });
    __fpurge(stdout);
    const rlimit no_core = {0, 0};
    const rlimit time = {seconds, seconds + 1};
    setrlimit(RLIMIT_CORE, &no_core);
    setrlimit(RLIMIT_CPU, &time);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    std::cout << std::unitbuf;
    try {
        const std::string answer = work();
        const bool whole = ftruncate(output, 0) == 0 &&
                           pwrite(output, answer.data(), answer.size(), 0) ==
                               static_cast<ssize_t>(answer.size());
        _exit(whole ? 0 : 1);
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
    }
    _exit(1);
}

} // anonymous namespace

ForkedResult
runForked(const std::function<std::string()> &work, unsigned seconds)
{
    const auto refuse = [] {
        return RunError(std::string("cannot run a copy of this process: ") +
                        std::strerror(errno));
    };
    const std::unique_ptr<FILE, int (*)(FILE *)> output(
        fdopen(memfd_create("secnvm", MFD_CLOEXEC), "r"), std::fclose);
    const pid_t child = output ? fork() : -1;
    if (child < 0)
        throw refuse();
    if (child == 0)
        beForkedCopy(work, seconds, fileno(output.get()));
    int status = 0;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR)
            throw refuse();
    }

    ForkedResult result;
    if (WIFSIGNALED(status))
        result.failure = strsignal(WTERMSIG(status));
    else if (WEXITSTATUS(status) != 0)
        result.failure = "it gave up";
    std::array<char, 4096> block;
    for (ssize_t size = 0;
         (size = pread(fileno(output.get()), block.data(), block.size(),
                       static_cast<off_t>(result.text.size()))) > 0;)
        result.text.append(block.data(), size);
    return result;
}

} // namespace secnvm
