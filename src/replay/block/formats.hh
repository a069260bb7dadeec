// The text formats of block traces. Each turns the fields of one line into a
// request, and a format is recognised by which of them can.

#ifndef SECNVM_REPLAY_BLOCK_FORMATS_HH
#define SECNVM_REPLAY_BLOCK_FORMATS_HH

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mem/secure/block/request.hh"

namespace secnvm::block
{

using Fields = std::vector<std::string_view>;

struct TraceEntry
{
    std::string volume;
    Request request;
    // It counts only if its volume has no other kind: blkparse's Q lines.
    bool fallback = false;
    // A flush comes before the request.
    bool flushFirst = false;
};

// Thrown for a line that is not of the format. The reader adds the place.
struct Malformed
{
    std::string reason;
};

struct BlockFormat
{
    const char *name;
    const char *columns;
    // Gives nothing for a line of the format that holds no request.
    std::optional<TraceEntry> (*parse)(const Fields &fields);
    // Null, or whether a line is a message or a summary.
    bool (*remark)(const Fields &fields);
    // The offset comes before the length.
    bool offsetFirst = true;
};

const std::vector<BlockFormat> &blockFormats();

} // namespace secnvm::block

#endif // SECNVM_REPLAY_BLOCK_FORMATS_HH
