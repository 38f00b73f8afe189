"""One direction of the Bi-GCN: two graph convolutions, mean pooled."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import GCNConv, global_mean_pool
from torch_geometric.utils import add_self_loops, degree, dropout_edge, to_torch_csr_tensor

from rumornet.network.inputs import GraphBatch

_EDGE_DROPOUT = 0.2


class DirectedGcn(nn.Module):
    def __init__(self, node_width: int, width: int) -> None:
        super().__init__()
        self.first = GCNConv(node_width, node_width, normalize=False)
        self.second = GCNConv(node_width, node_width, normalize=False)
        self.root = nn.Linear(node_width, node_width, bias=False)
        self.readout = nn.Sequential(nn.Linear(node_width, width), nn.LayerNorm(width))

    def forward(self, nodes: Tensor, edges: Tensor, graphs: GraphBatch) -> Tensor:
        edges, _ = dropout_edge(edges, _EDGE_DROPOUT, training=self.training)
        edges, _ = add_self_loops(edges, num_nodes=len(nodes))
        # Degree is counted at an edge's source, as Bi-GCN did. GCNConv's own normalisation
        # counts it at the target, which on a star is a different model.
        scale = degree(edges[0], len(nodes)).rsqrt()
        weights = scale[edges[0]] * scale[edges[1]]
        # As a sparse matrix, a convolution is one product, with no copy of a node for each edge.
        adjacency = to_torch_csr_tensor(edges.flip(0), weights, len(nodes))
        hidden = self.first(nodes, adjacency).relu()
        # Adding a projection of the root equals Bi-GCN's appending it, at less cost.
        hidden = hidden + torch.index_select(
            self.root(nodes[graphs.roots]), 0, graphs.cascade_of_node
        )
        hidden = self.second(hidden, adjacency).relu()
        pooled: Tensor = self.readout(global_mean_pool(hidden, graphs.cascade_of_node))
        return pooled
