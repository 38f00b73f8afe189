"""An encoder on OpenVINO's stock 8-bit path: quantised by NNCF, in batches sorted by length.

Its packages go in a folder of your cache, since their pins and ours differ. Their telemetry
package is left out.
"""

import subprocess
import sys
from functools import cache
from itertools import batched

import numpy as np
import torch
from platformdirs import user_cache_path

from rumornet.corpora.made_up import made_up_posts
from rumornet.encoders.stock import load_weights
from rumornet.encoders.transformer import Transformer

PACKAGES = ("openvino==2026.5.1", "nncf==3.5.0", "pydot==4.0.1", "ninja==1.13.2")
FOLDER = user_cache_path("rumorwatch") / PACKAGES[0]
_TOKENS_PER_BATCH = 256
_CALIBRATION_TEXTS = 300


@cache
def openvino():
    if not (FOLDER / "nncf").exists():
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", FOLDER]
        subprocess.check_call([*pip, *PACKAGES])
    sys.path.append(str(FOLDER))
    import openvino

    return openvino


class _LastStates(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, ids, mask):
        return self.model(input_ids=ids, attention_mask=mask).last_hidden_state


class OpenVinoBert(Transformer):
    backend = "OpenVINO, int8"

    def __init__(self, files, width, tuned):
        super().__init__(files, width, torch.device("cpu"))
        self._tuned, self._queues = tuned, {}

    def _queue(self, layers):
        if layers not in self._queues:
            ov, depth = openvino(), {"num_hidden_layers": layers} if layers else {}
            model = load_weights(self.files, self._tuned, torch.float32, **depth)
            path = FOLDER / f"{self.fingerprint(model)}.xml"
            if not path.exists():
                ov.save_model(self._quantised(model), path, compress_to_fp16=False)
            compiled = ov.compile_model(path, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"})
            self._queues[layers] = ov.AsyncInferQueue(compiled)
        return self._queues[layers]

    def _quantised(self, model):
        ov = openvino()
        import nncf

        posts = made_up_posts(for_fitting=False)
        texts = [post.text for post in posts[:: len(posts) // _CALIBRATION_TEXTS]]
        tokens = sorted(self._tokenize(texts, 128), key=len)
        samples = [_padded(batch) for batch in batched(tokens, 2, strict=False)]
        example = tuple(map(torch.from_numpy, _padded([tokens[0], tokens[-1]])))
        converted = ov.convert_model(_LastStates(model).eval(), example_input=example)
        data = nncf.Dataset(samples, list)
        return nncf.quantize(converted, data, model_type=nncf.ModelType.TRANSFORMER)

    def _run(self, tokens, layers):
        queue, done = self._queue(layers), []

        def keep(request, sent):
            batch, mask = sent
            states = request.get_output_tensor().data[mask.astype(bool)]
            done.append((batch, torch.from_numpy(states), mask.sum(1).tolist()))

        queue.set_callback(keep)
        order = sorted(range(len(tokens)), key=lambda index: len(tokens[index]))
        while order:
            size = max(_TOKENS_PER_BATCH // len(tokens[order[-1]]), 1)
            batch, order = order[-size:], order[:-size]
            ids, mask = _padded([tokens[index] for index in batch])
            queue.start_async([ids, mask], (batch, mask))
        queue.wait_all()
        return iter(done)


def _padded(rows):
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.concatenate(rows)
    return ids, mask.astype(np.int64)
