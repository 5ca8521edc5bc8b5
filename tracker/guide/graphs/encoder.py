"""The image encoder: a Hiera transformer (Ryali et al. 2023) and a feature pyramid."""

import numpy as np
from onnx import TensorProto

from tracker.guide.graphs.builder import Graph, Value

_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])  # ImageNet's
_BACKBONE, _NECK = "vision_encoder.backbone", "vision_encoder.neck.convs"
_STAGES = ((0,), (1, 2), (3, 4, 5, 6, 7, 8, 9), (10, 11))  # each has twice the heads of the last
_GLOBAL = (5, 7, 9)  # the blocks that attend to the whole picture, and not within windows
_EPSILON = 1e-6

Window = tuple[int | Value, int | Value]


def image_encoder(g: Graph) -> list[Value]:
    """RGB pixels to maps at a quarter, an eighth and a sixteenth of their size.

    `window` is the height and width of the third stage's attention windows, which must be even.
    """
    pixels = g.input("pixels", 1, "height", "width", 3, dtype=np.uint8)
    window = g.input("window", 2, dtype=np.int64)
    tall, wide = window.part(0, 0, 1), window.part(0, 1, 2)
    windows: list[Window] = [(8, 8), (4, 4), (tall, wide), (tall / 2, wide / 2)]

    planes = g.op("Cast", pixels, to=TensorProto.FLOAT).transpose(0, 3, 1, 2)
    planes = (planes - 255 * _MEAN[:, None, None]) * (1 / (255 * _DEVIATION[:, None, None]))
    x = planes.transpose(0, 2, 3, 1)
    x = _with_positions(g, g.convolution(x, f"{_BACKBONE}.patch_embed.projection", 4, 3))
    levels = []
    for stage, blocks in enumerate(_STAGES):
        for block in blocks:
            pools = stage > 0 and block == blocks[0]
            within = None if block in _GLOBAL else windows[stage - pools]
            x = _block(g, x, f"{_BACKBONE}.blocks.{block}", 2**stage, within, pools)
        levels.append(x)

    coarsest = g.linear(levels[3], f"{_NECK}.0")
    doubled = g.op("Resize", coarsest, None, [1.0, 2.0, 2.0, 1.0], mode="nearest")
    return [
        g.linear(levels[0], f"{_NECK}.3", "mask_decoder.conv_s0"),
        g.linear(levels[1], f"{_NECK}.2", "mask_decoder.conv_s1"),
        g.linear(levels[2], f"{_NECK}.1") + doubled,
    ]


def _with_positions(g: Graph, x: Value) -> Value:
    """Add the two learned embeddings: one stretched over the picture, and one tiled."""
    stretched, tiled = (
        g.weights[f"{_BACKBONE}.{name}"][0].transpose(1, 2, 0)
        for name in ("pos_embed", "pos_embed_window")
    )
    # Resizing an identity gives the interpolation as a matrix, which is far quicker to apply.
    down, across = (
        g.op("Resize", np.eye(7), None, None, g.integers(x.size(axis), 7), mode="cubic")
        for axis in (1, 2)
    )
    rows = (down @ stretched.reshape(7, -1)).reshape(-1, 7, 96)
    tiles = (x + across @ rows).reshape(-1, 8, x.size(2) / 8, 8 * 96) + tiled.reshape(8, 1, -1)
    return tiles.reshape(g.op("Shape", x))


def _block(g: Graph, x: Value, name: str, heads: int, window: Window | None, pools: bool) -> Value:
    channels = 96 * heads
    normed = g.norm(x, f"{name}.layer_norm1", _EPSILON)
    if pools:
        x = _pooled(g, g.linear(normed, f"{name}.proj", int8=True), x.size(2), channels)
        x = x.reshape(1, normed.size(1) / 2, -1, channels)
    tall, wide = window or (normed.size(1), normed.size(2))
    tokens, columns = _partitioned(g, normed, tall, wide, channels // 2 if pools else channels)
    matrix, bias = g.layer(f"{name}.attn.qkv")
    thirds = zip(np.hsplit(matrix, 3), np.split(bias, 3), strict=True)
    query, key, value = (g.affine(tokens, *third, int8=True) for third in thirds)
    if pools:
        query = _pooled(g, query, wide, channels).reshape(query.size(0), -1, channels)
        tall, wide = g.integers(tall) / 2, g.integers(wide) / 2
    attended = g.attention(query, key, value, heads)
    rows = attended.reshape(-1, columns, tall, g.integers(wide) * channels).transpose(0, 2, 1, 3)
    joined = rows.reshape(1, -1, columns * g.integers(wide), channels)
    unpadded = g.op("Slice", joined, [0, 0], g.integers(x.size(1), x.size(2)), [1, 2])
    x = x + g.linear(unpadded, f"{name}.attn.proj", int8=True)

    hidden = g.linear(g.norm(x, f"{name}.layer_norm2", _EPSILON), f"{name}.mlp.proj_in", int8=True)
    return x + g.linear(g.op("Gelu", hidden), f"{name}.mlp.proj_out", int8=True)


def _partitioned(
    g: Graph, x: Value, tall: int | Value, wide: int | Value, channels: int
) -> tuple[Value, Value]:
    """(windows, tokens, channels), padded with zeros, and how many windows make a row."""
    tall, wide = g.integers(tall), g.integers(wide)
    below, beside = g.op("Mod", x.size(1) * -1, tall), g.op("Mod", x.size(2) * -1, wide)
    padded = g.op("Pad", x, g.integers(0, 0, 0, 0, 0, below, beside, 0))
    columns = padded.size(2) / wide
    windows = padded.reshape(-1, tall, columns, wide * channels).transpose(0, 2, 1, 3)
    return windows.reshape(-1, tall * wide, channels), columns


def _pooled(g: Graph, x: Value, wide: int | Value, channels: int) -> Value:
    """The maximum of each 2x2 tokens, in rows that are `wide` long; the caller restores a shape."""
    rows = g.op("Max", *g.split(x.reshape(-1, g.integers(wide) * (2 * channels)), 2))
    return g.op("Max", *g.split(rows.reshape(-1, 2 * channels), 2))
