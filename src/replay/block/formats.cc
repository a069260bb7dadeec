#include "replay/block/formats.hh"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <initializer_list>

#include "mem/secure/base/text.hh"

namespace secnvm::block
{

namespace
{

using Parsed = std::optional<TraceEntry>;

bool
isOneOf(std::string_view field, std::initializer_list<std::string_view> words)
{
    return std::find(words.begin(), words.end(), lowerCase(field)) !=
           words.end();
}

bool
isDigits(std::string_view field)
{
    return !field.empty() &&
           field.find_first_not_of("0123456789") == std::string_view::npos;
}

void
needFields(const Fields &fields, size_t least, size_t most)
{
    if (fields.size() < least || fields.size() > most)
        throw Malformed{"the line has " + std::to_string(fields.size()) +
                        " fields"};
}

uint64_t
wholeField(std::string_view field, const char *what, uint64_t unit = 1)
{
    uint64_t value = 0;
    if (!isDigits(field))
        throw Malformed{std::string("the ") + what + " " + quote(field) +
                        " is not a whole number"};
    if (std::from_chars(field.begin(), field.end(), value).ec != std::errc() ||
        value > MaxCapacity / unit)
        throw Malformed{std::string("the ") + what + " " + quote(field) +
                        " is past the limit of " + formatSize(MaxCapacity)};
    return value * unit;
}

void
needTime(std::string_view field)
{
    if (!isDigits(field) && !parseReal(field))
        throw Malformed{"the time " + quote(field) + " is not a number"};
}

Op
opField(std::string_view field, std::initializer_list<std::string_view> reads,
        std::initializer_list<std::string_view> writes)
{
    if (!isOneOf(field, reads) && !isOneOf(field, writes))
        throw Malformed{"unknown operation " + quote(field)};
    return isOneOf(field, reads) ? Op::Read : Op::Write;
}

Parsed
entryOf(std::string_view volume, Op op, std::string_view offset,
        uint64_t offset_unit, std::string_view length, uint64_t length_unit)
{
    Request request{op, wholeField(offset, "offset", offset_unit),
                    wholeField(length, "length", length_unit)};
    return TraceEntry{std::string(volume),
                      op == Op::Flush ? Request{op} : request};
}

// Version 3 puts a time before the fields of version 2. A log that fio
// appended to repeats its header.
Parsed
parseFio(const Fields &fields)
{
    const size_t count = fields.size();
    if (count == 4 && isOneOf(fields[0], {"fio"}) &&
        isOneOf(fields[3], {"iolog"})) {
        if (!isOneOf(fields[2], {"2", "3"}))
            throw Malformed{"only versions 2 and 3 of fio's iolog are known"};
        return std::nullopt;
    }
    needFields(fields, 2, 5);
    const size_t file = count % 2;
    if (file == 1)
        needTime(fields[0]);
    const std::string_view action = fields[file + 1];
    if (count < 4) {
        if (!isOneOf(action, {"add", "open", "close"}))
            throw Malformed{"the action " + quote(action) +
                            " is unknown, or lacks its offset and length"};
        return std::nullopt;
    }
    if (isOneOf(action, {"wait"}))
        return std::nullopt;
    const Op op =
        isOneOf(action, {"sync", "datasync", "sync_file_range"}) ? Op::Flush
        : isOneOf(action, {"trim"})                              ? Op::Trim
                                    : opField(action, {"read"}, {"write"});
    return entryOf(fields[file], op, fields[file + 2], 1, fields[file + 3], 1);
}

bool
isBlkparseRemark(const Fields &fields)
{
    const std::string first = lowerCase(fields[0]);
    return (first.substr(0, 3) == "cpu" && isDigits(first.substr(3))) ||
           isOneOf(first, {"total", "reads", "read", "writes", "io", "pc",
                           "throughput", "events", "skips:", "input",
                           "allocation", "dispatch", "completion"});
}

// The comma of the device parts it into two fields. In RWBS, a leading F is a
// flush before the request, and a later one is forced unit access.
Parsed
parseBlkparse(const Fields &fields)
{
    needFields(fields, 8, ~size_t(0));
    for (const size_t at : {0, 1, 2, 3, 5})
        wholeField(fields[at], "device, CPU, sequence or process");
    needTime(fields[4]);
    const std::string_view action = fields[6];
    if (!isOneOf(action, {"d", "q"})) {
        if (!isOneOf(action, {"a", "b", "c", "f", "g", "i", "m", "p", "r", "s",
                              "t", "u", "ut", "x", "z"}))
            throw Malformed{"unknown action " + quote(action)};
        return std::nullopt;
    }
    const std::string rwbs = lowerCase(fields[7]);
    if (rwbs.find_first_not_of("rwdenfasmb") != std::string::npos)
        throw Malformed{"unknown RWBS " + quote(fields[7])};
    const auto has = [&](char letter) {
        return rwbs.find(letter) != std::string::npos;
    };
    const bool addressed = fields.size() > 10 && fields[9] == "+";
    if (!addressed && rwbs[0] != 'f' && !has('n') &&
        (fields.size() == 8 ||
         (isDigits(fields[8]) && (fields.size() == 9 || fields[9] == "+"))))
        throw Malformed{"the request lacks its 'sector + count'"};

    TraceEntry entry{std::string(fields[0]) + ":" + std::string(fields[1]),
                     {Op::Flush}};
    if (addressed && (has('r') || has('w') || has('d'))) {
        const Op op = has('d') ? Op::Trim : has('w') ? Op::Write : Op::Read;
        entry.request = {op, wholeField(fields[8], "sector", SectorBytes),
                         wholeField(fields[10], "count", SectorBytes)};
    }
    if (entry.request.bytes == 0) {
        if (rwbs[0] != 'f')
            return std::nullopt;
        entry.request = {Op::Flush};
    }
    entry.flushFirst = rwbs[0] == 'f' && entry.request.bytes > 0;
    entry.fallback = isOneOf(action, {"q"});
    return entry;
}

Parsed
parseAlibaba(const Fields &f)
{
    needFields(f, 5, 5);
    needTime(f[4]);
    return entryOf(f[0], opField(f[1], {"r"}, {"w"}), f[2], 1, f[3], 1);
}

Parsed
parseMsr(const Fields &f)
{
    needFields(f, 7, 7);
    needTime(f[0]);
    return entryOf(std::string(f[1]) + "_" + std::string(f[2]),
                   opField(f[3], {"read"}, {"write"}), f[4], 1, f[5], 1);
}

Parsed
parseTencent(const Fields &f)
{
    needFields(f, 5, 5);
    needTime(f[0]);
    return entryOf(f[4], opField(f[3], {"0"}, {"1"}), f[1], SectorBytes, f[2],
                   SectorBytes);
}

// The specification allows more fields.
Parsed
parseSpc(const Fields &f)
{
    needFields(f, 5, ~size_t(0));
    wholeField(f[0], "unit");
    needTime(f[4]);
    return entryOf(f[0], opField(f[3], {"r"}, {"w"}), f[1], SectorBytes, f[2],
                   1);
}

Parsed
parseDiskSim(const Fields &f)
{
    needFields(f, 5, 5);
    needTime(f[0]);
    wholeField(f[1], "device");
    return entryOf(f[1], opField(f[4], {"1"}, {"0"}), f[2], SectorBytes, f[3],
                   SectorBytes);
}

// SCSI's READ and WRITE of 6, 10, 12 and 16 bytes, and SYNCHRONIZE CACHE.
Parsed
parseCloudPhysics(const Fields &f)
{
    needFields(f, 5, 5);
    needTime(f[1]);
    const std::string_view code =
        isOneOf(f[2].substr(0, 2), {"0x"}) ? f[2].substr(2) : f[2];
    const Op op = isOneOf(code, {"35", "91"})
                      ? Op::Flush
                      : opField(code, {"8", "08", "28", "a8", "88"},
                                {"a", "0a", "2a", "aa", "8a"});
    return entryOf("0", op, f[4], SectorBytes, f[3], 1);
}

} // anonymous namespace

const std::vector<BlockFormat> &
blockFormats()
{
    static const std::vector<BlockFormat> formats{
        {"fio", "[time] file action [offset length]", parseFio, nullptr},
        {"blkparse",
         "major,minor cpu sequence seconds pid action RWBS sector + count",
         parseBlkparse, isBlkparseRemark},
        {"alibaba", "device,R|W,offset,length,microseconds", parseAlibaba,
         nullptr},
        {"msr", "filetime,host,disk,Read|Write,offset,size,response", parseMsr,
         nullptr},
        {"spc", "unit,sector,bytes,r|w,seconds", parseSpc, nullptr},
        {"tencent", "seconds,sector,sectors,0|1,volume", parseTencent,
         nullptr},
        {"disksim", "time device sector sectors 0|1", parseDiskSim, nullptr},
        {"cloudphysics", "version,time,op,size,lbn", parseCloudPhysics,
         nullptr, false},
    };
    return formats;
}

} // namespace secnvm::block
