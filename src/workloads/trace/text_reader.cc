// Reads the text trace, version 1. People write it by hand, so its spelling is
// free, but a word that has no meaning is always an error.

#include <algorithm>
#include <charconv>
#include <limits>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"
#include "workloads/io/line_reader.hh"
#include "workloads/trace/reader.hh"

namespace secnvm::workloads
{

namespace
{

constexpr uint64_t MaxLineInstructions = 1'000'000'000'000;

bool
hasHexPrefix(std::string_view text)
{
    return text.size() > 2 && text[0] == '0' &&
           (text[1] == 'x' || text[1] == 'X');
}

std::optional<uint64_t>
parseDigits(std::string_view text, int base)
{
    uint64_t value = 0;
    const char *end = text.data() + text.size();
    auto [stop, error] = std::from_chars(text.data(), end, value, base);
    if (error != std::errc() || stop != end)
        return std::nullopt;
    return value;
}

std::optional<uint64_t>
parseNumber(std::string_view text)
{
    return hasHexPrefix(text) ? parseDigits(text.substr(2), 16)
                              : parseDigits(text, 10);
}

// Appends `text`, a number of any width, as `size` little-endian bytes.
bool
appendValue(std::string_view text, size_t size, std::vector<uint8_t> &out)
{
    size_t end = out.size() + size;
    if (hasHexPrefix(text)) {
        for (text.remove_prefix(2); !text.empty();) {
            size_t digits = std::min<size_t>(2, text.size());
            auto byte = parseDigits(text.substr(text.size() - digits), 16);
            if (!byte)
                return false;
            out.push_back(*byte);
            text.remove_suffix(digits);
        }
    } else {
        auto value = parseDigits(text, 10);
        if (!value)
            return false;
        for (uint64_t rest = *value; rest > 0; rest >>= 8)
            out.push_back(uint8_t(rest));
    }
    while (out.size() > end && out.back() == 0)
        out.pop_back();
    if (out.size() > end)
        return false;
    out.resize(end);
    return true;
}

class TextReader final : public TraceReader
{
  public:
    using TraceReader::TraceReader;

    bool
    next(Batch &batch) override
    {
        batch.clear();
        while (batch.records.size() < BatchRecords) {
            auto line = lines.next();
            if (!line) {
                finish(batch);
                break;
            }
            readLine(*line, batch);
        }
        return !batch.records.empty();
    }

  private:
    void
    finish(Batch &batch)
    {
        refuseTitle();
        if (!started)
            throw InputError(name() + ": the trace has no operations");
        if (pending > 0)
            add(Record{}, batch);
    }

    void
    readLine(std::string_view line, Batch &batch)
    {
        size_t hash = lines.commentIn(line);
        rest = line.substr(0, hash);
        std::string_view op = takeField(rest);
        if (op.empty()) {
            if (hash != std::string_view::npos)
                readComment(line.substr(hash + 1));
        } else if (readOperation(op, batch)) {
            refuseTitle();
            started = true;
        } else {
            readUnknown(op);
        }
    }

    void
    readComment(std::string_view comment)
    {
        if (lowerCase(takeField(comment)) != "secnvm-trace")
            return;
        std::string_view version = takeField(comment);
        if (version != "1")
            lines.fail("text trace version " + quote(version) +
                       " is not supported; this secnvm reads version 1");
        headed = true;
        title.clear();
    }

    // Other text is a title if the header follows it, so its error waits.
    void
    readUnknown(std::string_view op)
    {
        std::string word = lowerCase(op);
        if (!started && (word == "op" || word == "operation"))
            return;
        std::string message = "unknown operation " + quote(op) +
                              "; expected I, L, S, C, F, M, R, P, V, Y or T";
        if (started || headed)
            lines.fail(message);
        if (title.empty())
            title = lines.place() + ": " + message;
        if (++titleLines > MaxTitleLines)
            refuseTitle();
    }

    void
    refuseTitle() const
    {
        if (!title.empty())
            throw InputError(title);
    }

    bool
    readOperation(std::string_view op, Batch &batch)
    {
        Record record;
        switch (op.size() == 1 ? op[0] | ('a' - 'A') : 0) {
        case 'i':
            readInstructions(batch);
            return true;
        case 'l':
            record.op = Op::Load;
            readRange(record);
            break;
        case 's':
            record.op = Op::Store;
            readRange(record);
            break;
        case 'c':
            record.op = Op::Flush;
            record.addr = readAddress();
            record.size = 1;
            break;
        case 'f':
            record.op = Op::Fence;
            break;
        case 'm':
            record.op = Op::Mispredict;
            break;
        case 'r':
            mark(readRegionEdge(), batch);
            return true;
        case 'p':
            readPersistent(batch);
            return true;
        case 'v':
            mark(readMarkedRange(Marker::Kind::Volatile,
                                 Marker::Kind::Unmapped),
                 batch);
            return true;
        case 't':
            mark(readThread(), batch);
            return true;
        case 'y':
            mark(readMarkedRange(Marker::Kind::Sync), batch);
            return true;
        default:
            return false;
        }
        for (auto word = takeField(rest); !word.empty();
             word = takeField(rest))
            readOption(word, record, batch);
        add(record, batch);
        return true;
    }

    void
    readInstructions(Batch &batch)
    {
        std::string_view text = need("a count of instructions");
        auto count = parseNumber(text);
        if (!count)
            count = parseCount(text);
        if (!count || *count > MaxLineInstructions)
            lines.fail(
                "bad count of instructions " + quote(text) +
                "; expected a whole number up to 10^12, with no separator");
        if (auto extra = takeField(rest); !extra.empty())
            lines.fail("unexpected " + quote(extra) +
                       " after the count; write it with no separator, as in "
                       "1000 or 1K");
        constexpr uint32_t Most = std::numeric_limits<uint32_t>::max();
        for (pending += *count; pending > Most; pending -= Most)
            batch.records.emplace_back().instructions = Most;
    }

    Addr
    readAddress()
    {
        std::string_view text = need("an address");
        auto addr = parseNumber(text);
        // Padded digits are most likely hex that lost its prefix.
        bool padded = text.size() > 1 && text[0] == '0' && !hasHexPrefix(text);
        if (!addr || padded)
            lines.fail("bad address " + quote(text) +
                       "; expected 64 bits, in hex after 0x or in decimal "
                       "without leading zeros");
        return *addr;
    }

    void
    readRange(Record &record)
    {
        record.addr = readAddress();
        std::string_view text = need("a size in bytes");
        auto size = parseNumber(text);
        if (!size)
            size = parseSize(text);
        if (!size || *size == 0 || *size > Record::MaxSize)
            lines.fail("bad size " + quote(text) +
                       "; expected 1 to 4096 bytes");
        record.size = *size;
        if (record.addr + (*size - 1) < record.addr)
            lines.fail("the access runs past the last address");
    }

    Marker
    readRegionEdge()
    {
        const std::string word = lowerCase(takeField(rest));
        if (word != "begin" && word != "end")
            lines.fail("R marks the region, so begin or end must follow it; "
                       "a load is L");
        return {word == "begin" ? Marker::Kind::RegionBegin
                                : Marker::Kind::RegionEnd};
    }

    Marker
    readThread()
    {
        std::string_view text = need("a thread's number");
        auto number = parseNumber(text);
        if (!number)
            lines.fail("bad thread " + quote(text) +
                       "; expected a whole number");
        return {Marker::Kind::Thread, *number};
    }

    void
    readPersistent(Batch &batch)
    {
        const Marker marker =
            readMarkedRange(Marker::Kind::Persistent, Marker::Kind::Mapped);
        if (std::string_view after = rest;
            marker.kind == Marker::Kind::Mapped && !takeField(after).empty()) {
            const Addr place = readAddress();
            if ((place | marker.addr | marker.bytes) % PageBytes != 0)
                lines.fail("a mapping with a place must be of whole pages, "
                           "of 4096 bytes each");
            mark({Marker::Kind::Place, place}, batch);
        }
        mark(marker, batch);
    }

    // The word `mapped` may follow the range, and make it of the other kind.
    Marker
    readMarkedRange(Marker::Kind plain, Marker::Kind mapped)
    {
        Marker marker = readMarkedRange(plain);
        if (std::string_view after = rest;
            lowerCase(takeField(after)) == "mapped") {
            marker.kind = mapped;
            rest = after;
        }
        return marker;
    }

    Marker
    readMarkedRange(Marker::Kind kind)
    {
        const Addr addr = readAddress();
        std::string_view text = need("a size in bytes");
        auto size = parseNumber(text);
        if (!size)
            size = parseSize(text);
        if (!size || *size == 0)
            lines.fail("bad size " + quote(text) +
                       "; expected 1 byte or more");
        if (addr + (*size - 1) < addr)
            lines.fail("the range runs past the last address");
        return {kind, addr, *size};
    }

    void
    mark(Marker marker, Batch &batch)
    {
        if (auto extra = takeField(rest); !extra.empty())
            lines.fail("unexpected " + quote(extra) + " after the marker");
        marker.record = batch.records.size();
        batch.markers.push_back(marker);
        add(Record{}, batch);
    }

    void
    readOption(std::string_view word, Record &record, Batch &batch)
    {
        size_t equals = word.find('=');
        std::string key = lowerCase(word.substr(0, equals));
        bool bare = equals == std::string_view::npos;
        std::string_view text = bare ? "" : word.substr(equals + 1);
        if (key == "stack" && bare && record.size > 0) {
            record.flags |= Record::Stack;
        } else if (key == "nt" && bare && record.op == Op::Store) {
            record.flags |= Record::NonTemporal;
        } else if ((key == "clflush" || key == "clflushopt") && bare &&
                   record.op == Op::Flush &&
                   !(record.flags & Record::Evicts)) {
            record.flags |=
                Record::Evicts | (key == "clflush" ? Record::Serial : 0);
        } else if (key == "dep" && record.op != Op::Fence) {
            auto loads = parseNumber(text);
            if (!loads || *loads > std::numeric_limits<uint16_t>::max())
                lines.fail("bad dependence " + quote(word) +
                           "; expected dep=0 to dep=65535");
            record.dependence = *loads;
        } else if (key == "value" && record.op == Op::Store &&
                   !(record.flags & Record::HasValue)) {
            record.flags |= Record::HasValue;
            record.value = batch.values.size();
            if (!appendValue(text, record.size, batch.values))
                lines.fail("bad value " + quote(word) +
                           "; expected a number that fits the store's size");
        } else {
            lines.fail(
                "unexpected " + quote(word) +
                "; stack may follow L, S and C, dep=N those and M, "
                "value=N and nt only S, and clflush or clflushopt only C");
        }
    }

    std::string_view
    need(const char *what)
    {
        std::string_view field = takeField(rest);
        if (field.empty())
            lines.fail(std::string("the line lacks ") + what);
        return field;
    }

    void
    add(Record record, Batch &batch)
    {
        record.instructions = pending;
        pending = 0;
        batch.records.push_back(record);
    }

    static constexpr unsigned MaxTitleLines = 10;

    LineReader lines{file};
    // What is left of the current line.
    std::string_view rest;
    // Instructions that no record has taken yet.
    uint64_t pending = 0;
    // The error for the first line that may yet prove to be a title.
    std::string title;
    unsigned titleLines = 0;
    bool headed = false;
    bool started = false;
};

} // namespace

bool
isTextTrace(std::string_view head)
{
    return head.find('\0') == std::string_view::npos;
}

std::unique_ptr<TraceFile>
readTextTrace(InputFile file)
{
    return std::make_unique<TextReader>(std::move(file));
}

} // namespace secnvm::workloads
