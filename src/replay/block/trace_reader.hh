// Recognises a block trace by its first lines, and reads its requests. Only
// blank lines, # comments and a title line are passed over.

#ifndef SECNVM_REPLAY_BLOCK_TRACE_READER_HH
#define SECNVM_REPLAY_BLOCK_TRACE_READER_HH

#include <functional>
#include <string>

#include "replay/block/formats.hh"
#include "replay/io/line_reader.hh"

namespace secnvm::block
{

class BlockTraceReader
{
  public:
    // An empty `format` is recognised by content. Throws InputError.
    BlockTraceReader(replay::InputFile &file, const std::string &format);

    // Throws InputError, naming the file and the line.
    std::optional<TraceEntry> next();

    const BlockFormat &
    format() const
    {
        return *chosen;
    }
    const replay::LineReader &
    position() const
    {
        return lines;
    }

  private:
    replay::LineReader lines;
    const BlockFormat *chosen;
    Fields fields;
    bool started = false;
};

} // namespace secnvm::block

#endif // SECNVM_REPLAY_BLOCK_TRACE_READER_HH
