"""The prompt encoder and the mask decoder."""

import math

import numpy as np

from tracker.guide.graphs.builder import Graph, Value

_LAYERS = "mask_decoder.transformer"
_HEADS = 8
_EPSILON = 1e-6


def mask_prompt(g: Graph) -> list[Value]:
    """What a mask's logits add to the features, in place of the embedding for "no mask"."""
    x, name = g.input("logits", 1, "height", "width", 1), "prompt_encoder.mask_embed"
    for i in (1, 2):
        x = g.convolution(x, f"{name}.conv{i}", 2, 0)
        x = g.op("Gelu", g.norm(x, f"{name}.layer_norm{i}", _EPSILON))
    return [g.linear(x, f"{name}.conv3") - g.weights["prompt_encoder.no_mask_embed.weight"]]


def mask_decoder(g: Graph) -> list[Value]:
    """Four masks' logits, their predicted overlaps, the object's score and four object pointers.

    `points`, and the `grid` of the features' centres, run from 0 to 1. A label is 0 for off the
    object, 1 for on it, 2 and 3 for a box's corners and 4 for padding. `unconditioned` is 1 for
    features that have not attended to a memory, and otherwise 0.
    """
    fine = g.input("fine", 1, "height4", "width4", 32)
    middle = g.input("middle", 1, "height2", "width2", 64)
    features = g.input("features", 1, "height", "width", 256)
    image = features.reshape(1, -1, 256) + (
        g.input("unconditioned", 1) * g.weights["no_memory_embedding"]
        + g.weights["prompt_encoder.no_mask_embed.weight"]
    )
    places = _fourier(g, g.input("grid", 1, "tokens", 2), "shared_image_embedding")
    tokens, image = _two_way_transformer(g, _prompt_tokens(g), image, places)

    image = _doubled(g, image, features.size(2), "mask_decoder.upscale_conv1") + middle
    image = g.op("Gelu", g.norm(image, "mask_decoder.upscale_layer_norm", _EPSILON))
    image = g.op("Gelu", _doubled(g, image, middle.size(2), "mask_decoder.upscale_conv2") + fine)
    filters = [
        g.perceptron(tokens.part(1, 2 + i, 3 + i), f"mask_decoder.output_hypernetworks_mlps.{i}")
        for i in range(4)
    ]
    stacked = g.op("Concat", *filters, axis=1).reshape(4, 32)
    logits = g.op("Gemm", stacked, image.reshape(-1, 32), transB=1)
    overlaps = g.perceptron(tokens.part(1, 1, 2), "mask_decoder.iou_prediction_head")
    return [
        logits.reshape(4, fine.size(1), fine.size(2)),
        g.op("Sigmoid", overlaps).reshape(4),
        g.perceptron(tokens.part(1, 0, 1), "mask_decoder.pred_obj_score_head").reshape(1),
        g.perceptron(tokens.part(1, 2, 6), "object_pointer_proj").reshape(4, 256),
    ]


def _fourier(g: Graph, points: Value, name: str) -> Value:
    angles = (points - 0.5) @ (4 * math.pi * g.weights[f"{name}.positional_embedding"])
    return g.op("Concat", g.op("Sin", angles), g.op("Cos", angles), axis=-1)


def _prompt_tokens(g: Graph) -> Value:
    labels = g.input("labels", 1, "prompts", dtype=np.int64)
    places = _fourier(g, g.input("points", 1, "prompts", 2), "prompt_encoder.shared_embedding")
    kinds = [g.weights[f"prompt_encoder.{kind}_embed.weight"] for kind in ("point", "not_a_point")]
    placed = g.op("Gather", np.array([[1.0], [1.0], [1.0], [1.0], [0.0]]), labels)
    prompts = places * placed + g.op("Gather", np.vstack(kinds), labels)
    outputs = ("obj_score_token", "iou_token", "mask_tokens")
    learned = np.vstack([g.weights[f"mask_decoder.{name}.weight"] for name in outputs])
    return g.op("Concat", learned[None], prompts, axis=1)


def _two_way_transformer(
    g: Graph, prompts: Value, image: Value, places: Value
) -> tuple[Value, Value]:
    def attend(name: str, query: Value, key: Value, value: Value) -> Value:
        sources = {"q": query, "k": key, "v": value}
        q, k, v = (g.linear(x, f"{name}.{part}_proj") for part, x in sources.items())
        return g.linear(g.attention(q, k, v, _HEADS), f"{name}.o_proj")

    tokens = prompts
    for i in range(2):
        name, placed = f"{_LAYERS}.layers.{i}", image + places
        if i == 0:
            tokens = attend(f"{name}.self_attn", tokens, tokens, tokens)
        else:
            tokens += attend(f"{name}.self_attn", tokens + prompts, tokens + prompts, tokens)
        tokens = g.norm(tokens, f"{name}.layer_norm1")
        tokens += attend(f"{name}.cross_attn_token_to_image", tokens + prompts, placed, image)
        tokens = g.norm(tokens, f"{name}.layer_norm2")
        hidden = g.op("Relu", g.linear(tokens, f"{name}.mlp.proj_in"))
        tokens = g.norm(tokens + g.linear(hidden, f"{name}.mlp.proj_out"), f"{name}.layer_norm3")
        image += attend(f"{name}.cross_attn_image_to_token", placed, tokens + prompts, tokens)
        image = g.norm(image, f"{name}.layer_norm4")
    last = f"{_LAYERS}.final_attn_token_to_image"
    tokens += attend(last, tokens + prompts, image + places, image)
    return g.norm(tokens, f"{_LAYERS}.layer_norm_final_attn"), image


def _doubled(g: Graph, x: Value, width: Value, name: str) -> Value:
    """A 2x2 transposed convolution, as one product that gives each token's four children."""
    weight, bias = g.weights[f"{name}.weight"], g.weights[f"{name}.bias"]
    matrix = weight.transpose(0, 2, 3, 1).reshape(len(weight), -1)
    children = g.affine(x, matrix, np.tile(bias, 4)).reshape(-1, width, 2, 2 * len(bias))
    return children.transpose(0, 2, 1, 3).reshape(1, -1, width * 2, len(bias))
