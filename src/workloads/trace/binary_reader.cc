// Reads the binary trace. No record is handed out before its chunk's checksum
// has passed, and the trace ends only at an end chunk whose totals agree.

#include <array>
#include <cstring>

#include "mem/secure/base/errors.hh"
#include "workloads/trace/format.h"
#include "workloads/trace/reader.hh"

namespace secnvm::workloads
{

namespace
{

static_assert(int(Op::Compute) == TraceCompute && int(Op::Load) == TraceLoad &&
              int(Op::Store) == TraceStore && int(Op::Flush) == TraceFlush &&
              int(Op::Fence) == TraceFence &&
              int(Op::Mispredict) == TraceMispredict &&
              int(Op::Fetch) == TraceFetch &&
              int(Op::Prefetch) == TracePrefetch);
static_assert(sizeof(Timing) == 4);
static_assert(Record::MaxSize == TraceMaxAccess && Record::Stack == 1);
static_assert(Record::NonTemporal == TraceNonTemporal
                                         << Record::VariantShift &&
              Record::Evicts == TraceClflushopt << Record::VariantShift &&
              (Record::Evicts | Record::Serial) ==
                  TraceClflush << Record::VariantShift);
static_assert(int(Marker::Kind::Sync) == TraceMarkSync &&
              int(Marker::Kind::Mapped) == TraceMarkMapped &&
              int(Marker::Kind::Unmapped) == TraceMarkUnmapped &&
              int(Marker::Kind::Thread) == TraceMarkThread &&
              int(Marker::Kind::Release) == TraceMarkRelease &&
              int(Marker::Kind::Acquire) == TraceMarkAcquire &&
              int(Marker::Kind::Place) == TraceMarkPlace);

template <typename T>
T
load(const void *from)
{
    T value;
    std::memcpy(&value, from, sizeof(T));
    return value;
}

// Whether a record of this operation may have that size.
constexpr bool
fits(Op op, unsigned size)
{
    return hasAddress(op) == (size > 0);
}

// What the first byte of a record says.
struct Opening
{
    uint64_t addrMask = 0;
    uint16_t size = 0;
    Op op = Op::Compute;
    uint8_t flags = 0;
    uint8_t dependenceMask = 0;
    uint8_t addrSlot = 0;
    bool valid = false;
};

const std::array<Opening, 256> Openings = [] {
    std::array<Opening, 256> all;
    for (unsigned head = 0; head < all.size(); head++) {
        Opening &opening = all[head];
        opening.op = Op(head & TraceOpMask);
        opening.addrMask = hasAddress(opening.op) ? ~uint64_t(0) : 0;
        opening.size = 1 << (head >> TraceSizeShift & 7) >> 1;
        opening.flags = head >> TraceStackShift & 1;
        opening.dependenceMask = head >> TraceDependenceShift & 1 ? 0xff : 0;
        opening.addrSlot = traceAddressSlot(head);
        opening.valid = fits(opening.op, opening.size);
    }
    return all;
}();

class BinaryReader final : public TraceReader
{
  public:
    explicit BinaryReader(InputFile input) : TraceReader(std::move(input))
    {
        auto version =
            load<uint32_t>(need(TraceHeaderBytes) + TraceMagicBytes);
        if (version != TraceVersion)
            throw InputError(name() + ": binary trace version " +
                             std::to_string(version) +
                             " is not supported; this secnvm reads version 1");
        file.bytes().consume(TraceHeaderBytes);
    }

    bool
    next(Batch &batch) override
    {
        while (cursor == end && !ended)
            readChunk();
        if (ended) {
            batch.clear();
            return false;
        }
        batch.values.clear();
        batch.markers.clear();
        batch.aliases.clear();
        decode(batch);
        return true;
    }

  private:
    const uint8_t *
    need(size_t count)
    {
        std::string_view bytes = file.bytes().peek(count);
        if (bytes.size() < count)
            throw InputError(
                name() + ": the trace is truncated at byte " +
                std::to_string(file.bytes().offset() + bytes.size()));
        return reinterpret_cast<const uint8_t *>(bytes.data());
    }

    [[noreturn]] void
    corrupt(const std::string &reason) const
    {
        throw InputError(name() + ": the trace is corrupt in the chunk at " +
                         "byte " + std::to_string(chunkOffset) + ": " +
                         reason);
    }

    void
    passOver(const char *what, unsigned number) const
    {
        if (number < TraceFirstOptional)
            throw InputError(
                name() + ": unknown " + what + " " + std::to_string(number) +
                " in the chunk at byte " + std::to_string(chunkOffset) +
                "; the trace needs a newer secnvm");
    }

    void
    readChunk()
    {
        chunkOffset = file.bytes().offset();
        auto header = load<TraceChunkHeader>(need(sizeof(TraceChunkHeader)));
        if (header.bytes > TraceMaxPayload)
            corrupt("it is too long");
        size_t bytes = sizeof(header) + header.bytes;
        const uint8_t *payload = need(bytes) + sizeof(header);
        file.bytes().consume(bytes);
        checksum = traceChecksum(checksum, header.kind, payload, header.bytes);
        if (checksum != header.checksum)
            corrupt("its checksum is wrong");

        if (header.kind == TraceChunkRecords) {
            cursor = payload;
            end = payload + header.bytes;
            lastAddr = {};
        } else if (header.kind == TraceChunkEnd) {
            if (header.bytes != sizeof(totals) ||
                std::memcmp(payload, &totals, sizeof(totals)) != 0)
                corrupt("its totals are not those of the records");
            if (!file.bytes().peek(1).empty())
                corrupt("data follows the end of the trace");
            ended = true;
        } else {
            passOver("kind of chunk", header.kind);
        }
    }

    // A common record takes no branch that depends on its content. It may read
    // a few bytes past the chunk, which ByteBuffer::Slack allows.
    void
    decode(Batch &batch)
    {
        static constexpr std::array<uint64_t, 8> DeltaMask{
            0,          0xff,         0xffff,         0xffffff,
            0xffffffff, 0xffffffffff, 0xffffffffffff, ~uint64_t(0)};

        batch.records.resize(BatchRecords);
        Record *records = batch.records.data();
        const uint8_t *in = cursor;
        const uint8_t *stop = end;
        uint64_t instructions = 0;
        bool valid = true;
        size_t count = 0;
        for (; count < BatchRecords && in < stop; count++) {
            const Opening &opening = Openings[in[0]];
            const unsigned head = load<uint16_t>(in);
            const unsigned width = head >> TraceDeltaShift & 7;
            const uint64_t zigzag = load<uint64_t>(in + 2) & DeltaMask[width];
            const uint64_t addr = lastAddr[opening.addrSlot] +=
                zigzag >> 1 ^ -(zigzag & 1);
            in += 2 + width + (width == 7);

            Record &record = records[count];
            record = {addr & opening.addrMask,
                      head >> TraceInstructionsShift,
                      0,
                      opening.size,
                      uint16_t(*in & opening.dependenceMask),
                      opening.op,
                      opening.flags};
            in += head >> TraceDependenceShift & 1;
            if (head >> TraceFieldsShift & 1) {
                in = decodeFields(in, batch, count);
                valid &= fits(record.op, record.size);
            } else {
                valid &= opening.valid;
            }
            instructions += record.instructions;
        }
        if (!valid || in > stop)
            corrupt("a record is malformed");
        cursor = in;
        batch.records.resize(count);
        totals.instructions += instructions;
        totals.records += count;
    }

    [[gnu::noinline]] const uint8_t *
    decodeFields(const uint8_t *in, Batch &batch, size_t index)
    {
        for (bool more = true; more;) {
            if (end - in < 3 || end - in - 3 < load<uint16_t>(in + 1))
                corrupt("a field runs past its end");
            size_t bytes = load<uint16_t>(in + 1);
            more = *in & TraceFieldMore;
            if (!decodeField(*in & ~TraceFieldMore, in + 3, bytes, batch,
                             index))
                corrupt("a field is malformed");
            in += 3 + bytes;
        }
        return in;
    }

    bool
    decodeField(unsigned tag, const uint8_t *data, size_t bytes, Batch &batch,
                size_t index) const
    {
        Record &record = batch.records[index];
        switch (tag) {
        case TraceFieldInstructions:
            record.instructions = load<uint32_t>(data);
            return bytes == 4;
        case TraceFieldSize:
            record.size = load<uint16_t>(data);
            return bytes == 2 && record.size <= Record::MaxSize &&
                   !(record.flags & Record::HasValue);
        case TraceFieldDependence:
            record.dependence = load<uint16_t>(data);
            return bytes == 2;
        case TraceFieldValue:
            record.flags |= Record::HasValue;
            record.value = batch.values.size();
            batch.values.insert(batch.values.end(), data, data + bytes);
            return record.op == Op::Store && bytes == record.size;
        case TraceFieldTiming:
            record.flags |= Record::Timed;
            batch.values.insert(batch.values.end(), data, data + bytes);
            record.value = batch.values.size();
            return bytes == sizeof(Timing) &&
                   !(record.flags & Record::HasValue);
        case TraceFieldVariant:
            record.flags |= *data << Record::VariantShift;
            return bytes == 1 && (*data == TraceNonTemporal
                                      ? record.op == Op::Store
                                      : record.op == Op::Flush &&
                                            (*data == TraceClflushopt ||
                                             *data == TraceClflush));
        case TraceFieldRemark:
            if (bytes != TraceMarkerBytes ||
                Marker::Kind(*data) > Marker::Kind::Place)
                return true;
            [[fallthrough]];
        case TraceFieldMarker:
        case TraceFieldSync:
            batch.markers.push_back(
                {Marker::Kind(*data), load<uint64_t>(data + 1),
                 load<uint64_t>(data + 9), uint32_t(index)});
            return bytes == TraceMarkerBytes && traceMarkerTag(*data) == tag;
        default:
            passOver("field", tag);
            return true;
        }
    }

    // The chunk's records that are still to decode, in the file's buffer.
    const uint8_t *cursor = nullptr;
    const uint8_t *end = nullptr;
    std::array<uint64_t, 4> lastAddr{};
    uint64_t chunkOffset = 0;
    uint64_t checksum = 0;
    TraceTotals totals{};
    bool ended = false;
};

} // namespace

bool
isBinaryTrace(std::string_view head)
{
    // A file cut off within the magic is a truncated trace too.
    head = head.substr(0, TraceMagicBytes);
    return head == std::string_view(SECNVM_TRACE_MAGIC).substr(0, head.size());
}

std::unique_ptr<TraceFile>
readBinaryTrace(InputFile file)
{
    return std::make_unique<BinaryReader>(std::move(file));
}

} // namespace secnvm::workloads
