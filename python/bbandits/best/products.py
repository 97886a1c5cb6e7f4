"""A matrix product that leaves the cores to the workers."""

import numpy as np

from bbandits.arrays import Floats

# OpenBLAS starts its own threads for a product with more multiplications than this.
_SERIAL_PRODUCT = 2**18


def serial_product(matrix: Floats, values: Floats, out: Floats) -> None:
    """matrix @ values, in strips of columns small enough for BLAS to keep on one thread."""
    width = max(_SERIAL_PRODUCT // matrix.size, 1)
    whole = values.shape[1] // width * width

    def strips(array: Floats) -> Floats:
        return array[:, :whole].reshape(len(array), -1, width).swapaxes(0, 1)

    if whole:
        np.matmul(matrix, strips(values), out=strips(out))
    np.matmul(matrix, values[:, whole:], out=out[:, whole:])
