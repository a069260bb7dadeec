// An NVMain `.config` file: `KEY value` lines, with comments after `;`. As in
// NVMain, the last of two settings wins and only a value's first word counts.
// Unlike NVMain, it reads tabs, any line ending and a byte order mark.

#ifndef SECNVM_DEVICE_NVMAIN_CONFIG_HH
#define SECNVM_DEVICE_NVMAIN_CONFIG_HH

#include <string>
#include <string_view>
#include <vector>

namespace secnvm
{

class NvmainConfig
{
  public:
    struct Entry
    {
        std::string key;
        std::string value;
        unsigned line = 0;
    };

    // Throws InputError.
    explicit NvmainConfig(std::string path);

    const std::string &
    path() const
    {
        return name;
    }

    // In the file's order.
    const std::vector<Entry> &
    entries() const
    {
        return all;
    }

    // In any letter case; null if the file lacks the key.
    const Entry *find(std::string_view key) const;

    // Both throw InputError, at the entry's line.
    double number(const Entry &entry) const;
    [[noreturn]] void fail(const Entry &entry, const std::string &why) const;

    // `CLK`, without which no timing has a meaning. Throws InputError.
    double clockMhz() const;

  private:
    std::string read() const;

    std::string name;
    std::vector<Entry> all;
};

} // namespace secnvm

#endif // SECNVM_DEVICE_NVMAIN_CONFIG_HH
