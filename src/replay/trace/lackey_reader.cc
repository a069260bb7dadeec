// Reads what Valgrind's lackey tool prints under --trace-mem=yes.

#include <limits>

#include "replay/trace/foreign_lines.hh"
#include "replay/trace/reader.hh"

namespace secnvm::replay
{
namespace
{

class LackeyReader final : public TraceReader
{
  public:
    using TraceReader::TraceReader;

    std::string
    format() const override
    {
        return "Valgrind lackey";
    }

    std::vector<std::string>
    notes() const override
    {
        return {"The trace has no flushes, fences, dependences or "
                "mispredictions. Only the main thread's stack, where Valgrind "
                "puts it on x86-64, counts as stack.",
                counted ? ""
                        : "It has no I lines, so each access counts as an "
                          "instruction.",
                lines.doubt()};
    }

    bool
    next(Batch &batch) override
    {
        batch.clear();
        while (batch.records.size() < BatchRecords) {
            if (!lines.next()) {
                if (pending > 0)
                    add(Record(), batch);
                break;
            }
            readLine(batch);
        }
        return !batch.records.empty();
    }

  private:
    void
    readLine(Batch &batch)
    {
        const std::string_view op = lines.take();
        const std::string_view mark = op.substr(0, 2);
        // Valgrind's messages, and the lines of --trace-superblocks.
        if (mark == "==" || mark == "--" || mark == "**" || isWord(op, "sb"))
            return;
        const bool load = isWord(op, "l") || isWord(op, "m");
        const bool store = isWord(op, "s") || isWord(op, "m");
        if (!load && !store && !isWord(op, "i")) {
            lines.unknown(op, "I, L, S or M (Valgrind's --log-file keeps the "
                              "program's output out of the trace)");
        }
        Record record;
        record.addr = lines.needNumber(16, "address");
        const uint64_t size = lines.needNumber(10, "size");
        lines.end();
        if (!load && !store) {
            counted = true;
            if (++pending == std::numeric_limits<uint32_t>::max())
                add(Record(), batch);
            return;
        }

        if (size == 0 || size > Record::MaxSize)
            lines.fail("bad size " + std::to_string(size) +
                       "; expected 1 to 4096 bytes");
        if (record.addr + (size - 1) < record.addr)
            lines.fail("the access runs past the last address");
        record.size = size;
        if (record.addr >= StackBottom && record.addr < StackTop)
            record.flags = Record::Stack;
        pending += !counted;
        record.op = Op::Load;
        if (load)
            add(record, batch);
        record.op = Op::Store;
        if (store)
            add(record, batch);
    }

    void
    add(Record record, Batch &batch)
    {
        record.instructions = pending;
        pending = 0;
        batch.records.push_back(record);
    }

    static constexpr Addr StackBottom = 0x1ffe000000;
    static constexpr Addr StackTop = 0x2000000000;

    ForeignLines lines{file};
    // Instructions that no record has taken yet.
    uint32_t pending = 0;
    bool counted = false;
};

} // anonymous namespace

std::unique_ptr<TraceFile>
readLackeyTrace(InputFile file)
{
    return std::make_unique<LackeyReader>(std::move(file));
}

} // namespace secnvm::replay
