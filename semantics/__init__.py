"""What LLVM IR means, as pure functions over terms. The load models live here alone."""
