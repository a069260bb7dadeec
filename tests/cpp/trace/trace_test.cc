#include <gtest/gtest.h>
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <random>
#include <sstream>
#include <thread>

#include "mem/secure/base/errors.hh"
#include "replay/trace/open.hh"
#include "replay/trace/writer.hh"

namespace secnvm::replay
{
namespace
{

using namespace std::string_literals;
using Lines = std::vector<std::string>;

std::string
pathOf(int fd)
{
    return "/proc/self/fd/" + std::to_string(fd);
}

std::unique_ptr<TraceFile>
openBytes(const std::string &bytes)
{
    std::unique_ptr<FILE, int (*)(FILE *)> file(
        fdopen(memfd_create("trace", 0), "w"), fclose);
    fwrite(bytes.data(), 1, bytes.size(), file.get());
    fflush(file.get());
    return openTrace(pathOf(fileno(file.get())), "t");
}

// "instructions op address size", then what else the record has.
std::string
describe(const Record &record, const uint8_t *value)
{
    std::ostringstream out;
    out << record.instructions << ' ' << "-LSCFM"[int(record.op)];
    if (record.addr || record.size)
        out << ' ' << std::hex << record.addr << ' ' << std::dec
            << record.size;
    if (record.flags & Record::Stack)
        out << " stack";
    if (record.dependence)
        out << " dep " << record.dependence;
    for (unsigned i = 0; value && i < record.size; i++)
        out << ':' << unsigned(value[i]);
    return out.str();
}

Lines
readAll(TraceSource &source)
{
    Lines lines;
    for (Batch batch; source.next(batch);) {
        for (const Record &record : batch.records)
            lines.push_back(describe(record, record.flags & Record::HasValue
                                                 ? &batch.values[record.value]
                                                 : nullptr));
    }
    return lines;
}

Lines
parse(const std::string &bytes)
{
    return readAll(*openBytes(bytes));
}

template <typename Action>
std::string
errorFrom(Action action)
{
    try {
        action();
    } catch (const InputError &error) {
        return error.what();
    }
    return "no error";
}

testing::AssertionResult
refused(const std::string &bytes, const std::string &words)
{
    std::string error = errorFrom([&] { parse(bytes); });
    if (error != "no error" && error.find(words) != std::string::npos)
        return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "wanted '" << words << "', got: " << error;
}

std::string
gzip(std::string plain)
{
    std::string out(plain.size() + 1024, 0);
    z_stream state{};
    deflateInit2(&state, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
    state.next_in = reinterpret_cast<Bytef *>(plain.data());
    state.avail_in = plain.size();
    state.next_out = reinterpret_cast<Bytef *>(out.data());
    state.avail_out = out.size();
    EXPECT_EQ(deflate(&state, Z_FINISH), Z_STREAM_END);
    out.resize(state.total_out);
    deflateEnd(&state);
    return out;
}

std::string
xz(std::string plain)
{
    std::string out(lzma_stream_buffer_bound(plain.size()), 0);
    size_t size = 0;
    EXPECT_EQ(lzma_easy_buffer_encode(
                  0, LZMA_CHECK_CRC64, nullptr,
                  reinterpret_cast<uint8_t *>(plain.data()), plain.size(),
                  reinterpret_cast<uint8_t *>(out.data()), &size, out.size()),
              LZMA_OK);
    return out.substr(0, size);
}

std::string
zstd(std::string plain)
{
    std::string out(ZSTD_compressBound(plain.size()), 0);
    return out.substr(0, ZSTD_compress(out.data(), out.size(), plain.data(),
                                       plain.size(), 1));
}

// A binary trace of random records, and what it should read as.
std::pair<std::string, Lines>
randomTrace(size_t records, unsigned seed)
{
    std::mt19937_64 random(seed);
    auto any_width = [&](unsigned bits) {
        return random() >> (63 - random() % bits);
    };
    std::ostringstream out;
    TraceWriter writer(out, "t");
    Lines lines;
    std::array<uint8_t, Record::MaxSize> value{};
    for (uint8_t &byte : value)
        byte = random();
    for (size_t i = 0; i < records; i++) {
        Record record;
        record.op = Op(random() % 6);
        record.instructions = any_width(random() % 4 ? 5 : 32);
        record.dependence = any_width(16);
        if (hasAddress(record.op)) {
            record.addr = any_width(64);
            record.size = 1 + any_width(random() % 50 ? 6 : 12);
            record.flags = random() % 2;
        }
        const uint8_t *bytes =
            record.op == Op::Store && random() % 2 ? value.data() : nullptr;
        writer.add(record, bytes);
        lines.push_back(describe(record, bytes));
    }
    writer.finish();
    return {out.str(), lines};
}

// A trace with valid checksums around any chunks at all.
std::string
craft(const std::vector<std::pair<uint32_t, std::string>> &chunks,
      TraceTotals totals)
{
    std::string out = "\x89secnvm\n\1\0\0\0"s;
    auto encoder = std::make_unique<TraceEncoder>();
    const char *sealed = reinterpret_cast<char *>(&encoder->header);
    for (const auto &[kind, payload] : chunks) {
        std::copy(payload.begin(), payload.end(), encoder->payload);
        encoder->used = payload.size();
        out.append(sealed, traceSealChunk(encoder.get(), kind));
    }
    encoder->totals = totals;
    return out.append(sealed, traceSealEnd(encoder.get()));
}

const std::string Example = "# secnvm-trace 1\n"
                            "I 20   # twenty instructions\n"
                            "L 0x1000 8\n"
                            "S 0x1040 8\n"
                            "S 0x7ffd10 8 stack\n"
                            "C 0x1040\n"
                            "F\n";
const Lines ExampleRecords{"20 L 1000 8", "0 S 1040 8", "0 S 7ffd10 8 stack",
                           "0 C 1040 1", "0 F"};

TEST(TextTrace, ReadsAlikeHoweverItWasSaved)
{
    auto with = [](char from, const std::string &to) {
        std::string text;
        for (char c : Example)
            text += c == from ? to : std::string(1, c);
        return text;
    };
    std::string little = "\xff\xfe";
    std::string big = "\xfe\xff";
    std::string swapped;
    for (char c : Example) {
        little += {c, 0};
        big += {0, c};
        swapped += char(isupper(c) ? tolower(c) : toupper(c));
    }
    std::string body = Example.substr(Example.find('I'));
    for (const std::string &text :
         {Example, with('\n', "\r\n"), with('\n', "\r"), with('\n', ",,\n\n"),
          with(' ', "\t"), with(' ', ","), with(' ', "; "),
          with(' ', "\xc2\xa0"), "\xef\xbb\xbf" + Example, little, big,
          swapped, body, "My first idea\n\n" + Example,
          "op,address,size\n" + body, Example.substr(0, Example.size() - 1)})
        EXPECT_EQ(parse(text), ExampleRecords) << text;
}

TEST(TextTrace, KeepsEveryInstruction)
{
    EXPECT_EQ(parse("I 2\nI 3\nF\nI 1K\n"), (Lines{"5 F", "1000 -"}));
    EXPECT_EQ(parse("I 5000000000\nF"),
              (Lines{"4294967295 -", "705032705 F"}));
}

TEST(TextTrace, ReadsValuesDependencesAndMispredictions)
{
    EXPECT_EQ(parse("L 64 4 dep=3\nS 0x80 3 value=0x102 stack\n"
                    "S 0x80 2 value=258\nM dep=1\n"),
              (Lines{"0 L 40 4 dep 3", "0 S 80 3 stack:2:1:0", "0 S 80 2:2:1",
                     "0 M dep 1"}));
}

TEST(TextTrace, NamesTheLineAndTheCause)
{
    for (const auto &[line, cause] : std::vector<std::array<std::string, 2>>{
             {"W 0x10 8", "unknown operation"},
             {"L", "the line lacks an address"},
             {"L 0x10", "the line lacks a size"},
             {"L 7ffd10 8", "bad address"},
             {"L 00001000 8", "bad address"},
             {"L 0x10000000000000000 8", "bad address"},
             {"S 0x10 0", "bad size"},
             {"S 0x10 4097", "bad size"},
             {"S 0xffffffffffffffff 2", "the access runs past"},
             {"S 0x10 8 stak", "unexpected"},
             {"S 0x10 1 value=256", "bad value"},
             {"L 0x10 8 value=1", "unexpected"},
             {"L 0x10 8 dep=65536", "bad dependence"},
             {"I -1", "bad count"},
             {"I 1,000", "unexpected"},
             {"F 1", "unexpected"},
             {"# secnvm-trace 2", "text trace version"},
             {std::string(65537, ' '), "the line is longer than 64 KiB"}})
        EXPECT_TRUE(refused("I 1\r\n\r\n" + line + "\nF\n", "t:3: " + cause));
    EXPECT_EQ(parse("F" + std::string(65535, ' ') + "\r\nF").size(), 2U);
}

TEST(TextTrace, AnUnknownFirstLineIsNoTitleWithoutAHeader)
{
    EXPECT_TRUE(refused("W 0x10 8\nI 1\n", "t:1: unknown operation"));
    EXPECT_TRUE(refused("W 0x10 8\n", "t:1: unknown operation"));
}

TEST(TraceFile, SaysWhyAFileIsNoTrace)
{
    EXPECT_TRUE(refused("", "empty"));
    EXPECT_TRUE(refused(gzip(""), "empty"));
    EXPECT_TRUE(refused("# secnvm-trace 1\n", "no operations"));
    EXPECT_TRUE(refused("\177ELF\2\0"s, "is a program"));
    EXPECT_TRUE(refused("\1\0\2"s, "is not a trace"));
    EXPECT_EQ(errorFrom([] { openTrace("/"); }),
              "cannot read /: Is a directory");
    EXPECT_EQ(errorFrom([] { openTrace("/no/such"); }),
              "cannot read /no/such: No such file or directory");
}

TEST(TraceFile, HashesAllOfAFileThatWasNotReadToItsEnd)
{
    // The long message of FIPS 180-2.
    EXPECT_EQ(
        openBytes(std::string(1000000, 'a'))->sha256(),
        "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

TEST(TraceFile, DecompressesByContent)
{
    auto [bytes, lines] = randomTrace(40000, 1);
    for (auto compress : {gzip, xz, zstd}) {
        EXPECT_EQ(parse(compress(bytes)), lines);
        EXPECT_EQ(parse(compress(Example.substr(0, 50)) +
                        compress(Example.substr(50))),
                  ExampleRecords);
    }
}

TEST(TraceFile, RefusesCompressedDataCutAnywhere)
{
    for (auto compress : {gzip, xz, zstd}) {
        std::string bytes = compress(Example);
        for (size_t size = 1; size < bytes.size(); size++)
            EXPECT_TRUE(
                refused(bytes.substr(0, size), size < 6 ? "" : "truncated"));
        EXPECT_TRUE(refused(bytes + "and some other text", "corrupt"));
    }
}

TEST(TraceFile, ReadsAPipeThatTrickles)
{
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    std::thread writer([&] {
        for (char c : gzip(Example)) {
            EXPECT_EQ(write(ends[1], &c, 1), 1);
            usleep(100);
        }
        close(ends[1]);
    });
    EXPECT_EQ(readAll(*openTrace(pathOf(ends[0]))), ExampleRecords);
    writer.join();
    close(ends[0]);
}

TEST(TraceFile, CanGiveUpOnASilentPipe)
{
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    EXPECT_THROW(
        openTrace(pathOf(ends[0]), "", [] { throw RunError("given up"); }),
        RunError);
    close(ends[0]);
    close(ends[1]);
}

TEST(BinaryTrace, DecodesBytesAsTheManualLaysThemOut)
{
    // Three instructions and an 8-byte store to 0x1000; then a 4-byte load
    // from the stack at -1, which depends on the seventh load back.
    EXPECT_EQ(parse(craft({{1, "\x42\x32\x00\x20\xb9\x01\x01\x07"s}}, {3, 2})),
              (Lines{"3 S 1000 8", "0 L ffffffffffffffff 4 stack dep 7"}));
}

TEST(BinaryTrace, RefusesAFileCutAnywhere)
{
    std::string bytes = randomTrace(40, 2).first;
    for (size_t size = 1; size < bytes.size(); size++)
        EXPECT_TRUE(refused(bytes.substr(0, size), "truncated"));
    EXPECT_TRUE(refused(bytes + bytes, "follows the end"));
}

TEST(BinaryTrace, RefusesEveryFlippedBit)
{
    std::string bytes = randomTrace(20, 3).first;
    for (size_t bit = 0; bit < bytes.size() * 8; bit++) {
        std::string damaged = bytes;
        damaged[bit / 8] = char(damaged[bit / 8] ^ 1 << bit % 8);
        EXPECT_TRUE(refused(damaged, "")) << bit;
    }
    bytes[8] = 2;
    EXPECT_TRUE(refused(bytes, "version 2"));
}

TEST(BinaryTrace, RefusesALostChunk)
{
    const std::string fence = "\4\0"s;
    std::string bytes = craft({{1, fence}, {1, fence}}, {0, 2});
    EXPECT_TRUE(refused(bytes.erase(12, 18), "checksum"));
    EXPECT_TRUE(refused(craft({{1, fence}}, {0, 2}), "totals"));
}

TEST(BinaryTrace, PassesOverOptionalAdditionsOnly)
{
    EXPECT_EQ(parse(craft({{64, "new"}, {1, "\4\x08\x40\1\0x"s}}, {0, 1})),
              Lines{"0 F"});
    EXPECT_TRUE(refused(craft({{63, "new"}}, {}), "newer secnvm"));
    EXPECT_TRUE(
        refused(craft({{1, "\4\x08\x3f\1\0x"s}}, {0, 1}), "newer secnvm"));
}

TEST(BinaryTrace, NeverHandsOutAMalformedRecord)
{
    std::mt19937 random(4);
    std::string whole = randomTrace(30, 5).first;
    std::string payload = whole.substr(28, whole.size() - 28 - 32);
    for (int round = 0; round < 2000; round++) {
        std::string damaged = payload;
        damaged[random() % damaged.size()] = char(random());
        Batch batch;
        auto source = openBytes(craft({{1, damaged}}, {}));
        if (errorFrom([&] { source->next(batch); }) != "no error")
            continue;
        for (const Record &record : batch.records) {
            ASSERT_LE(record.op, Op::Prefetch);
            ASSERT_EQ(record.size > 0, hasAddress(record.op));
            ASSERT_LE(record.size, Record::MaxSize);
            if (record.flags & Record::HasValue) {
                ASSERT_LE(record.value + record.size, batch.values.size());
            }
        }
    }
}

TEST(BinaryTrace, KeepsMarkersInPlace)
{
    std::ostringstream out;
    TraceWriter writer(out, "t");
    writer.add(Record{});
    writer.mark({Marker::Kind::Persistent, 0x7000, 4096});
    writer.add(Record{});
    writer.finish();
    Batch batch;
    ASSERT_TRUE(openBytes(out.str())->next(batch));
    ASSERT_EQ(batch.markers.size(), 1U);
    EXPECT_EQ(batch.markers[0].kind, Marker::Kind::Persistent);
    EXPECT_EQ(batch.markers[0].addr, 0x7000U);
    EXPECT_EQ(batch.markers[0].bytes, 4096U);
    EXPECT_EQ(batch.markers[0].record, 1U);
}

TEST(BinaryTrace, WriterReportsAFailedStream)
{
    std::ostringstream out;
    TraceWriter writer(out, "t");
    out.setstate(std::ios::badbit);
    EXPECT_THROW(writer.finish(), RunError);
}

} // namespace
} // namespace secnvm::replay
