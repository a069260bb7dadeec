#include "replay/block/trace.hh"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"
#include "replay/block/trace_reader.hh"

namespace secnvm::block
{

namespace
{

// Volumes start on such a boundary, as partitions do.
constexpr uint64_t VolumeAlignment = uint64_t(1) << 20;
constexpr size_t MostVolumes = 100'000;

[[noreturn]] void
spoolFailed()
{
    throw RunError("cannot spool the trace in $TMPDIR: " +
                   std::generic_category().message(errno));
}

FILE *
openSpool()
{
    const char *folder = std::getenv("TMPDIR");
    std::string path =
        std::string(folder && *folder ? folder : "/tmp") + "/secnvm-XXXXXX";
    const int fd = mkstemp(path.data());
    if (fd < 0)
        spoolFailed();
    unlink(path.c_str());
    return fdopen(fd, "w+");
}

uint64_t
powerOfTwoFor(uint64_t bytes)
{
    uint64_t size = BlockBytes;
    while (size < bytes)
        size *= 2;
    return size;
}

} // anonymous namespace

BlockTrace::BlockTrace(const std::string &path, const std::string &asked,
                       ParamSet &params, const WorkHook &hook)
{
    uint64_t seen = 0;
    const auto report = [&] {
        if (hook)
            hook(seen);
    };
    replay::InputFile input(path, "", report);
    BlockTraceReader reader(input, asked);
    name = input.name();
    format = reader.format().name;
    file.reset(openSpool());
    while (const auto entry = reader.next()) {
        const auto [at, added] = index.try_emplace(
            {entry->volume, entry->fallback}, streams.size());
        if (added) {
            if (streams.size() == MostVolumes)
                reader.position().fail(
                    "more than the limit of 100,000 volumes");
            streams.emplace_back().volume = entry->volume;
        }
        Stream &stream = streams[at->second];
        const Request &request = entry->request;
        if (request.offset + request.bytes > stream.extent) {
            stream.extent = request.offset + request.bytes;
            stream.farthest = reader.position().place();
        }
        if (request.op != Op::Trim)
            stream.longest = std::max(stream.longest, request.bytes);
        stream.ios += request.op != Op::Flush;
        if (entry->flushFirst)
            spool({Op::Flush}, at->second);
        spool(request, at->second);
        if (++seen % 4096 == 0)
            report();
    }
    if (std::fflush(file.get()) != 0)
        spoolFailed();
    sha256 = input.sha256();
    fit(params, layOut(params));
}

void
BlockTrace::spool(const Request &request, uint32_t stream)
{
    const Spooled spooled{request.offset, request.bytes, stream,
                          uint32_t(request.op)};
    if (std::fwrite(&spooled, sizeof spooled, 1, file.get()) != 1)
        spoolFailed();
}

const BlockTrace::Stream &
BlockTrace::layOut(const ParamSet &params)
{
    std::vector<Stream *> kept;
    for (const auto &[key, stream] : index) {
        if (!key.second || index.count({key.first, false}) == 0)
            kept.push_back(&streams[stream]);
    }
    // Shorter names first, which puts numbers in order.
    std::stable_sort(kept.begin(), kept.end(), [](auto *a, auto *b) {
        return a->volume.size() < b->volume.size();
    });

    std::string wanted = lowerCase(trim(params.text("volume")));
    std::replace(wanted.begin(), wanted.end(), ',', ':');
    std::vector<std::string> names;
    const Stream *last = nullptr;
    size_t laid = 0;
    for (Stream *stream : kept) {
        if (names.size() <= 20)
            names.push_back(names.size() < 20 ? quote(stream->volume) : "...");
        if (wanted != "all" && wanted != lowerCase(stream->volume))
            continue;
        stream->base =
            (extent + VolumeAlignment - 1) / VolumeAlignment * VolumeAlignment;
        if (stream->extent > 0) {
            extent = *stream->base + stream->extent;
            last = stream;
        }
        if (extent > MaxCapacity)
            throw InputError(name + " needs more than the largest capacity, " +
                             formatSize(MaxCapacity));
        ios += stream->ios;
        laid++;
    }
    if (laid == 0 && !kept.empty())
        throw InputError(name + " has no volume " +
                         quote(params.text("volume")) + "; it has " +
                         join(names));
    if (!last)
        throw InputError(name + " holds no read, write or trim");
    if (laid > 1)
        notes.push_back(name + " has " + std::to_string(laid) +
                        " volumes, which are laid end to end; --set "
                        "volume=NAME runs one of " +
                        join(names));
    return *last;
}

void
BlockTrace::fit(ParamSet &params, const Stream &last)
{
    if (!params.isSet("capacity"))
        params.set("capacity", std::to_string(powerOfTwoFor(extent)));
    capacity = params.count("capacity");
    if (extent > capacity) {
        if (!params.flag("scale_offsets"))
            throw InputError(
                last.farthest + ": this request ends past the capacity of " +
                formatSize(capacity) + "; the trace needs a capacity of " +
                std::to_string(extent) + " bytes, so set capacity=" +
                formatSize(powerOfTwoFor(extent)) + ", or scale_offsets=true");
        for (const Stream &stream : streams) {
            if (stream.base && stream.longest > capacity)
                throw InputError(name + " has a request of " +
                                 formatSize(stream.longest) +
                                 ", more than the capacity");
        }
        notes.push_back("the offsets of " + name + " are scaled from " +
                        std::to_string(extent) + " bytes to " +
                        formatSize(capacity));
    }

    const uint64_t warmup = params.count("warmup_ios");
    if (warmup >= ios)
        throw InputError(name + " has only " + std::to_string(ios) +
                         " I/Os, so warmup_ios leaves none to measure");
    if (params.isSet("ios") && params.count("ios") > ios - warmup)
        notes.push_back(name + " ends after " + std::to_string(ios - warmup) +
                        " of the " + std::to_string(params.count("ios")) +
                        " I/Os that were to be measured");
    if (!params.isSet("ios") || params.count("ios") > ios - warmup)
        params.set("ios", std::to_string(ios - warmup));
}

std::optional<Request>
BlockTrace::placed(const Spooled &spooled) const
{
    const auto &base = streams[spooled.stream].base;
    if (!base)
        return std::nullopt;
    Request request{Op(spooled.op), *base + spooled.offset, spooled.bytes};
    if (request.bytes == 0) {
        request.offset = 0;
    } else if (extent > capacity) {
        // A transfer keeps its length, and its place within a block.
        const auto scaled = [&](uint64_t n) {
            return uint64_t(__uint128_t(n) * capacity / extent);
        };
        if (request.op == Op::Trim)
            request.bytes = scaled(request.bytes);
        const uint64_t block =
            std::min(scaled(request.firstBlock()),
                     (capacity - request.bytes) / BlockBytes);
        request.offset =
            std::min(block * BlockBytes + request.offset % BlockBytes,
                     capacity - request.bytes);
    }
    return request;
}

RequestSource
BlockTrace::open() const
{
    return [this, buffer = std::vector<Spooled>(), at = size_t(0),
            position = off_t(0)]() mutable -> std::optional<Request> {
        while (true) {
            if (at == buffer.size()) {
                buffer.resize(4096);
                const ssize_t got =
                    pread(fileno(file.get()), buffer.data(),
                          buffer.size() * sizeof(Spooled), position);
                if (got < 0)
                    spoolFailed();
                buffer.resize(got / sizeof(Spooled));
                position += off_t(buffer.size() * sizeof(Spooled));
                at = 0;
                if (buffer.empty())
                    return std::nullopt;
            }
            if (auto request = placed(buffer[at++]))
                return request;
        }
    };
}

} // namespace secnvm::block
