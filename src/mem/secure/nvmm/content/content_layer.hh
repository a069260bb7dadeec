// Real bytes on the timing model's events (`functional=true`): ciphertext,
// MACs, counters and the keyed tree. Every miss and every read is verified,
// and a failure ends the run with a RunError, as the hardware would.

#ifndef SECNVM_NVMM_CONTENT_CONTENT_LAYER_HH
#define SECNVM_NVMM_CONTENT_CONTENT_LAYER_HH

#include "mem/secure/nvmm/content/counter_tree_content.hh"
#include "mem/secure/nvmm/content/line_content.hh"
#include "mem/secure/nvmm/content/scheme_content.hh"
#include "mem/secure/nvmm/content/tree_content.hh"

namespace secnvm::nvmm
{

struct ContentLayer
{
    ContentLayer(Context &context, PersistenceDomain &domain)
        : metadata(context, domain), lines(context, domain, metadata),
          tree(context, domain, metadata),
          counterTree(context, domain, metadata),
          scheme(context, domain, metadata)
    {
        context.observers.add(metadata);
        context.observers.add(lines);
        // After the lines, whose counters it hashes.
        if (context.organization.counterTree)
            context.observers.add(counterTree);
        else if (context.organization.tree)
            context.observers.add(tree);
        context.observers.add(scheme);
    }

    MetadataContent metadata;
    LineContent lines;
    TreeContent tree;
    CounterTreeContent counterTree;
    SchemeContent scheme;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTENT_CONTENT_LAYER_HH
