"""The model, and the two papers' ablations of it."""

from msgspec.structs import replace

from rumornet.network.shape import NetworkShape

MODEL = "rumorwatch"
SPLITS = ("random", "story", "time")

# The direct paths would hide what each deep part does, so the ablations start without them.
_PAPERS = NetworkShape(direct_paths=False)

VARIANTS = {
    MODEL: NetworkShape(),
    "no direct paths": _PAPERS,
    "no direct paths, no text branch": replace(_PAPERS, branches=("top_down", "bottom_up")),
    "no direct paths, no top-down graph": replace(_PAPERS, branches=("text", "bottom_up")),
    "no direct paths, no bottom-up graph": replace(_PAPERS, branches=("text", "top_down")),
    **{
        f"no direct paths, valve alpha {alpha}": replace(_PAPERS, valve_alpha=alpha)
        for alpha in (0.0, 0.1, 0.5)
    },
    "no direct paths, plain autoencoder": replace(_PAPERS, variational=False),
    **{
        f"no direct paths, classifier depth {depth}": replace(_PAPERS, classifier_depth=depth)
        for depth in (1, 2, 4)
    },
}
