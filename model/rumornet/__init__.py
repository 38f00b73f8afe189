"""The rumor model: cascades, the network, inference, corpora and training."""
