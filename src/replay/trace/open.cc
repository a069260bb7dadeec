#include "replay/trace/open.hh"

#include <array>

#include "mem/secure/base/errors.hh"
#include "replay/trace/foreign_lines.hh"
#include "replay/trace/reader.hh"

namespace secnvm::replay
{

namespace
{

struct Format
{
    bool text;
    bool (*matches)(std::string_view head);
    std::unique_ptr<TraceFile> (*read)(InputFile file);
};

// The first match wins. Binary formats come before text ones, and our text
// format is last because it takes any text, to say what is wrong with it.
constexpr std::array Formats{
    Format{false, isBinaryTrace, readBinaryTrace},
    Format{false, isPacketTrace, readPacketTrace},
    Format{false, isChampSimTrace, readChampSimTrace},
    Format{true, isText<TextFormat::RamulatorCpu>, readRamulatorCpuTrace},
    Format{true, isText<TextFormat::RamulatorMemory>,
           readRamulatorMemoryTrace},
    Format{true, isText<TextFormat::Ramulator2>, readRamulator2Trace},
    Format{true, isText<TextFormat::Dramsim>, readDramsimTrace},
    Format{true, isText<TextFormat::Nvmain>, readNvmainTrace},
    Format{true, isText<TextFormat::Lackey>, readLackeyTrace},
    Format{true, isTextTrace, readTextTrace},
};

constexpr size_t HeadBytes = 4096;

} // namespace

std::unique_ptr<TraceFile>
openTrace(const std::string &path, const std::string &name,
          const std::function<void()> &waiting)
{
    InputFile file(path, name, waiting);
    std::string_view head;
    for (const Format &format : Formats) {
        if (format.text)
            file.decodeText();
        head = file.bytes().peek(HeadBytes).substr(0, HeadBytes);
        if (format.matches(head))
            return format.read(std::move(file));
    }
    if (head.substr(0, 4) == "\177ELF")
        throw InputError(file.name() + " is a program, not a trace; to run "
                                       "it, put -- before its name");
    throw InputError(
        file.name() +
        " is not a trace: it is neither text nor the binary format of "
        "secnvm, gem5 or ChampSim, plain or compressed with gzip, xz or zstd");
}

} // namespace secnvm::replay
