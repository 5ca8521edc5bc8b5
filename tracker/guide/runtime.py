"""Running the graphs on ONNX Runtime."""

import os

import cv2
import numpy as np

from tracker.guide.cache import cached_graphs

# The runtime reports to its makers unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

_CPU = "CPUExecutionProvider"
_GPUS = (
    "CUDAExecutionProvider",
    "ROCMExecutionProvider",
    "MIGraphXExecutionProvider",
)  # each comes only with a wheel that the user has chosen
_ERRORS_ONLY = 3


class Runtime:
    """Uses as many threads as OpenCV does, so that one setting holds a worker to one core."""

    def __init__(self, int8: bool | None = None) -> None:
        onnxruntime.disable_telemetry_events()  # Windows does not read the variable above
        gpus = [name for name in _GPUS if name in onnxruntime.get_available_providers()]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cv2.getNumThreads()
        options.log_severity_level = _ERRORS_ONLY
        options.enable_mem_pattern = False  # it would keep a plan for every size of crop
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._sessions = {
            name: onnxruntime.InferenceSession(graph, options, providers=[*gpus, _CPU])
            for name, graph in cached_graphs(not gpus if int8 is None else int8).items()
        }
        self._releasing = onnxruntime.RunOptions()
        self._releasing.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")

    def run(self, graph: str, release: bool = False, **inputs: np.ndarray) -> list[np.ndarray]:
        """A graph's outputs. `release` hands its working memory back afterwards."""
        options = self._releasing if release else None
        outputs = self._sessions[graph].run(None, inputs, options)
        # An output lives in the runtime's pool, where keeping it would pin a far larger block.
        return [output.copy() for output in outputs]
