// A callable that never allocates. A run schedules hundreds of millions of
// these, which is too many for std::function.

#ifndef SECNVM_BASE_CALLBACK_HH
#define SECNVM_BASE_CALLBACK_HH

#include <cstddef>
#include <new>
#include <type_traits>

namespace secnvm
{

class Callback
{
  public:
    Callback() = default;

    // Takes a lambda that captures at most three words, by value.
    template <typename F, typename = std::enable_if_t<
                              !std::is_same_v<std::decay_t<F>, Callback>>>
    Callback(F function)
        : invoke(
              [](const void *stored) { (*static_cast<const F *>(stored))(); })
    {
        static_assert(sizeof(F) <= Capacity, "capture fewer values");
        static_assert(alignof(F) <= alignof(void *));
        static_assert(std::is_trivially_copyable_v<F>);
        new (storage) F(function);
    }

    void
    operator()() const
    {
        invoke(storage);
    }
    explicit operator bool() const
    {
        return invoke != nullptr;
    }

  private:
    static constexpr size_t Capacity = 3 * sizeof(void *);

    void (*invoke)(const void *) = nullptr;
    alignas(void *) unsigned char storage[Capacity] = {};
};

} // namespace secnvm

#endif // SECNVM_BASE_CALLBACK_HH
