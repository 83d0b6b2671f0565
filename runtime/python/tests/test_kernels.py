from pathlib import Path

import numpy as np
import pytest

import zerun

SPIRV = Path(__file__).parents[3] / "tests/kernels/axpy.spv"


@pytest.mark.parametrize("device", zerun.devices(), ids=str)
def test_kernels_take_arrays_values_and_local_memory(device):
    module, values = zerun.Module(SPIRV.read_bytes()), np.arange(8, dtype=np.int32)
    assert module.kernel_names == ["axpy", "reverse_groups"]
    module["reverse_groups"](values, zerun.Local(16), global_size=8, group_size=4, device=device)
    assert values.tolist() == [3, 2, 1, 0, 7, 6, 5, 4]
    x, y = np.frombuffer(np.float32([1, 2, 3]).tobytes(), np.float32), np.ones(3, np.float32)
    module["axpy"](np.float32(2), x, y, global_size=(2,), global_offset=1, device=device)
    assert y.tolist() == [1, 5, 7]


def test_bad_input_is_named():
    axpy, x = zerun.Module(SPIRV)["axpy"], np.ones(4, np.float32)
    for arguments, error, words in [
        ((2.0, x, x), TypeError, "argument 0 is 2.0"),
        ((np.float64(2), x, x), ValueError, "8"),
        ((np.float32(2), x[::2], x), ValueError, "contiguous"),
        ((np.float32(2), x), ValueError, "2"),
    ]:
        with pytest.raises(error, match=words):
            axpy(*arguments, global_size=2)
    with pytest.raises(ValueError, match="SPIR-V"):
        zerun.Module(b"kernel void f() {}")
    with pytest.raises(ValueError, match="saxpy"):
        zerun.Module(SPIRV)["saxpy"]
