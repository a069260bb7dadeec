// A hash table from 64-bit keys, with open addressing, for the look-ups that
// every simulated access makes. The key ~0 is reserved.

#ifndef SECNVM_BASE_FLAT_MAP_HH
#define SECNVM_BASE_FLAT_MAP_HH

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "mem/secure/base/errors.hh"

namespace secnvm
{

// Inserting or erasing invalidates pointers to values.
template <typename T>
class FlatMap
{
  public:
    size_t
    size() const
    {
        return used;
    }
    bool
    empty() const
    {
        return used == 0;
    }

    T *
    find(uint64_t key)
    {
        Cell &cell = cells[locate(key)];
        return cell.key == Empty ? nullptr : &cell.value;
    }

    const T *
    find(uint64_t key) const
    {
        const Cell &cell = cells[locate(key)];
        return cell.key == Empty ? nullptr : &cell.value;
    }

    // Inserts T() if the key is new.
    T &
    operator[](uint64_t key)
    {
        require(key != Empty, "a FlatMap cannot hold the key ~0");
        size_t at = locate(key);
        if (cells[at].key == Empty) {
            // A second probe costs the host a mispredicted branch, so a map
            // whose room costs nothing is kept sparser.
            if ((mask < SmallCells ? 6 : 2) * ++used > mask) {
                grow();
                at = locate(key);
            }
            cells[at].key = key;
        }
        return cells[at].value;
    }

    void
    erase(uint64_t key)
    {
        size_t hole = locate(key);
        if (cells[hole].key == Empty)
            return;
        // Later cells of the run move back, so no tombstones build up.
        for (size_t at = (hole + 1) & mask; cells[at].key != Empty;
             at = (at + 1) & mask) {
            if (((at - home(cells[at].key)) & mask) >= ((at - hole) & mask)) {
                cells[hole] = std::move(cells[at]);
                hole = at;
            }
        }
        cells[hole] = Cell();
        used--;
    }

    // Calls visit(key, value), in an order that depends only on the history.
    template <typename Visit>
    void
    forEach(const Visit &visit) const
    {
        for (const Cell &cell : cells) {
            if (cell.key != Empty)
                visit(cell.key, cell.value);
        }
    }

  private:
    static constexpr uint64_t Empty = ~uint64_t(0);
    static constexpr size_t SmallCells = 8192;

    struct Cell
    {
        uint64_t key = Empty;
        T value{};
    };

    size_t
    home(uint64_t key) const
    {
        return key * 0x9e3779b97f4a7c15 >> shift;
    }

    size_t
    locate(uint64_t key) const
    {
        size_t at = home(key);
        while (cells[at].key != key && cells[at].key != Empty)
            at = (at + 1) & mask;
        return at;
    }

    [[gnu::noinline]] void
    grow()
    {
        std::vector<Cell> old(2 * cells.size());
        old.swap(cells);
        mask = cells.size() - 1;
        shift--;
        for (Cell &cell : old) {
            if (cell.key != Empty)
                cells[locate(cell.key)] = std::move(cell);
        }
    }

    std::vector<Cell> cells = std::vector<Cell>(16);
    size_t mask = 15;
    unsigned shift = 60;
    size_t used = 0;
};

} // namespace secnvm

#endif // SECNVM_BASE_FLAT_MAP_HH
