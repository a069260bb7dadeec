// A program's shared file mappings, and those of their lines that it has
// written and not yet flushed. A sync flushes these.

#ifndef SECNVM_WORKLOADS_TRACE_MAPPED_FILES_HH
#define SECNVM_WORKLOADS_TRACE_MAPPED_FILES_HH

#include <map>
#include <optional>

#include "workloads/trace/page_homes.hh"

namespace secnvm::workloads
{

class MappedFiles
{
  public:
    explicit MappedFiles(bool in_place) : homes(in_place) {}

    PageHomes homes;

    // A line stays written when it is unmapped, since fsync can still reach
    // it.
    void map(Addr addr, uint64_t bytes, Addr place);
    void unmap(Addr addr, uint64_t bytes);

    void note(const Record &record);

    // Takes out the lowest written line from the place `first` to `last`, and
    // gives its home.
    std::optional<Addr> takeWritten(Addr first, Addr last);

  private:
    void forget(Addr place);

    RangeMap<bool> ranges;
    // A bit for each line, by the page of its place. No entry is 0.
    std::map<uint64_t, uint64_t> written;
};

} // namespace secnvm::workloads

#endif // SECNVM_WORKLOADS_TRACE_MAPPED_FILES_HH
