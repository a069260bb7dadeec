"""What the modes that simulate secure NVMM share: workloads, engines, metrics."""
