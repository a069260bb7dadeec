#include "replay/trace/foreign_lines.hh"

#include <algorithm>
#include <charconv>

#include "mem/secure/base/text.hh"

namespace secnvm::replay
{
namespace
{

bool
opensAsHex(std::string_view text)
{
    return isWord(text.substr(0, 2), "0x");
}

bool
opensWithLetter(std::string_view text)
{
    return !text.empty() && (text[0] | 0x20) >= 'a' && (text[0] | 0x20) <= 'z';
}

// Lackey pads an address to eight digits with no prefix, and a comma follows.
// Our own I takes one number, and our L and S start in the first column.
bool
hasLackeyShape(std::string_view line)
{
    const bool indented = line[0] == ' ';
    const std::string_view op = takeField(line);
    const std::string_view addr = takeField(line);
    if (opensAsHex(addr) || !parseInteger(addr, 16))
        return false;
    const bool comma = line.substr(0, 1) == ",";
    if (!parseInteger(takeField(line), 10))
        return false;
    return isWord(op, "i") || isWord(op, "m") ||
           ((isWord(op, "l") || isWord(op, "s")) && indented && comma &&
            addr.size() >= 8);
}

// The format that a line belongs to, by its shape alone, so that its reader
// can say what is wrong with it. Nothing for a title.
std::optional<TextFormat>
shapeOfLine(std::string_view line)
{
    const std::string_view whole = line;
    const std::string_view first = takeField(line);
    const std::string_view second = takeField(line);
    const std::string_view third = takeField(line);
    if (first.substr(0, 2) == "==" && first.size() > 4 &&
        parseInteger(first.substr(2, first.size() - 4), 10))
        return TextFormat::Lackey;
    if (hasLackeyShape(whole))
        return TextFormat::Lackey;
    if (isWord(first.substr(0, 4), "nvmv"))
        return TextFormat::Nvmain;
    if (isWord(first, "ld") || isWord(first, "st"))
        return TextFormat::Ramulator2;
    if (opensAsHex(first)) {
        return third.empty() && second.size() == 1
                   ? TextFormat::RamulatorMemory
                   : TextFormat::Dramsim;
    }
    if (parseInteger(first, 10)) {
        return opensWithLetter(second) ? TextFormat::Nvmain
                                       : TextFormat::RamulatorCpu;
    }
    // A word and then a number are an operation, known or not.
    if (first.size() == 1 || (third.empty() && parseInteger(second, 10)))
        return TextFormat::Secnvm;
    return std::nullopt;
}

bool
isBlankOrComment(std::string_view line)
{
    const std::string_view first = takeField(line);
    return first.empty() || first[0] == '#';
}

} // anonymous namespace

TextFormat
recogniseText(std::string_view head)
{
    constexpr unsigned MostTitleLines = 10;
    if (head.find('\0') != std::string_view::npos ||
        lowerCase(head).find("secnvm-trace") != std::string::npos)
        return TextFormat::Secnvm;
    for (unsigned titles = 0; !head.empty() && titles <= MostTitleLines;) {
        const std::string_view line =
            head.substr(0, head.find_first_of("\r\n"));
        head.remove_prefix(std::min(line.size() + 1, head.size()));
        if (isBlankOrComment(line))
            continue;
        if (const auto format = shapeOfLine(line))
            return *format;
        titles++;
    }
    return TextFormat::Secnvm;
}

std::optional<uint64_t>
parseInteger(std::string_view text, int base)
{
    if (opensAsHex(text)) {
        text.remove_prefix(2);
        base = 16;
    }
    uint64_t value = 0;
    const char *end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value, base);
    if (error != std::errc() || stop != end)
        return std::nullopt;
    return value;
}

bool
isWord(std::string_view text, std::string_view word)
{
    return std::equal(text.begin(), text.end(), word.begin(), word.end(),
                      [](char a, char b) {
                          return (a >= 'A' && a <= 'Z' ? a | 0x20 : a) == b;
                      });
}

bool
ForeignLines::next()
{
    for (;;) {
        const uint64_t before = file.bytes().offset();
        const auto line = lines.next();
        if (!line)
            return false;
        if (isBlankOrComment(*line) || (!started && !shapeOfLine(*line)))
            continue;
        started = true;
        unended = file.bytes().offset() - before == line->size();
        rest = line->substr(0, line->find('#'));
        return true;
    }
}

std::string_view
ForeignLines::need(const char *what)
{
    const std::string_view field = take();
    if (field.empty()) {
        fail(std::string(unended ? "the file is cut short: " : "") +
             "the line lacks its " + what);
    }
    return field;
}

uint64_t
ForeignLines::number(std::string_view field, int base, const char *what) const
{
    const auto value = parseInteger(field, base);
    if (!value) {
        fail(std::string("bad ") + what + " " + quote(field) +
             "; expected up to 64 bits in " +
             (base == 16 ? "hex" : "decimal, or in hex after 0x"));
    }
    return *value;
}

void
ForeignLines::end()
{
    if (const std::string_view extra = take(); !extra.empty())
        fail("unexpected " + quote(extra) + " at the end of the line");
}

void
ForeignLines::unknown(std::string_view op, const char *known) const
{
    fail("unknown operation " + quote(op) + "; expected " + known);
}

std::string
ForeignLines::doubt() const
{
    return unended ? lines.place() + " has no line ending, so the file may "
                                     "have been cut short."
                   : "";
}

} // namespace secnvm::replay
