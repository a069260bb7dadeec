// A workload for GCC: std::regex takes it billions of instructions.
#include <regex>

bool matches(const char *text, const char *pattern)
{
    return std::regex_search(text, std::regex(pattern));
}
