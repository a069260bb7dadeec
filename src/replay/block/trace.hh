// A trace file as a workload. One pass checks every line and finds each
// volume's extent. It spools the requests to an unnamed temporary file, so a
// pipe can be replayed for each scheme and memory never follows the trace's
// length.

#ifndef SECNVM_REPLAY_BLOCK_TRACE_HH
#define SECNVM_REPLAY_BLOCK_TRACE_HH

#include <cstdio>
#include <map>
#include <vector>

#include "replay/block/workload.hh"

namespace secnvm::block
{

class BlockTrace : public Workload
{
  public:
    // Sets `capacity`, unless the user has, and `ios` to what will be
    // measured. Throws InputError.
    BlockTrace(const std::string &path, const std::string &format,
               ParamSet &params, const WorkHook &hook = {});

    RequestSource open() const override;

    std::string format;
    std::string sha256;
    // What the user should know of how the file was read.
    std::vector<std::string> notes;

  private:
    struct Spooled
    {
        uint64_t offset;
        uint64_t bytes;
        uint32_t stream;
        uint32_t op;
    };

    // The lines of one volume and one kind.
    struct Stream
    {
        std::string volume;
        uint64_t extent = 0;
        uint64_t longest = 0;
        uint64_t ios = 0;
        // "FILE:LINE" of the request that ends last.
        std::string farthest;
        // Nothing if it is left out.
        std::optional<uint64_t> base;
    };

    void spool(const Request &request, uint32_t stream);
    // Gives the stream that lies last.
    const Stream &layOut(const ParamSet &params);
    void fit(ParamSet &params, const Stream &last);
    std::optional<Request> placed(const Spooled &spooled) const;

    std::string name;
    std::unique_ptr<FILE, int (*)(FILE *)> file{nullptr, std::fclose};
    std::vector<Stream> streams;
    // By volume, and whether it is a fallback.
    std::map<std::pair<std::string, bool>, uint32_t> index;
    uint64_t extent = 0;
    uint64_t capacity = 0;
    uint64_t ios = 0;
};

} // namespace secnvm::block

#endif // SECNVM_REPLAY_BLOCK_TRACE_HH
