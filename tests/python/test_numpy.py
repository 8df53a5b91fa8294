import importlib.metadata
import subprocess
import sys
import threading
import tracemalloc

import ml_dtypes
import numpy as np
import pytest

import foothill
from foothill import reference

FLOATS = [np.float32, np.float16, ml_dtypes.bfloat16]
VIEWS = {
    "dense": lambda a: a,
    "fortran": np.asfortranarray,
    "reversed": lambda a: a[::-1, ..., ::-1].copy()[::-1, ..., ::-1],
    "stepped": lambda a: np.repeat(a, 3, -1)[..., ::3],
}


def normal(shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).normal(0, 2, shape).astype(dtype)


def assert_near(got, wanted):
    eps = float(ml_dtypes.finfo(got.dtype).eps)
    np.testing.assert_allclose(got.astype(float), wanted, max(eps, 5e-7), 4e-6, strict=True)


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("dtype", FLOATS)
def test_activations_match_the_reference(dtype, view):
    x, other, half = (
        view(normal(shape, dtype, i)) for i, shape in enumerate([(4, 6, 70)] * 2 + [(4, 3, 70)])
    )
    for name, arguments in [
        ("leaky_relu", (x, -1.5)),
        ("leaky_relu_backward", (other[0], x, 0.25)),
        ("geglu", (x,)),
        ("geglu", (x, 1, "tanh", True)),
        ("geglu_backward", (half, x, -2)),
        ("swiglu", (x,)),
        ("swiglu_backward", (half, x, -2)),
        ("gated_gelu", (x, other, "tanh")),
        ("gated_gelu_backward", (x, other, x)),
    ]:
        got = np.asarray(getattr(foothill, name)(*arguments))
        assert got.dtype == dtype
        assert_near(got, np.asarray(getattr(reference, name)(*arguments)))


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("mode", ["per_token", "per_channel", "per_tensor"])
@pytest.mark.parametrize(
    ("dtype", "stored", "columns", "relative"),
    [
        ("int8", np.int8, 48, 0),
        ("int4", np.uint8, 24, 0),
        ("int32", np.int32, 6, 0),
        ("float8_e4m3fn", ml_dtypes.float8_e4m3fn, 48, 2**-4),
        ("float8_e5m2", ml_dtypes.float8_e5m2, 48, 2**-3),
        ("hifloat8", np.uint8, 48, 2**-2),
    ],
)
def test_quantisation_and_its_inverse(dtype, stored, columns, relative, mode, symmetric):
    x = normal((2, 5, 48), ml_dtypes.bfloat16)
    q = foothill.dynamic_quant(x, dtype=dtype, symmetric=symmetric, mode=mode)
    wanted = reference.dynamic_quant(x, dtype=dtype, symmetric=symmetric, mode=mode)
    assert (q.values.dtype, q.values.shape, q.offset is None) == (
        stored,
        (2, 5, columns),
        symmetric,
    )
    assert_near(q.scale, wanted.scale)
    np.testing.assert_allclose(reference.decode(q.values, dtype), wanted.values, relative, 0.5001)
    assert_near(
        foothill.dequantize(*q, dtype=dtype, mode=mode),
        reference.dequantize(*q, dtype=dtype, mode=mode),
    )


def test_groups_may_be_a_list():
    x, smooth = normal((5, 8)), normal((3, 8), seed=1)
    got = foothill.dynamic_quant(x, smooth, [2, 2, 5])
    assert_near(got.scale, np.abs(x.astype(float) * smooth[[0, 0, 2, 2, 2]]).max(-1) / 127)
    assert_near(got.scale, reference.dynamic_quant(x, smooth, [2, 2, 5]).scale)


@pytest.mark.parametrize(
    "dtype", [bool, np.uint16, np.longlong, np.complex128, ml_dtypes.float8_e5m2]
)
@pytest.mark.parametrize("paddings", [[(1, 0), (2, 1)], [1, 0, 2, 1], np.array([[1, 0], [2, 1]])])
def test_blocks(dtype, paddings):
    x = (np.arange(2 * 5 * 6 * 3).reshape(2, 5, 6, 3) % 7).astype(dtype)
    batches = foothill.space_to_batch(x, (2, 3), paddings)
    np.testing.assert_array_equal(
        batches, reference.space_to_batch(x, (2, 3), paddings), strict=True
    )
    np.testing.assert_array_equal(foothill.batch_to_space(batches, np.array([2, 3]), paddings), x)
    np.testing.assert_array_equal(reference.batch_to_space(batches, (2, 3), paddings), x)


def test_out_is_written_where_it_lies():
    x = normal((3, 8))
    storage = np.full((3, 9), 77, np.float32)
    out = storage[:, 1::2]
    assert foothill.geglu(x, out=out) is out
    assert_near(out, reference.geglu(x))
    assert (storage[:, ::2] == 77).all()

    wanted = reference.leaky_relu(x)
    assert foothill.leaky_relu(x, out=x) is x
    assert_near(x, wanted)

    given = (np.zeros((3, 7), np.uint8)[:, :4], np.zeros(3, np.float32))
    result = foothill.dynamic_quant(x, dtype="int4", out=given)
    assert result.values is given[0] and result.scale is given[1]
    np.testing.assert_array_equal(given[0], foothill.dynamic_quant(x, dtype="int4").values)


def test_nothing_is_copied():
    x = normal((1000, 1000)).T[::2]
    out = np.empty_like(x)
    tracemalloc.start()
    foothill.leaky_relu(x, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000


def test_arrays_of_every_make():
    class Foreign:
        def __init__(self, array):
            self.array = array

        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options)

    x = normal((3, 4))
    record = np.zeros((3, 4), "u1, f4")
    record["f1"] = x
    for same in (x.astype(">f4"), record["f1"], Foreign(x.T.copy().T), x.tolist()):
        assert_near(foothill.leaky_relu(same, 0.5), reference.leaky_relu(x, 0.5))
    out = np.zeros_like(x)
    foothill.leaky_relu(x, 0.5, out=Foreign(out))
    assert_near(out, reference.leaky_relu(x, 0.5))
    assert foothill.leaky_relu(np.float32(-2), 0.5) == -1
    assert foothill.geglu(np.zeros((0, 4), np.float32)).shape == (0, 2)
    assert foothill.leaky_relu(np.asfortranarray(x)).flags.f_contiguous


X = np.ones((4, 6), np.float32)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (
            ValueError,
            "geglu: x has length 5 on axis 1, which must be even",
            lambda: foothill.geglu(X[:, 1:]),
        ),
        (
            TypeError,
            "leaky_relu: x is i32[4, 6], but its dtype must be",
            lambda: foothill.leaky_relu(X.astype("i4")),
        ),
        (TypeError, "leaky_relu: x has dtype <U1", lambda: foothill.leaky_relu("a")),
        (TypeError, "leaky_relu: x is left out", lambda: foothill.leaky_relu(None)),
        (TypeError, "x is a masked array", lambda: foothill.leaky_relu(np.ma.masked_array(X))),
        (ValueError, "x has rank 9", lambda: foothill.leaky_relu(np.ones((1,) * 9))),
        (
            TypeError,
            "negative_slope is 'a', but must be a number",
            lambda: foothill.leaky_relu(X, "a"),
        ),
        (
            ValueError,
            "approximate is 'erf', but must be one of 'none', 'tanh'",
            lambda: foothill.geglu(X, -1, "erf"),
        ),
        (TypeError, "dim is 1.5", lambda: foothill.geglu(X, 1.5)),
        (TypeError, "symmetric is 'no'", lambda: foothill.dynamic_quant(X, symmetric="no")),
        (
            ValueError,
            "out is read-only",
            lambda: foothill.leaky_relu(X, out=np.broadcast_to(X, X.shape)),
        ),
        (ValueError, "out shares memory with x", lambda: foothill.geglu(X, out=X[:, :3])),
        (ValueError, r"approximate is '\ud800'", lambda: foothill.geglu(X, approximate="\ud800")),
        (ValueError, r"approximate is 'tanh\x00'", lambda: foothill.geglu(X, approximate="tanh\0")),
        (TypeError, "out has type list", lambda: foothill.leaky_relu(X, out=[])),
        (TypeError, "must be a tuple of the 3 results", lambda: foothill.dynamic_quant(X, out=X)),
        (
            TypeError,
            "values is u8[4, 6], but must be int8, since dtype is 'int8'",
            lambda: foothill.dynamic_quant(X, out=(X.astype("u1"), None)),
        ),
        (
            ValueError,
            "values has strides [1, 6], but the last must be 1, since dtype is 'int4'",
            lambda: foothill.dequantize(X.astype("u1").T, X[0], dtype="int4"),
        ),
        (TypeError, "uint8 values need", lambda: foothill.dequantize(X.astype("u1"), X[:, 0])),
        (
            TypeError,
            "block_shape is 2, but must be a sequence",
            lambda: foothill.space_to_batch(X, 2, [0, 0]),
        ),
        (
            TypeError,
            "paddings is [[0, 0, 0]]",
            lambda: foothill.space_to_batch(X, [2], [[0, 0, 0]]),
        ),
        (
            ValueError,
            "block_shape has 1000000000",
            lambda: foothill.space_to_batch(X, range(10**9), []),
        ),
        (ValueError, "hifloat8_max is -1, but", lambda: foothill.dynamic_quant(X, hifloat8_max=-1)),
        (ValueError, "count is -1", lambda: foothill.set_num_threads(-1)),
    ],
)
def test_refusals(error, message, call):
    with pytest.raises(error) as raised:
        call()
    assert message in str(raised.value)
    assert (X == 1).all()


def test_a_long_call_releases_the_gil():
    x = normal(1 << 22)
    go, ran = threading.Event(), []
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # So that only a call that gives up the GIL lets the thread run.
    try:
        other = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
        other.start()
        go.set()
        for _ in range(2000):
            if ran:
                break
            foothill.leaky_relu(x, 1, out=x)
        assert ran
    finally:
        sys.setswitchinterval(interval)
    other.join()


def test_needs_no_torch():
    program = "import sys; sys.modules['torch'] = None; import foothill;"
    program += "print(foothill.leaky_relu([-2.0], 2))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[-4.]\n"


def test_the_package_has_its_reference_and_version():
    program = "import foothill; print(foothill.reference.leaky_relu(1), foothill.__version__)"
    text = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert text.split() == ["1.0", importlib.metadata.version("foothill")]
    assert not hasattr(foothill, "version")


def test_dtypes_may_be_objects():
    q = foothill.dynamic_quant(X, dtype=ml_dtypes.float8_e5m2)
    assert q.values.dtype == ml_dtypes.float8_e5m2
    assert foothill.dequantize(*q, dtype=q.values.dtype, out_dtype=np.float16).dtype == np.float16
    with pytest.raises(ValueError, match="dtype is 'int16', but must be one of"):
        foothill.dynamic_quant(X, dtype=np.int16)
    with pytest.raises(TypeError, match="dtype is 8, but must be one of"):
        foothill.dynamic_quant(X, dtype=8)


def test_packed_values_need_a_dense_last_axis():
    with pytest.raises(ValueError, match="dequantize: values"):
        foothill.dequantize(np.ones((6, 4), np.uint8).T, X[:, 0], dtype="int4")
