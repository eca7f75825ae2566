"""A perceptron's forward pass: hidden layers with layer norm and ReLU, and then a softmax."""

import numpy as np
from common import RANDOM, Array, Library, Program, Sizes

SIZES = Sizes(checked=(11, 20, 2, 5), small=(64, 128, 8, 10), large=(2**20, 128, 3, 100))
TOLERANCE = 1e-4


def arguments(batch: int, width: int, layers: int, classes: int) -> list[Array]:
    shapes = (batch, width), (layers, width, width), (layers, width), (layers, width)
    normals = [RANDOM.standard_normal(shape, np.float32) for shape in shapes]
    return [*normals, RANDOM.standard_normal((width, classes), np.float32) / width**0.5]


def numpy(x: Array, weights: Array, gains: Array, biases: Array, last: Array) -> Array:
    for k, weight in enumerate(weights):
        h = x @ weight
        h = (h - h.mean(1, keepdims=True)) / np.sqrt(h.var(1, keepdims=True) + 1e-5)
        x = np.maximum(h * gains[k] + biases[k], 0)
    e = np.exp(x @ last)
    return e / e.sum(1, keepdims=True)


def cupy(cp: Library) -> Program:
    @cp.fuse()
    def activate(h: Array, mean: Array, variance: Array, gain: Array, bias: Array) -> Array:
        return cp.maximum((h - mean) / cp.sqrt(variance + 1e-5) * gain + bias, 0)

    @cp.fuse()
    def shifted_exp(h: Array, largest: Array) -> Array:
        return cp.exp(h - largest)

    def solve(x: Array, weights: Array, gains: Array, biases: Array, last: Array) -> Array:
        for k, weight in enumerate(weights):
            h = x @ weight
            x = activate(h, h.mean(1, keepdims=True), h.var(1, keepdims=True), gains[k], biases[k])
        h = x @ last
        e = shifted_exp(h, h.max(1, keepdims=True))
        return e / e.sum(1, keepdims=True)

    return solve


def torch(torch: Library) -> Program:
    def forward(x: Array, weights: Array, gains: Array, biases: Array, last: Array) -> Array:
        for k, weight in enumerate(weights):
            x = torch.nn.functional.layer_norm(
                x @ weight, gains[k].shape, gains[k], biases[k]
            ).relu()
        return (x @ last).softmax(1)

    solve: Program = torch.compile(forward)
    return solve


def jax(jax: Library, jnp: Library) -> Program:
    def solve(x: Array, weights: Array, gains: Array, biases: Array, last: Array) -> Array:
        for k, weight in enumerate(weights):
            x = jax.nn.relu(jax.nn.standardize(x @ weight, 1, epsilon=1e-5) * gains[k] + biases[k])
        return jax.nn.softmax(x @ last)

    return solve
