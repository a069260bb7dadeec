// What the text formats of other tools share: how each is told from the first
// lines of a file, and how a line is taken apart. A title or a row of column
// names may stand above the first line; after it, nothing is passed over but
// blank lines and comments.

#ifndef SECNVM_REPLAY_TRACE_FOREIGN_LINES_HH
#define SECNVM_REPLAY_TRACE_FOREIGN_LINES_HH

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "replay/io/line_reader.hh"

namespace secnvm::replay
{

enum class TextFormat : uint8_t
{
    // Our own, which also takes any text that is none of the others.
    Secnvm,
    RamulatorCpu,
    RamulatorMemory,
    Ramulator2,
    Dramsim,
    Nvmain,
    Lackey,
};

TextFormat recogniseText(std::string_view head);

template <TextFormat Format>
bool
isText(std::string_view head)
{
    return recogniseText(head) == Format;
}

// Digits in this base, or in hex after `0x`.
std::optional<uint64_t> parseInteger(std::string_view text, int base);

// Compares with lower-case `word`, in any letter case.
bool isWord(std::string_view text, std::string_view word);

// Every method that fails throws InputError, naming the file and the line.
class ForeignLines
{
  public:
    explicit ForeignLines(InputFile &file) : file(file), lines(file) {}

    // Goes to the next line that has fields. Returns false at the end.
    bool next();

    // The line's next field; "" if none is left.
    std::string_view
    take()
    {
        return takeField(rest);
    }

    // The same, but it fails if the line lacks `what`.
    std::string_view need(const char *what);
    uint64_t number(std::string_view field, int base, const char *what) const;
    uint64_t
    needNumber(int base, const char *what)
    {
        return number(need(what), base, what);
    }

    // Fails if a field is left.
    void end();

    [[noreturn]] void
    fail(const std::string &message) const
    {
        lines.fail(message);
    }
    [[noreturn]] void unknown(std::string_view op, const char *known) const;

    // A warning if the last line had no ending, and otherwise "".
    std::string doubt() const;

  private:
    InputFile &file;
    LineReader lines;
    std::string_view rest;
    bool started = false;
    bool unended = false;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_TRACE_FOREIGN_LINES_HH
