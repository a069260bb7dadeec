// What the readers of all trace formats share. To add a format, write its two
// functions in a file of its own, declare them here and list them in open.cc.

#ifndef SECNVM_REPLAY_TRACE_READER_HH
#define SECNVM_REPLAY_TRACE_READER_HH

#include <algorithm>
#include <string_view>

#include "replay/io/input_file.hh"
#include "replay/trace/open.hh"

namespace secnvm::replay
{

class TraceReader : public TraceFile
{
  public:
    explicit TraceReader(InputFile file) : file(std::move(file)) {}

    std::string
    name() const override
    {
        return file.name();
    }

    std::string
    sha256() override
    {
        return file.sha256();
    }

  protected:
    static constexpr size_t BatchRecords = 4096;

    // For a format with no sizes: a word, but never into the next line.
    static uint16_t
    assumedSize(Addr addr)
    {
        return std::min<Addr>(8, LineBytes - addr % LineBytes);
    }

    InputFile file;
};

// `head` is the first 4 KiB of the file's plain bytes, or all if it has fewer.
bool isBinaryTrace(std::string_view head);
std::unique_ptr<TraceFile> readBinaryTrace(InputFile file);

bool isPacketTrace(std::string_view head);
std::unique_ptr<TraceFile> readPacketTrace(InputFile file);

bool isChampSimTrace(std::string_view head);
std::unique_ptr<TraceFile> readChampSimTrace(InputFile file);

// recogniseText() in foreign_lines.hh tells these apart.
std::unique_ptr<TraceFile> readRamulatorCpuTrace(InputFile file);
std::unique_ptr<TraceFile> readRamulatorMemoryTrace(InputFile file);
std::unique_ptr<TraceFile> readRamulator2Trace(InputFile file);
std::unique_ptr<TraceFile> readDramsimTrace(InputFile file);
std::unique_ptr<TraceFile> readNvmainTrace(InputFile file);
std::unique_ptr<TraceFile> readLackeyTrace(InputFile file);

bool isTextTrace(std::string_view head);
std::unique_ptr<TraceFile> readTextTrace(InputFile file);

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_TRACE_READER_HH
