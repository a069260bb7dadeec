// The shared file mappings of one address space. gem5 treats them as private
// copies. This keeps each in step with its file whenever the program could
// tell the difference, and knows which of their lines a sync must flush.
//
// A page of a file keeps one physical page, in all its mappings and between
// them.

#ifndef SECNVM_GEM5_SHARED_FILES_HH
#define SECNVM_GEM5_SHARED_FILES_HH

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "cpu/thread_context.hh"

namespace gem5
{

class SharedFiles
{
  public:
    struct Line
    {
        Addr vaddr;
        Addr paddr;
    };
    using Lines = std::vector<Line>;
    // Addresses, or places in a file, from `first` up to `second`.
    using Span = std::pair<uint64_t, uint64_t>;
    static constexpr Span Everything{0, MaxAddr};

    // `fd` is always the host's descriptor.

    // After the program has opened a file.
    void opened(ThreadContext &tc, int fd);
    // After gem5's mmap. The second comes before whatever replaces or frees.
    void map(ThreadContext &tc, Span pages, int fd, uint64_t offset);
    void unmap(ThreadContext &tc, Span pages);
    // `run` is gem5's mremap, and gives the new pages unless it fails.
    void remap(ThreadContext &tc, Span pages,
               const std::function<std::optional<Span>()> &run);

    // Copy from memory to the files: by address, and by place in one file.
    void writeBack(ThreadContext &tc, Span addresses) const;
    void writeBack(ThreadContext &tc, int fd, Span places) const;
    // The other way, after a write to the file.
    void reload(ThreadContext &tc, int fd, Span places) const;
    // The same for whole pages, after the file may have lost its bytes there.
    void refresh(ThreadContext &tc, int fd, Span places) const;

    bool
    empty() const
    {
        return mappings.empty();
    }
    // Whether any of these addresses shows a file that is open for writing.
    // With `fd`, only that file counts.
    bool writable(Span addresses, std::optional<int> fd = std::nullopt) const;

    void stored(Line line);
    void flushed(Addr vaddr);
    // The lines stored to since their last flush, which are then forgotten:
    // those of the pages at these addresses, or of a whole file, mapped or
    // not.
    Lines takeSynced(Span addresses, std::optional<int> fd);

  private:
    using FileId = std::pair<dev_t, ino_t>;

    // A descriptor of our own, since the program may close its.
    struct File
    {
        explicit File(int theirs);
        ~File();
        File(const File &) = delete;
        File &operator=(const File &) = delete;

        const int fd;
        const FileId id;
        const bool writable;
    };

    // What outlives the mappings of a file, by place.
    struct Kept
    {
        std::map<uint64_t, Addr> frames;
        std::map<uint64_t, Line> dirty;

        void takeDirty(Span places, Lines &out);
    };

    struct Mapping
    {
        Span pages;
        uint64_t offset;
        std::shared_ptr<File> file;
        std::shared_ptr<Kept> kept;

        // The addresses at which it shows these places of its file.
        Span addressesOf(Span places) const;
        Span placesOf(Span addresses) const;
        uint64_t
        placeOf(Addr addr) const
        {
            return addr - pages.first + offset;
        }
    };

    static FileId idOf(int fd);
    static void copyOut(ThreadContext &tc, const Mapping &mapping,
                        Span within);
    static void copyIn(ThreadContext &tc, const Mapping &mapping, Span within);
    static void refreshPage(ThreadContext &tc, const Mapping &mapping,
                            Addr page);
    const Mapping *find(Span addresses) const;
    void add(ThreadContext &tc, const Mapping &mapping);

    std::vector<Mapping> mappings;
    std::map<FileId, std::shared_ptr<Kept>> known;
    // In the order in which they were first mapped.
    std::vector<std::shared_ptr<Kept>> all;
};

} // namespace gem5

#endif // SECNVM_GEM5_SHARED_FILES_HH
