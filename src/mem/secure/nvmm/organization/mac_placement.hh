// Where the 64-bit MAC of each line is kept (`macs`).

#ifndef SECNVM_NVMM_ORGANIZATION_MAC_PLACEMENT_HH
#define SECNVM_NVMM_ORGANIZATION_MAC_PLACEMENT_HH

#include "mem/secure/base/types.hh"
#include "mem/secure/nvmm/organization/part.hh"

namespace secnvm::nvmm
{

constexpr unsigned MacBytes = 8;
constexpr unsigned MacsPerBlock = LineBytes / MacBytes;
constexpr unsigned MacBlocksPerPage = LinesPerPage / MacsPerBlock;

inline unsigned
macSlot(Addr line)
{
    return line / LineBytes % MacsPerBlock;
}

class MacPlacement
{
  public:
    static constexpr const char *Parameter = "macs";
    using Part = MacPlacement;
    using Needs = ParamSet;

    virtual ~MacPlacement() = default;

    // Whether each access of a line carries its MAC. If not, eight MACs make a
    // block of their own, which is fetched, cached and written like a counter.
    virtual bool travelsWithLine() const = 0;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_ORGANIZATION_MAC_PLACEMENT_HH
