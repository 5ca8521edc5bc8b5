"""SAM 2.1 tiny, written as ONNX graphs that take any size of picture.

Maps are laid out as (1, height, width, channels) and sequences as (1, tokens, channels).
"""

from pathlib import Path

from safetensors.numpy import load_file

from tracker.guide.graphs.builder import Graph
from tracker.guide.graphs.decoder import mask_decoder, mask_prompt
from tracker.guide.graphs.encoder import image_encoder
from tracker.guide.graphs.memory import memory_attention, memory_encoder


def build(weights: Path, int8: bool) -> dict[str, bytes]:
    """Each serialised graph, under the name of the function that writes it."""
    arrays = load_file(weights)
    graphs = {}
    for write in (image_encoder, mask_prompt, mask_decoder, memory_encoder, memory_attention):
        graph = Graph(arrays, int8)
        graphs[write.__name__] = graph.serialised(write(graph))
    return graphs
