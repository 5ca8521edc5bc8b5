"""The memory encoder, and the attention by which a new picture consults the memories."""

import numpy as np

from tracker.guide.graphs.builder import Graph, Value

_EPSILON = 1e-6


def memory_encoder(g: Graph) -> list[Value]:
    """Features, and the share of each pixel that is the object's, to 64 numbers a token."""
    features = g.input("features", 1, "height", "width", 256)
    mask = g.input("mask", "height16", "width16")
    x = (mask * 20.0 - 10.0).reshape(1, mask.size(0), -1, 1)
    for i in range(4):
        name = f"memory_encoder.mask_downsampler.layers.{i}"
        x = g.norm(g.convolution(x, f"{name}.conv", 2, 1), f"{name}.layer_norm", _EPSILON)
        x = g.op("Gelu", x)
    x = g.linear(x, "memory_encoder.mask_downsampler.final_conv")
    x += g.linear(features, "memory_encoder.feature_projection")
    for i in range(2):
        name = f"memory_encoder.memory_fuser.layers.{i}"
        y = g.convolution(x, f"{name}.depthwise_conv", 1, 3, groups=256)
        y = g.norm(y, f"{name}.layer_norm", _EPSILON)
        y = g.op("Gelu", g.linear(y, f"{name}.pointwise_conv1", int8=True))
        x += g.linear(y, f"{name}.pointwise_conv2", int8=True) * g.weights[f"{name}.scale"]
    return [g.linear(x, "memory_encoder.projection").reshape(-1, 64)]


def memory_attention(g: Graph) -> list[Value]:
    """The features, conditioned on memories' tokens and on object pointers.

    Each of the `tokens` has a sine embedding in `token_places` and one of seven temporal `slots`.
    `cos` and `sin` are the rotary embedding of the features, and `key_cos` and `key_sin` that of
    the tokens followed by the pointers' four parts each.
    """
    features = g.input("features", 1, "height", "width", 256)
    x = features.reshape(1, -1, 256) + g.input("places", 1, "queries", 256) * 0.1
    turn = [g.input(name, 1, "queries", 128) for name in ("cos", "sin")]
    key_turn = [g.input(name, 1, "keys", 128) for name in ("key_cos", "key_sin")]
    memory, placed = _memory(g)

    def rotated(x: Value, by: list[Value]) -> Value:
        return g.op("RotaryEmbedding", x, *by, interleaved=1, num_heads=1)

    for i in range(4):
        layer = f"memory_attention.layers.{i}"
        name, y = f"{layer}.self_attn", g.norm(x, f"{layer}.layer_norm1")
        query, key = (rotated(g.linear(y, f"{name}.{p}_proj", int8=True), turn) for p in "qk")
        # With one head, the projections of the values and of the output make one matrix.
        value = g.linear(y, f"{name}.v_proj", f"{name}.o_proj", int8=True)
        x += g.attention(query, key, value, 1)

        name, y = f"{layer}.cross_attn_image", g.norm(x, f"{layer}.layer_norm2")
        query = rotated(g.linear(y, f"{name}.q_proj", int8=True), turn)
        key = rotated(g.linear(placed, f"{name}.k_proj"), key_turn)
        # Averaging the tokens before projecting them is the same sum at a quarter of the width.
        x += g.linear(g.attention(query, key, memory, 1), f"{name}.v_proj", f"{name}.o_proj")

        y = g.linear(g.norm(x, f"{layer}.layer_norm3"), f"{layer}.linear1", int8=True)
        x += g.linear(g.op("Relu", y), f"{layer}.linear2", int8=True)
    return [g.norm(x, "memory_attention.layer_norm").reshape(g.op("Shape", features))]


def _memory(g: Graph) -> tuple[Value, Value]:
    """Tokens and pointers as one sequence: as they are, and with their places in space and time."""
    tokens, pointers = g.input("tokens", "count", 64), g.input("pointers", "looks", 4, 64)
    temporal = g.weights["memory_temporal_positional_encoding"].reshape(7, 64)
    slots = g.op("Gather", temporal, g.input("slots", "count", dtype=np.int64))
    places = g.input("token_places", "count", 64) + slots
    ages = g.input("pointer_ages", "looks", 1, 256)
    times = g.linear(ages, "temporal_positional_encoding_projection_layer")

    def joined(tokens: Value, pointers: Value) -> Value:
        return g.op("Concat", tokens.reshape(1, -1, 64), pointers.reshape(1, -1, 64), axis=1)

    return joined(tokens, pointers), joined(tokens + places, pointers + times)
