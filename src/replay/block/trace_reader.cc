#include "replay/block/trace_reader.hh"

#include <algorithm>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"

namespace secnvm::block
{

namespace
{

// False for a blank line or a comment.
bool
splitTraceLine(std::string_view line, Fields &fields)
{
    fields.clear();
    for (auto field = replay::takeField(line); !field.empty();
         field = replay::takeField(line))
        fields.push_back(field);
    return !fields.empty() && fields[0][0] != '#';
}

// Column names or a title: words, where any request has two numbers or more.
bool
isTitleLine(const Fields &fields)
{
    const auto numbers =
        std::count_if(fields.begin(), fields.end(), [](auto field) {
            return field[0] >= '0' && field[0] <= '9';
        });
    return numbers < 2 && lowerCase(fields[0]) != "fio";
}

// Where a header names both the offset and the length, they must be where the
// format has them: swapped numbers would read without an error.
bool
columnsMisplaced(const BlockFormat &format, const Fields &header)
{
    const auto column = [&](std::initializer_list<std::string_view> names) {
        return size_t(std::find_if(header.begin(), header.end(),
                                   [&](auto field) {
                                       return std::count(names.begin(),
                                                         names.end(),
                                                         lowerCase(field)) > 0;
                                   }) -
                      header.begin());
    };
    const size_t offset = column({"offset", "lbn", "lba", "sector"});
    const size_t length = column({"size", "length", "bytes", "count"});
    return header.size() >= 5 && std::max(offset, length) < header.size() &&
           (offset < length) != format.offsetFirst;
}

// Of the lines that open the file, those that the format can read.
size_t
linesRead(const BlockFormat &format, const std::vector<Fields> &head)
{
    return std::count_if(head.begin(), head.end(), [&](const Fields &fields) {
        try {
            format.parse(fields);
            return true;
        } catch (const Malformed &) {
            return false;
        }
    });
}

const BlockFormat &
recogniseFormat(replay::InputFile &file, const std::string &asked)
{
    std::vector<std::string> names;
    const std::string wanted = lowerCase(trim(asked));
    for (const BlockFormat &format : blockFormats()) {
        if (format.name == (wanted == "mqsim" ? "disksim" : wanted))
            return format;
        names.emplace_back(format.name);
    }
    if (!wanted.empty())
        throw InputError("unknown format " + quote(asked) +
                         "; the nearest is '" + nearestName(wanted, names) +
                         "', of " + join(names));

    constexpr size_t HeadBytes = replay::LineReader::MaxLineBytes;
    std::string_view text = file.bytes().peek(HeadBytes).substr(0, HeadBytes);
    if (text.find('\0') != std::string_view::npos)
        throw InputError(
            file.name() +
            " is not text; for blktrace's own files, run blkparse first");
    if (text.size() == HeadBytes)
        text = text.substr(0, text.find_last_of("\r\n"));
    std::vector<Fields> head;
    bool commas = false;
    for (Fields fields; !text.empty();) {
        const size_t end = std::min(text.find_first_of("\r\n"), text.size());
        if (splitTraceLine(text.substr(0, end), fields)) {
            head.push_back(fields);
            commas = text.substr(0, end).find_first_of(",;") !=
                     std::string_view::npos;
        }
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    if (!head.empty() && head[0].size() == 4 && lowerCase(head[0][0]) == "fio")
        return recogniseFormat(file, "fio");
    if (!head.empty() && head[0].size() == 5 &&
        lowerCase(head[0][0]) == "version")
        return recogniseFormat(file, "cloudphysics");

    // Five numbers can fit several formats. Tencent's has commas and DiskSim's
    // has none; CloudPhysics, which normally has a header, comes last.
    const BlockFormat *best = nullptr;
    size_t most = 0;
    for (const BlockFormat &format : blockFormats()) {
        const size_t read = linesRead(format, head);
        const bool favoured =
            std::string_view(format.name) == "disksim" && !commas;
        if (read > most || (read > 0 && read == most && favoured)) {
            best = &format;
            most = read;
        }
    }
    if (!best)
        throw InputError(
            file.name() +
            ":1: this is no known block trace; --format with one of " +
            join(names) + " says what is wrong with it");
    return *best;
}

} // anonymous namespace

BlockTraceReader::BlockTraceReader(replay::InputFile &file,
                                   const std::string &format)
    : lines(file), chosen(&recogniseFormat(file, format))
{}

std::optional<TraceEntry>
BlockTraceReader::next()
{
    while (const auto line = lines.next()) {
        if (!splitTraceLine(*line, fields) ||
            (chosen->remark && chosen->remark(fields)))
            continue;
        try {
            auto entry = chosen->parse(fields);
            started = true;
            if (!entry)
                continue;
            if (entry->request.op != Op::Trim &&
                entry->request.bytes > MaxTransferBytes)
                lines.fail("the request is longer than the limit of " +
                           formatSize(MaxTransferBytes));
            return entry;
        } catch (const Malformed &error) {
            if (started || !isTitleLine(fields))
                lines.fail(error.reason + " (" + chosen->name + ": " +
                           chosen->columns + ")");
            if (columnsMisplaced(*chosen, fields))
                lines.fail(
                    std::string("the columns are not in the order of ") +
                    chosen->name + ": " + chosen->columns);
        }
    }
    return std::nullopt;
}

} // namespace secnvm::block
