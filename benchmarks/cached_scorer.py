"""A model's scorer on its default back end, with the encoded texts kept between runs."""

from platformdirs import user_cache_path

from rumornet.encoders.backends import choose_device
from rumornet.encoders.encoder import Encoder
from rumornet.inference.alarm import AlarmSettings
from rumornet.inference.scorer import Scorer
from rumornet.training.encodings import Encodings
from rumorwatch.pipeline.local import LocalPipeline
from rumorwatch.scoring.judge import Judge
from rumorwatch.settings import Rules, Scoring


def cached_encodings(spec, reader):
    encoder = Encoder(spec, choose_device("auto"), "auto", reader)
    return Encodings(encoder, user_cache_path("rumorwatch") / "encodings")


def cached_scorer(model, encodings=None, rumor_share=None):
    encodings = encodings or cached_encodings(model.manifest.encoder, model.reader)
    return Scorer(model, encodings, choose_device("auto"), AlarmSettings(rumor_share=rumor_share))


def ever_flagged(scorer, cascades):
    """For each cascade, whether any of its alerts is flagged when they run in this order."""
    pipeline = LocalPipeline(Rules(), scorer.manifest.forecast, lambda: 0)
    for cascade in cascades:
        pipeline.add(cascade.posts)
    pipeline.close()
    flagged = {a.cascade_id for a in pipeline.alerts(Judge(scorer, Scoring())) if a.flagged}
    return [cascade.source.id in flagged for cascade in cascades]
