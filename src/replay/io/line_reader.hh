// The lines of a text file as people save them: UTF-8 or UTF-16, with or
// without a byte order mark, ended by LF, CRLF or CR. It knows the place of
// the last line, so every reader's errors have the same form.

#ifndef SECNVM_REPLAY_IO_LINE_READER_HH
#define SECNVM_REPLAY_IO_LINE_READER_HH

#include <optional>
#include <string>
#include <string_view>

#include "replay/io/input_file.hh"

namespace secnvm::replay
{

class LineReader
{
  public:
    static constexpr size_t MaxLineBytes = size_t(64) * 1024;

    explicit LineReader(InputFile &file);

    // The next line without its ending, valid until the next call; nothing at
    // the end. Throws InputError for a line of over MaxLineBytes.
    std::optional<std::string_view> next();

    // "FILE:LINE" of the last line.
    std::string place() const;

    // Throws InputError, at the last line.
    [[noreturn]] void fail(const std::string &message) const;

  private:
    InputFile &file;
    uint64_t number = 0;
};

// Takes the first field off `line`; "" if none is left. Fields are parted by
// blanks, commas, semicolons or bars, and lose a spreadsheet's quotes.
std::string_view takeField(std::string_view &line);

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_IO_LINE_READER_HH
