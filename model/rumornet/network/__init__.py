"""The network, written plainly: text branch, frequency valve, Bi-GCN and their fusion."""

import warnings

# torch-geometric triggers this as it is imported, and users can do nothing about it.
warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
