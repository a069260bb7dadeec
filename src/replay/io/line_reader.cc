#include "replay/io/line_reader.hh"

#include <algorithm>

#include "mem/secure/base/errors.hh"

namespace secnvm::replay
{

namespace
{

// The bytes of the separator that opens `text`; 0 if there is none.
size_t
separatorBytes(std::string_view text)
{
    switch (text.front()) {
    case ' ':
    case '\t':
    case '\f':
    case ',':
    case ';':
    case '|':
    case '"':
        return 1;
    case '\xc2':
        // The no-break space of text copied from a web page.
        return text.substr(1, 1) == "\xa0" ? 2 : 0;
    case '\xef':
        // The byte order mark of a file that was appended to another.
        return text.substr(1, 2) == "\xbb\xbf" ? 3 : 0;
    default:
        return 0;
    }
}

} // namespace

LineReader::LineReader(InputFile &file) : file(file)
{
    file.decodeText();
}

std::optional<std::string_view>
LineReader::next()
{
    // Two more bytes than the longest line, so that CRLF is never split.
    std::string_view text = file.bytes().peek(MaxLineBytes + 2);
    if (text.empty())
        return std::nullopt;
    number++;
    size_t size = std::find_if(text.begin(), text.end(),
                               [](char c) { return c == '\n' || c == '\r'; }) -
                  text.begin();
    if (size > MaxLineBytes)
        fail("the line is longer than 64 KiB");
    size_t ending = text.substr(size, 2) == "\r\n" ? 2 : 1;
    file.bytes().consume(std::min(size + ending, text.size()));
    return text.substr(0, size);
}

std::string
LineReader::place() const
{
    return file.name() + ":" + std::to_string(number);
}

void
LineReader::fail(const std::string &message) const
{
    throw InputError(place() + ": " + message);
}

std::string_view
takeField(std::string_view &line)
{
    while (!line.empty() && separatorBytes(line) > 0)
        line.remove_prefix(separatorBytes(line));
    size_t size = 0;
    while (size < line.size() && separatorBytes(line.substr(size)) == 0)
        size++;
    std::string_view field = line.substr(0, size);
    line.remove_prefix(size);
    return field;
}

} // namespace secnvm::replay
