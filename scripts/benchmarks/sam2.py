"""Stock SAM 2.1 tiny through `transformers`, as a peer and as the reference for our graphs.

It needs PyTorch, which users do not, so it runs in an environment of its own.
"""

import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import numpy as np

ENVIRONMENT = Path(os.environ.get("SAM2_ENVIRONMENT", Path(__file__).parents[2] / ".venv-sam2"))


def track(frames: np.ndarray, **prompt: np.ndarray) -> dict[str, np.ndarray]:
    """Follow a `mask`, or `points` with `labels`, on the first of some square RGB frames.

    It gives each frame's `logits`, `presence` and processor `seconds` on one thread.
    """
    from tracker.guide.weights import REPOSITORY, REVISION

    python = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not ENVIRONMENT.exists():
        venv.create(ENVIRONMENT, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "torch", "transformers"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "given.npz"), Path(folder, "found.npz")
        np.savez(given, frames=frames, **prompt)
        subprocess.run([python, "-I", __file__, REPOSITORY, REVISION, given, found], check=True)
        with np.load(found) as arrays:
            return dict(arrays)


def _model(repository: str, revision: str, side: int):
    """The model, told the size of its pictures wherever it assumes 1024."""
    from transformers import Sam2VideoConfig, Sam2VideoModel

    config = Sam2VideoConfig.from_pretrained(repository, revision=revision)
    config.image_size = config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_feature_sizes = [[side // step] * 2 for step in (4, 8, 16)]
    config.memory_attention_rope_feat_sizes = [side // 16] * 2
    return Sam2VideoModel.from_pretrained(repository, revision=revision, config=config).eval()


def _run(repository: str, revision: str, given: str, found: str) -> None:
    import torch
    from transformers import Sam2VideoInferenceSession

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    arrays = {name: torch.from_numpy(array) for name, array in np.load(given).items()}
    side = arrays["frames"].shape[1]
    model = _model(repository, revision, side)
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
    video = ((arrays["frames"] / 255 - mean) / deviation).permute(0, 3, 1, 2)
    # It measures a pointer's age against the clip's length, where that is under sixteen frames.
    padded = video[torch.arange(max(len(video), 16)) % len(video)]
    session = Sam2VideoInferenceSession(padded, side, side, dtype=torch.float32)
    index = session.obj_id_to_idx(1)
    if "mask" in arrays:
        session.add_mask_inputs(index, 0, arrays["mask"].float()[None, None])
    else:
        points, labels = arrays["points"].float()[None, None], arrays["labels"][None, None]
        session.add_point_inputs(index, 0, {"point_coords": points, "point_labels": labels})
    session.obj_with_new_inputs = [1]
    logits, presence, seconds = [], [], []
    for frame in range(len(video)):
        began = time.process_time()
        output = model(session, frame_idx=frame)
        seconds.append(time.process_time() - began)
        logits.append(output.pred_masks[0, 0].numpy())
        presence.append(float(output.object_score_logits.ravel()[0]))
    np.savez(found, logits=logits, presence=presence, seconds=seconds)


if __name__ == "__main__":
    _run(*sys.argv[1:])
