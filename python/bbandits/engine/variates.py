"""Uniform and normal numbers in single precision, for large arrays.

numpy draws one normal at a time, but its logarithms and sines in single precision work on a whole
vector register, which is several times faster. Their last digit depends on the processor.
"""

import math

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints

_BULK = 1 << 14  # normals, from which on `normals` is clearly faster than numpy's own


def bits(rng: Generator, size: int, dtype: type = np.uint32) -> Ints:
    """Unsigned integers, with every bit random."""
    words = (size * np.dtype(dtype).itemsize + 7) // 8
    return rng.bit_generator.random_raw(words).view(dtype)[:size]


def uniforms(rng: Generator, size: int) -> Floats:
    """Strictly between 0 and 1, in single precision."""
    numbers = bits(rng, size)
    numbers >>= 9
    numbers |= 0x3F800000  # Read as a float, this is 1 plus the 23 random bits.
    result = numbers.view(np.float32)
    result -= np.float32(1 - 2**-24)
    return result


def normals(rng: Generator, size: int) -> Floats:
    """Standard normals in single precision, by the method of Box and Muller (1958).

    None lies beyond 5.8, as one true normal in a hundred million does.
    """
    half = (size + 1) // 2
    pairs = uniforms(rng, 2 * half)
    first, angle = pairs[:half], pairs[half:]
    radius = np.log(first)
    radius *= -2
    np.sqrt(radius, out=radius)
    angle *= 2 * math.pi
    np.cos(angle, out=first)
    np.sin(angle, out=angle)
    first *= radius
    angle *= radius
    return pairs[:size]


def standard_normal(rng: Generator, shape: tuple[int, ...]) -> Floats:
    """In double precision, by whichever way is faster for so many."""
    size = math.prod(shape)
    if size < _BULK:
        return rng.standard_normal(shape)
    return normals(rng, size).astype(float).reshape(shape)
