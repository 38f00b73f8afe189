"""The network, written plainly: text branch, frequency valve, Bi-GCN and their fusion."""

import warnings

# torch-geometric triggers these, and users can do nothing about them.
warnings.filterwarnings("ignore", "`torch.jit.script` is (deprecated|not supported)")
warnings.filterwarnings("ignore", "Sparse (CSR tensor support is in beta|invariant checks are)")
