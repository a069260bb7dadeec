// Reads the text traces of Ramulator, DRAMsim and NVMain: a request to a line.

#include <algorithm>
#include <limits>

#include "mem/secure/base/text.hh"
#include "replay/trace/foreign_lines.hh"
#include "replay/trace/request_trace.hh"

namespace secnvm::replay
{
namespace
{

using Requests = std::vector<MemoryRequest>;

class RequestLines : public RequestTrace
{
  public:
    RequestLines(InputFile file, const char *title, Pace pacing)
        : RequestTrace(std::move(file)), title(title), pacing(pacing)
    {}

    std::string
    format() const override
    {
        return title;
    }

    Pace
    pace() const override
    {
        return pacing;
    }

    bool
    filtered() const override
    {
        return true;
    }

    std::vector<std::string>
    notes() const override
    {
        return {lines.doubt()};
    }

    bool
    nextRequests(Requests &requests) final
    {
        requests.clear();
        while (requests.size() < BatchRecords && lines.next()) {
            readLine(requests);
            lines.end();
        }
        return !requests.empty();
    }

  protected:
    virtual void readLine(Requests &requests) = 0;

    // An operation of which there are two, named in lower case.
    Op
    readOp(const char *read, const char *write, const char *known)
    {
        const std::string_view op = lines.need("operation");
        if (!isWord(op, read) && !isWord(op, write))
            lines.unknown(op, known);
        return isWord(op, read) ? Op::Load : Op::Store;
    }

    ForeignLines lines{file};

  private:
    const char *title;
    Pace pacing;
};

// `gap read-address [write-back-address]`
class RamulatorCpuReader final : public RequestLines
{
  public:
    explicit RamulatorCpuReader(InputFile file)
        : RequestLines(std::move(file), "Ramulator CPU", Pace::Instructions)
    {}

  private:
    void
    readLine(Requests &requests) override
    {
        const uint64_t gap = lines.needNumber(10, "count of instructions");
        if (gap >= std::numeric_limits<uint32_t>::max())
            lines.fail("the count of instructions is over 2^32 - 2");
        MemoryRequest &read = requests.emplace_back();
        read.instructions = gap + 1;
        read.addr = lines.needNumber(10, "read address");
        if (const std::string_view victim = lines.take(); !victim.empty()) {
            MemoryRequest &write = requests.emplace_back();
            write.instructions = 0;
            write.op = Op::Store;
            write.addr = lines.number(victim, 10, "write-back address");
        }
    }
};

// `0xaddress R|W`
class RamulatorMemoryReader final : public RequestLines
{
  public:
    explicit RamulatorMemoryReader(InputFile file)
        : RequestLines(std::move(file), "Ramulator memory", Pace::None)
    {}

  private:
    void
    readLine(Requests &requests) override
    {
        MemoryRequest &request = requests.emplace_back();
        request.addr = lines.needNumber(16, "address");
        request.op = readOp("r", "w", "R or W");
    }
};

// `LD|ST address`
class Ramulator2Reader final : public RequestLines
{
  public:
    explicit Ramulator2Reader(InputFile file)
        : RequestLines(std::move(file), "Ramulator 2 load/store", Pace::None)
    {}

    bool
    filtered() const override
    {
        return false;
    }

    bool
    eitherLevel() const override
    {
        return true;
    }

  private:
    void
    readLine(Requests &requests) override
    {
        MemoryRequest &request = requests.emplace_back();
        request.op = readOp("ld", "st", "LD or ST");
        request.addr = lines.needNumber(10, "address");
        request.size = assumedSize(request.addr);
    }
};

// `0xaddress operation cycle`
class DramsimReader final : public RequestLines
{
  public:
    explicit DramsimReader(InputFile file)
        : RequestLines(std::move(file), "DRAMsim", Pace::Cycles)
    {}

  private:
    void
    readLine(Requests &requests) override
    {
        MemoryRequest &request = requests.emplace_back();
        request.addr = lines.needNumber(16, "address");
        const std::string_view op = lines.need("operation");
        const auto among = [op](std::initializer_list<const char *> words) {
            return std::any_of(
                words.begin(), words.end(),
                [op](const char *word) { return isWord(op, word); });
        };
        // DRAMSim2 takes P_LOCK_WR for a read, and BOFF for a write.
        if (among({"write", "p_mem_wr", "boff"})) {
            request.op = Op::Store;
        } else if (!among({"read", "ifetch", "p_mem_rd", "p_fetch",
                           "p_lock_rd", "p_lock_wr"})) {
            lines.unknown(op, "READ, WRITE, IFETCH, P_MEM_RD, P_MEM_WR, "
                              "P_FETCH, P_LOCK_RD, P_LOCK_WR or BOFF");
        }
        request.time = lines.needNumber(10, "cycle");
    }
};

// `cycle R|W 0xaddress data [old-data] thread`
class NvmainTraceReader final : public RequestLines
{
  public:
    explicit NvmainTraceReader(InputFile file)
        : RequestLines(std::move(file), "NVMain", Pace::Cycles)
    {}

  private:
    void
    readLine(Requests &requests) override
    {
        const std::string_view first = lines.take();
        if (isWord(first.substr(0, 4), "nvmv")) {
            if (first.substr(4) != "0" && first.substr(4) != "1") {
                lines.fail("NVMain trace version " + quote(first) +
                           " is not supported; expected NVMV0 or NVMV1");
            }
            oldData = first.substr(4) == "1";
            return;
        }
        MemoryRequest &request = requests.emplace_back();
        request.time = lines.number(first, 10, "cycle");
        request.op = readOp("r", "w", "R or W");
        request.addr = lines.needNumber(16, "address");
        checkData(lines.need("data"));
        std::string_view field =
            lines.need(oldData.value_or(false) ? "old data" : "thread");
        // Without a header, the first request shows the version.
        if (!oldData)
            oldData = field.size() == DataDigits;
        if (*oldData) {
            checkData(field);
            field = lines.need("thread");
        }
        lines.number(field, 10, "thread");
    }

    void
    checkData(std::string_view data) const
    {
        const auto is_hex = [](char c) {
            return (c >= '0' && c <= '9') ||
                   ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
        };
        if (data.size() > DataDigits ||
            !std::all_of(data.begin(), data.end(), is_hex)) {
            lines.fail("bad data " + quote(data) +
                       "; expected up to 128 hex digits");
        }
    }

    static constexpr size_t DataDigits = size_t(2) * LineBytes;

    std::optional<bool> oldData;
};

} // anonymous namespace

std::unique_ptr<TraceFile>
readRamulatorCpuTrace(InputFile file)
{
    return std::make_unique<RamulatorCpuReader>(std::move(file));
}

std::unique_ptr<TraceFile>
readRamulatorMemoryTrace(InputFile file)
{
    return std::make_unique<RamulatorMemoryReader>(std::move(file));
}

std::unique_ptr<TraceFile>
readRamulator2Trace(InputFile file)
{
    return std::make_unique<Ramulator2Reader>(std::move(file));
}

std::unique_ptr<TraceFile>
readDramsimTrace(InputFile file)
{
    return std::make_unique<DramsimReader>(std::move(file));
}

std::unique_ptr<TraceFile>
readNvmainTrace(InputFile file)
{
    return std::make_unique<NvmainTraceReader>(std::move(file));
}

} // namespace secnvm::replay
