"""What `secnvm disk` needs besides the model: hosts, workloads and tables."""
