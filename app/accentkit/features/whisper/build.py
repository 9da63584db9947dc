"""The encoder as an ONNX graph: unpadded, cut short, with room for an adapter."""

import numpy as np
import onnx

from accentkit.features.spectrum import Matrix
from accentkit.features.whisper.mel import BANDS
from accentkit.features.whisper.spec import HEADS, WIDTH, EncoderSpec
from accentkit.features.whisper.weights import Weights
from accentkit.graph import Graph


def build_encoder(weights: Weights, spec: EncoderSpec) -> onnx.ModelProto:
    g = Graph("encoder")
    depth = max(spec.layers)

    def dense(x: str, name: str, matrix: Matrix, bias: Matrix, *, exact: bool = False) -> str:
        offset = g.constant(bias, f"{name}.bias")
        if exact or spec.weight_bits == 32:
            return g.affine(x, g.constant(matrix.T, f"{name}.weight"), offset)
        scale = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / 63
        integers = g.constant(np.rint(matrix.T / scale).astype(np.int8), f"{name}.weight")
        step = g.constant(scale, f"{name}.scale")
        return g.op("com.microsoft.DynamicQuantizeMatMul", x, integers, step, "", offset)

    def stored(name: str) -> tuple[Matrix, Matrix]:
        return weights[f"{name}.weight"], weights.get(f"{name}.bias", np.zeros(WIDTH, np.float32))

    def norm(x: str, name: str) -> str:
        gain, bias = stored(name)
        return g.op(
            "LayerNormalization",
            x,
            g.constant(gain, f"{name}.weight"),
            g.constant(bias, f"{name}.bias"),
        )

    def gelu(x: str) -> str:
        return g.op(GELU, x)

    def convolve(x: str, name: str, *, stride: int, exact: bool) -> str:
        padded = g.op("Pad", x, [0, 1, 0, 0, 1, 0])
        shifts = [g.op("Slice", padded, [k], [k - 2 or 2**31], [1], [stride]) for k in range(3)]
        kernel, bias = stored(name)
        matrix = kernel.transpose(0, 2, 1).reshape(WIDTH, -1)
        return gelu(dense(g.op("Concat", *shifts, axis=2), name, matrix, bias, exact=exact))

    x = convolve("mel", "conv1", stride=1, exact=True)
    x = convolve(x, "conv2", stride=2, exact=False)
    positions = g.constant(weights["embed_positions.weight"], "positions")
    x = g.op("Add", x, g.op("Slice", positions, [0], g.op("Shape", x, start=1, end=2), [0]))
    means = []
    for index in range(depth):
        layer, number = f"layers.{index}", index + 1
        parts = [stored(f"{layer}.self_attn.{part}_proj") for part in "qkv"]
        matrix, bias = (np.concatenate(tensors) for tensors in zip(*parts, strict=True))
        qkv = dense(norm(x, f"{layer}.self_attn_layer_norm"), f"{layer}.qkv", matrix, bias)
        qkv = g.split("Split", 3, qkv, axis=2, num_outputs=3)
        mixed = g.op("com.microsoft.MultiHeadAttention", *qkv, num_heads=HEADS)
        x = g.op("Add", x, dense(mixed, f"{layer}.out", *stored(f"{layer}.self_attn.out_proj")))
        normed = norm(x, f"{layer}.final_layer_norm")
        hidden = gelu(dense(normed, f"{layer}.fc1", *stored(f"{layer}.fc1")))
        exact = number in spec.float_fc2
        x = g.op("Add", x, dense(hidden, f"{layer}.fc2", *stored(f"{layer}.fc2"), exact=exact))
        if number in spec.layers:
            frames = g.op("LayerNormalization", x, np.ones(WIDTH))
            means.append(g.op("ReduceMean", frames, [0, 1], keepdims=0))
        if number in spec.merge_after:
            odd, even = (g.op("Slice", x, [k], [k - 1 or 2**31], [1], [2]) for k in range(2))
            x = g.op("Mean", odd, even)
    g.label(g.op("Concat", *means, axis=0), "vector")
    return g.build({"mel": [1, None, BANDS]}, {"vector": [WIDTH * len(means)]})


GELU = "com.microsoft.Gelu"
