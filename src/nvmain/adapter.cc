// Drives the user's NVMain as its own trace simulator does, behind
// NvmainSystem. site_scons/nvmain_adapter.py compiles it on first use.

#include <array>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <limits>
#include <sstream>
#include <unordered_map>

#include "NVM/nvmain.h"
#include "SimInterface/NullInterface/NullInterface.h"
#include "Utils/HookFactory.h"
#include "include/NVMainRequest.h"
#include "mem/secure/base/random.hh"
#include "mem/secure/device/nvmain_api.hh"
#include "src/Config.h"
#include "src/EventQueue.h"
#include "src/Params.h"
#include "src/TagGenerator.h"

namespace secnvm
{
namespace
{

using RandState = std::array<int32_t, 32>;

// While one lives, NVMain's chatter stays off standard output, and rand()
// gives this system's own sequence, whatever other systems draw.
class Inside
{
  public:
    explicit Inside(RandState &state)
        : output(std::cout.rdbuf(nullptr)),
          outer(setstate(reinterpret_cast<char *>(state.data())))
    {}
    ~Inside()
    {
        setstate(outer);
        std::cout.rdbuf(output);
    }
    Inside(const Inside &) = delete;
    Inside &operator=(const Inside &) = delete;

  private:
    std::streambuf *output;
    char *outer;
};

// NVMain's destructors are not safe to run, and its own simulator runs none.
// So what `new` makes here is left to the end of the process.
class Adapter final : public NvmainSystem, public NVM::NVMObject
{
  public:
    Adapter(const Settings &settings, uint64_t seed) : random(seed)
    {
        setstate(initstate(static_cast<unsigned>(seed),
                           reinterpret_cast<char *>(randState.data()),
                           sizeof(randState)));
        // Output is left alone here: it is all that says why a config is bad.
        char *outer = setstate(reinterpret_cast<char *>(randState.data()));
        build(settings);
        setstate(outer);
    }

    uint64_t
    bytes() override
    {
        const Inside inside(randState);
        // Behind a DRAM cache, the memory is that of a second file.
        NVM::Config behind;
        if (config->KeyExists("MM_CONFIG"))
            behind.Read(config->GetString("MM_CONFIG"));
        NVM::Params shape;
        shape.SetParams(config->KeyExists("MM_CONFIG") ? &behind : config);
        return shape.CHANNELS * shape.RANKS * shape.BANKS * shape.ROWS *
               shape.COLS * LineBytes;
    }

    uint64_t
    advance(Picoseconds time, std::vector<uint32_t> &answered) override
    {
        const Inside inside(randState);
        clock->Cycle(time.count() - clock->GetCurrentCycle());
        answered.insert(answered.end(), tags.begin(), tags.end());
        tags.clear();
        return std::exchange(completed, 0);
    }

    Picoseconds
    nextEvent() override
    {
        return Picoseconds(clock->GetNextEvent(nullptr));
    }

    bool
    hasRoom(Addr line, bool write) override
    {
        const Inside inside(randState);
        NVM::NVMainRequest request;
        describe(request, line, write);
        return GetChild()->IsIssuable(&request);
    }

    bool
    issue(Addr line, bool write, uint32_t tag) override
    {
        if (!hasRoom(line, write))
            return false;
        const Inside inside(randState);
        // It comes back through RequestComplete().
        auto *request = new NVM::NVMainRequest();
        describe(*request, line, write);
        fill(request->data);
        fill(request->oldData);
        if (!write)
            reads[request] = tag;
        if (!GetChild()->IssueCommand(request)) {
            reads.erase(request);
            delete request;
            return false;
        }
        outstanding++;
        return true;
    }

    std::string
    finish() override
    {
        const Inside inside(randState);
        // The limit is for a controller that never lets a request go.
        const uint64_t limit = clock->GetCurrentCycle() + 10'000'000'000;
        for (bool draining = false; outstanding != 0;) {
            draining = draining || Drain();
            const uint64_t now = clock->GetCurrentCycle();
            const uint64_t next = std::max(now, nextEvent().count());
            if (next > limit)
                break;
            clock->Cycle(next - now);
        }
        GetChild()->CalculateStats();
        std::ostringstream listing;
        listing.precision(std::numeric_limits<double>::max_digits10);
        listing << "picoseconds " << clock->GetCurrentCycle() << '\n'
                << "unfinished " << outstanding << '\n';
        GetStats()->PrintAll(listing);
        return listing.str();
    }

    void
    Cycle(NVM::ncycle_t) override
    {}

    bool
    RequestComplete(NVM::NVMainRequest *request) override
    {
        if (const auto read = reads.find(request); read != reads.end()) {
            tags.push_back(read->second);
            reads.erase(read);
        }
        outstanding--;
        completed++;
        delete request;
        return true;
    }

  private:
    void
    build(const Settings &settings)
    {
        for (const auto &[key, value] : settings) {
            if (key == "AddHook")
                config->GetHooks().push_back(value);
            else
                config->SetValue(key, value);
        }
        config->SetDebugLog();
        auto *host = new NVM::NullInterface();
        config->SetSimInterface(host);
        SetEventQueue(new NVM::EventQueue());
        SetGlobalEventQueue(clock);
        SetStats(new NVM::Stats());
        SetTagGenerator(new NVM::TagGenerator(1000));
        for (const std::string &name : config->GetHooks()) {
            NVM::NVMObject *hook = NVM::HookFactory::CreateHook(name);
            if (!hook) {
                std::cerr << "there is no hook named " << name << '\n';
                std::exit(1);
            }
            AddHook(hook);
            hook->SetParent(this);
            hook->Init(config);
        }

        auto *memory = new NVM::NVMain();
        AddChild(memory);
        memory->SetParent(this);
        // NVMain needs an outer clock that is faster than every memory's, and
        // a core's need not be. So the outer clock counts picoseconds.
        clock->SetFrequency(1e12);
        clock->AddSystem(memory, config);
        host->SetConfig(config, true);
        memory->SetConfig(config, "defaultMemory", true);
    }

    void
    describe(NVM::NVMainRequest &request, Addr line, bool write)
    {
        request.address.SetPhysicalAddress(line);
        request.type = write ? NVM::WRITE : NVM::READ;
        request.bulkCmd = NVM::CMD_NOP;
        request.status = NVM::MEM_REQUEST_INCOMPLETE;
        request.owner = this;
    }

    // Random bits stand for ciphertext, old and new.
    void
    fill(NVM::NVMDataBlock &block)
    {
        block.SetSize(LineBytes);
        for (unsigned at = 0; at < LineBytes; at += sizeof(uint64_t)) {
            const uint64_t bits = random.next();
            std::memcpy(block.rawData + at, &bits, sizeof(bits));
        }
    }

    NVM::Config *config = new NVM::Config();
    NVM::GlobalEventQueue *clock = new NVM::GlobalEventQueue();
    RandState randState{};
    Random random;
    std::unordered_map<const NVM::NVMainRequest *, uint32_t> reads;
    std::vector<uint32_t> tags;
    uint64_t outstanding = 0;
    uint64_t completed = 0;
};

} // anonymous namespace

extern "C" NvmainOpen secnvmOpenNvmain1;

NvmainSystem *
secnvmOpenNvmain1(const NvmainSystem::Settings &settings, uint64_t seed)
{
    return new Adapter(settings, seed);
}

} // namespace secnvm
