"""SecureMemory.py's parameters. scripts/reference writes this file."""

# fmt: off
# By owner and name: gem5's type, the default, whether a scheme may have another,
# and the help.
MODEL_PARAMETERS = {
    "cache": {
        "counter_cache": ("MemorySize", '128KiB', False,
            "Cache of counter blocks"),
        "mac_cache": ("MemorySize", '128KiB', False,
            "Cache of MAC blocks"),
        "bmt_cache": ("MemorySize", '128KiB', False,
            "Cache of tree blocks"),
    },
    "controller": {
        "aes_latency": ("Cycles", 40, False,
            "Encrypting one line, or generating its pad"),
        "metadata_cache": ("String", 'separate', False,
            "One cache for counter, MAC and tree blocks, in place of those three"),
        "metadata_ways": ("Unsigned", 8, False,
            "Associativity of the metadata caches"),
        "ideal_metadata": ("Bool", False, False,
            "The metadata caches never miss"),
        "wpq_entries": ("Unsigned", 32, False,
            "Persists that the write pending queue holds"),
        "read_entries": ("Unsigned", 64, False,
            "Reads that may be in flight or awaiting verification"),
        "charge_overflow": ("Bool", True, False,
            "Re-encrypting a page after a counter overflow takes time and traffic"),
        "counters": ("String", 'split', True,
            "The format of the encryption counters, and of a counter tree's nodes"),
        "cipher": ("String", 'ctr', True,
            "How lines are encrypted: AES in counter mode, or XTS"),
        "macs": ("String", 'separate', True,
            "Where a line's MAC is kept: in a block of MACs, or in the line's ECC "
            "bits"),
        "tree": ("String", 'bonsai', True,
            "The integrity tree over the counters: of hashes, or of counters as in "
            "SGX"),
        "tree_update": ("String", 'eager', True,
            "Each persist updates the tree up to a root, or a node is hashed only "
            "as it leaves the chip"),
        "persist_on": ("String", 'store', True,
            "What is a persist: a store, or only a line that is flushed or evicted"),
    },
    "persist_unit": {
        "persist_latency": ("Cycles", 52, False,
            "From the core to the WPQ, pipelined"),
        "epoch_size": ("Unsigned", 32, False,
            "Persistent stores that close an epoch; 0 for fences only"),
        "fence": ("String", 'buffered', False,
            "Stores after an epoch wait only while the ETT is full, or until the "
            "epoch is durable"),
        "flush": ("String", 'auto', False,
            "An epoch persists every line that it dirtied, or only the flushed ones"),
        "persist_stack": ("Bool", False, False,
            "Stores to the stack persist too"),
    },
    "scheduler": {
        "tree_arity": ("Unsigned", 8, False,
            "Hashes in one block of the Bonsai Merkle tree"),
        "tree_levels": ("String", '9', True,
            "Hashes from a counter block to the root; auto takes the fewest that "
            "cover capacity"),
        "mac_latency": ("Cycles", 40, False,
            "One MAC, or one hash of a tree node"),
        "ptt_entries": ("Unsigned", 64, False,
            "Tree updates that the persist tracking table holds"),
        "ett_entries": ("Unsigned", 2, False,
            "Epochs of one core in progress, the open one included"),
    },
}
