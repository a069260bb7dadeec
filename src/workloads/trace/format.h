// The binary trace format, which docs/traces.md describes, and its encoder.
// This is C without a C library, because the Valgrind tool shares it with
// TraceWriter. Numbers are little-endian, as every supported host is.

#ifndef SECNVM_WORKLOADS_TRACE_FORMAT_H
#define SECNVM_WORKLOADS_TRACE_FORMAT_H

// NOLINTBEGIN(modernize-*,performance-enum-size)

#include <stdint.h>

#define SECNVM_TRACE_MAGIC "\x89secnvm\n"

enum
{
    TraceMagicBytes = 8,
    TraceVersion = 1,
    TraceHeaderBytes = TraceMagicBytes + 4,
    TraceMaxPayload = 65536,
    TraceMaxAccess = 4096,
    // The most that a record takes, with all its fields.
    TraceMaxRecord = TraceMaxAccess + 256,
    // A reader passes over unknown chunks and fields from this number up, and
    // refuses those below it.
    TraceFirstOptional = 64,
};

enum
{
    TraceChunkRecords = 1,
    // Holds a TraceTotals.
    TraceChunkEnd = 2,
};

enum
{
    TraceCompute,
    TraceLoad,
    TraceStore,
    TraceFlush,
    TraceFence,
    TraceMispredict,
    TraceFetch,
    TracePrefetch,
};

// The 16 bits that open a record.
enum
{
    TraceOpMask = 7,
    TraceStackShift = 3,
    // Three bits: 0 for no size, else 1 + log2(size).
    TraceSizeShift = 4,
    // A byte of dependence follows the address.
    TraceDependenceShift = 7,
    // Three bits: the bytes of the address difference, where 7 means 8.
    TraceDeltaShift = 8,
    // Fields end the record.
    TraceFieldsShift = 11,
    // Four bits.
    TraceInstructionsShift = 12,
};

// A field is a tag byte, a 16-bit length and that many bytes.
enum
{
    TraceFieldInstructions = 1,
    TraceFieldSize = 2,
    TraceFieldDependence = 3,
    TraceFieldValue = 4,
    // A byte for the kind, then 64 bits each of address and size.
    TraceFieldMarker = 5,
    TraceMarkerBytes = 17,
    // The four bytes of a Timing. It comes before any value.
    TraceFieldTiming = 6,
    // A byte that says which store or flush it is.
    TraceFieldVariant = 7,
    // These two are laid out as a marker is. A reader that does not know them
    // refuses a sync, and loses nothing by passing over a remark.
    TraceFieldSync = 8,
    TraceFieldRemark = 64,
    // In a tag: another field follows this one.
    TraceFieldMore = 128,
};

// The variants.
enum
{
    TraceNonTemporal = 1,
    TraceClflushopt = 2,
    TraceClflush = 6,
};

// The kinds of marker after those of secnvm.h. All but the first are remarks.
enum
{
    TraceMarkSync = 4,
    TraceMarkMapped,
    TraceMarkUnmapped,
    TraceMarkThread,
    TraceMarkRelease,
    TraceMarkAcquire,
    TraceMarkPlace,
};

typedef struct
{
    uint32_t kind;
    uint32_t bytes;
    uint64_t checksum;
} TraceChunkHeader;

typedef struct
{
    uint64_t instructions;
    uint64_t records;
} TraceTotals;

// All zero at the start of a trace.
typedef struct
{
    TraceTotals totals;
    uint64_t checksum;
    uint64_t lastAddr[4];
    uint32_t used;
    // Where in `payload` the last record starts, and its last field's tag.
    uint32_t record;
    uint32_t tag;
    // These two are adjacent, so a chunk is written in one piece.
    TraceChunkHeader header;
    uint8_t payload[TraceMaxPayload];
} TraceEncoder;

// Each step is a bijection, so a change within one word is always seen. The
// previous chunk's sum goes in, so a lost or misplaced chunk is seen too.
static inline uint64_t
traceChecksumStep(uint64_t sum, uint64_t word)
{
    sum = (sum ^ word) * 0x9e3779b97f4a7c15ULL;
    return sum ^ sum >> 32;
}

static inline uint64_t
traceChecksum(uint64_t previous, uint32_t kind, const uint8_t *payload,
              uint32_t bytes)
{
    uint64_t sum = traceChecksumStep(previous, (uint64_t)bytes << 32 | kind);
    uint32_t at = 0;
    for (; at + 8 <= bytes; at += 8) {
        uint64_t word = 0;
        __builtin_memcpy(&word, payload + at, 8);
        sum = traceChecksumStep(sum, word);
    }
    for (; at < bytes; at++)
        sum = traceChecksumStep(sum, payload[at]);
    return sum;
}

// Loads and stores, on and off the stack, each keep their own last address,
// since each tends to stay near it.
static inline unsigned
traceAddressSlot(unsigned head)
{
    return (head & 1) | (head >> TraceStackShift & 1) << 1;
}

static inline void
traceFileHeader(uint8_t *out)
{
    uint32_t version = TraceVersion;
    __builtin_memcpy(out, SECNVM_TRACE_MAGIC, TraceMagicBytes);
    __builtin_memcpy(out + TraceMagicBytes, &version, 4);
}

// Whether the chunk must be sealed before the next record.
static inline int
traceChunkFull(const TraceEncoder *e)
{
    return e->used > TraceMaxPayload - TraceMaxRecord;
}

// Adds a field to the last record.
static inline void
traceAddField(TraceEncoder *e, uint8_t tag, const void *data, uint16_t bytes)
{
    if (e->tag > e->record)
        e->payload[e->tag] |= TraceFieldMore;
    e->payload[e->record + 1] |= 1 << (TraceFieldsShift - 8);
    e->tag = e->used;
    e->payload[e->used] = tag;
    __builtin_memcpy(e->payload + e->used + 1, &bytes, 2);
    __builtin_memcpy(e->payload + e->used + 3, data, bytes);
    e->used += 3 + bytes;
}

static inline uint8_t
traceMarkerTag(uint8_t kind)
{
    if (kind == TraceMarkSync)
        return TraceFieldSync;
    return kind < TraceMarkSync ? TraceFieldMarker : TraceFieldRemark;
}

// Adds a marker to the last record.
static inline void
traceAddMarker(TraceEncoder *e, uint8_t kind, uint64_t addr, uint64_t bytes)
{
    uint8_t field[TraceMarkerBytes] = {kind};
    __builtin_memcpy(field + 1, &addr, 8);
    __builtin_memcpy(field + 9, &bytes, 8);
    traceAddField(e, traceMarkerTag(kind), field, sizeof(field));
}

// `size` is 0 for a record without an address.
static inline void
traceAddRecord(TraceEncoder *e, unsigned op, unsigned stack,
               uint32_t instructions, uint64_t addr, uint16_t size,
               uint16_t dependence)
{
    uint8_t *out = e->payload + e->used + 2;
    unsigned head = op | stack << TraceStackShift;
    int short_size = size <= 64 && (size & (size - 1)) == 0;
    if (size > 0) {
        uint64_t *last = &e->lastAddr[traceAddressSlot(head)];
        uint64_t delta = addr - *last;
        uint64_t zigzag = delta << 1 ^ (0 - (delta >> 63));
        unsigned bytes = zigzag ? (71 - __builtin_clzll(zigzag)) / 8 : 0;
        *last = addr;
        __builtin_memcpy(out, &zigzag, 8);
        out += bytes < 7 ? bytes : 8;
        head |= (bytes < 7 ? bytes : 7) << TraceDeltaShift;
        if (short_size)
            head |= (1 + __builtin_ctz(size)) << TraceSizeShift;
    }
    if (dependence > 0 && dependence <= UINT8_MAX) {
        head |= 1 << TraceDependenceShift;
        *out++ = (uint8_t)dependence;
    }
    if (instructions < 16)
        head |= instructions << TraceInstructionsShift;
    __builtin_memcpy(e->payload + e->used, &head, 2);
    e->record = e->used;
    e->used = (uint32_t)(out - e->payload);
    e->totals.instructions += instructions;
    e->totals.records++;

    if (instructions >= 16)
        traceAddField(e, TraceFieldInstructions, &instructions, 4);
    if (!short_size)
        traceAddField(e, TraceFieldSize, &size, 2);
    if (dependence > UINT8_MAX)
        traceAddField(e, TraceFieldDependence, &dependence, 2);
}

// Closes the chunk, and returns how many bytes to write from `&e->header`.
static inline uint32_t
traceSealChunk(TraceEncoder *e, uint32_t kind)
{
    e->checksum = traceChecksum(e->checksum, kind, e->payload, e->used);
    e->header.kind = kind;
    e->header.bytes = e->used;
    e->header.checksum = e->checksum;
    e->used = e->record = e->tag = 0;
    __builtin_memset(e->lastAddr, 0, sizeof(e->lastAddr));
    return (uint32_t)sizeof(e->header) + e->header.bytes;
}

// Likewise for the chunk that ends the trace, once the records are written.
static inline uint32_t
traceSealEnd(TraceEncoder *e)
{
    __builtin_memcpy(e->payload, &e->totals, sizeof(e->totals));
    e->used = sizeof(e->totals);
    return traceSealChunk(e, TraceChunkEnd);
}

// NOLINTEND(modernize-*,performance-enum-size)

#endif // SECNVM_WORKLOADS_TRACE_FORMAT_H
