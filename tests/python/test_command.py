import json
import os
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import foothill
from foothill import _verify

EXAMPLES = Path(__file__).parents[2] / "examples"
START = json.loads((EXAMPLES / "leaky_relu.json").read_text())


@pytest.fixture
def verify(run, tmp_path):
    def verify_case(case):
        path = tmp_path / "case.json"
        path.write_bytes(case if isinstance(case, bytes) else json.dumps(case).encode())
        return run("verify", path)

    return verify_case


def test_info(run):
    status, text = run("info")
    assert status == 0 and foothill.simd_target() in text and "devices: cpu" in text
    assert ("not built" in text) != foothill.cuda_is_built()
    assert f"{foothill.cuda_device_count()} of CUDA" in text


def test_env_lets_programs_build_against_the_wheel(tmp_path):
    script = """set -e
        eval "$("$PYTHON" -m foothill env)"
        g++ "$EXAMPLES/leaky_relu.cpp" -I"$ASCEND_HOME_PATH/include" -L"$ASCEND_HOME_PATH/lib64" \
            -lascendcl -lnnopbase -lopapi_nn -o ascend
        ./ascend
        pkg-config --cflags --libs foothill | xargs g++ -std=c++20 "$EXAMPLES/cpp_api.cpp" -o cpp
        ./cpp"""
    environment = os.environ | {"PYTHON": sys.executable, "EXAMPLES": str(EXAMPLES)}
    text = subprocess.check_output(["sh", "-c", script], cwd=tmp_path, env=environment, text=True)
    assert text.startswith("-0.5 -0.25 0 3") and "codes 42 127" in text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_starting_case(verify, encoding):
    status, text = verify(json.dumps(START, indent=1).replace("\n", "\r\n").encode(encoding))
    assert status == 0 and "float32[8, 2048]) took" in text and "worst element [" in text


def shapes(dtype="float32", **named):
    return {name: {"shape": shape, "dtype": dtype} for name, shape in named.items()}


@pytest.mark.parametrize(
    ("operator", "inputs", "attributes"),
    [
        ("geglu", shapes("bfloat16", x=[4, 60]), {"approximate": "tanh"}),
        ("geglu", shapes(x=[0, 6]), {}),
        ("gated_gelu_backward", shapes("float16", grad_out=[99], gate=[99], linear=[99]), {}),
        *(
            ("dynamic_quant", shapes("float16", x=[9, 64]), {"dtype": dtype, "symmetric": False})
            for dtype in ("int8", "int32", "float8_e5m2", "hifloat8")
        ),
        (
            "dynamic_quant",
            shapes(x=[4, 8], smooth_scales=[2, 8])
            | {"group_index": {"values": [1, 4], "dtype": "int32"}},
            {},
        ),
        ("dequantize", shapes("int8", values=[3, 5]) | shapes(scale=[5]), {"mode": "per_channel"}),
        (
            "space_to_batch",
            shapes("uint8", x=[1, 5, 3]),
            {"block_shape": [2], "paddings": [[1, 0]]},
        ),
    ],
)
def test_every_family(verify, operator, inputs, attributes):
    status, text = verify({"operator": operator, "inputs": inputs, "attributes": attributes})
    assert (status, text.split()[-1]) == (0, "PASS"), text


def asymmetric(dtype, **spec):
    return {
        "operator": "dynamic_quant",
        "inputs": {"x": {"shape": [512, 64], **spec}},
        "attributes": {"dtype": dtype, "symmetric": False},
    }


@pytest.mark.parametrize("dtype", ["int8", "int4", "float8_e4m3fn", "float8_e5m2", "hifloat8"])
@pytest.mark.parametrize("bounds", [[-4, 4], [1000, 1000.1]])
@pytest.mark.parametrize("mode", ["per_token", "per_channel", "per_tensor"])
def test_float32_cancellation_is_allowed(verify, dtype, bounds, mode):
    case = asymmetric(dtype, range=bounds)
    case["attributes"]["mode"] = mode
    status, text = verify(case)
    assert status == 0, text


@pytest.mark.parametrize(
    ("dtype", "output", "error"), [("int8", "values", 1), ("float8_e5m2", "offset", 0.05)]
)
def test_more_than_cancellation_fails(verify, monkeypatch, dtype, output, error):
    def broken(**arguments):
        result = foothill.dynamic_quant(**arguments)
        array = getattr(result, output)
        array.flat[np.abs(array.astype(float)).argmin()] += error
        return result

    broken.__wrapped__ = foothill.dynamic_quant
    monkeypatch.setitem(_verify.OPERATORS, "dynamic_quant", broken)
    assert verify(asymmetric(dtype))[0] == 1


def test_a_list_of_inputs(verify):
    case = json.loads((EXAMPLES / "gru.json").read_text())
    status, text = verify(case)
    assert status == 0 and "params[1]: float32[96, 32]" in text
    inputs = case["inputs"] | {"grad_output": {"shape": [50, 4, 32]}}
    status, text = verify(case | {"operator": "gru_backward", "inputs": inputs, "tolerance": {}})
    assert status == 0 and "out.params[1]: worst element" in text
    assert "inputs.x must be an object" in verify(case | {"inputs": {"x": [], "params": []}})[1]
    assert "inputs.params[0] is 3" in verify(case | {"inputs": {"params": [3]}})[1]


def test_npy_files_lie_beside_the_case(verify, tmp_path):
    np.save(tmp_path / "x 1.npy", np.array([np.nan, -np.inf, -2], ml_dtypes.bfloat16))
    status, text = verify(START | {"inputs": {"x": {"file": "x 1.npy", "dtype": "bfloat16"}}})
    assert status == 0 and "bfloat16[3]" in text


@pytest.mark.parametrize("wrong", [1.001, np.nan])
def test_a_wrong_element_fails(verify, monkeypatch, wrong):
    def broken(x):
        result = foothill.leaky_relu(x)
        result[2] = wrong
        return result

    broken.__wrapped__ = foothill.leaky_relu
    monkeypatch.setitem(_verify.OPERATORS, "leaky_relu", broken)
    status, text = verify({"operator": "leaky_relu", "inputs": {"x": {"values": [1, 1, 1, 1]}}})
    assert status == 1 and "worst element [2]" in text and text.endswith("FAIL\n")


def with_x(**spec):
    return START | {"inputs": {"x": spec}}


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (b"{", "is not JSON: Expecting"),
        (b'{"seed": 1, "seed": 2}', "seed is given twice"),
        ([], "the case is [], but must be an object"),
        ({"inputs": {}}, "operator is missing"),
        (START | {"operator": "relu"}, 'operator is "relu", but must be one of'),
        (START | {"atributes": {}}, "atributes is unknown"),
        (START | {"inputs": {}}, "inputs.x is missing"),
        (
            START | {"attributes": {"slope": 1}},
            "attributes.slope is unknown; the choices are: negative_slope",
        ),
        (
            START | {"attributes": {"negative_slope": "1"}},
            "negative_slope is '1', but must be a number",
        ),
        (START | {"tolerance": {"absolute": -1}}, "tolerance.absolute is -1"),
        (START | {"seed": 1.5}, "seed is 1.5"),
        (with_x(shape=[8, -1]), "inputs.x.shape is [8, -1]"),
        (with_x(shape=[1.5]), "must be a list of up to 8 integers"),
        (with_x(values=[[1, None]]), "inputs.x.values is [[1, null]]"),
        (with_x(shape=[1 << 40]), "at most 2^28 elements"),
        (with_x(shape=[1], dtype="fp16"), 'inputs.x.dtype is "fp16"'),
        (with_x(shape=[1], range=[1, 0]), "inputs.x.range[1] is 0"),
        (with_x(shape=[1], file="x.npy"), "an object with one of"),
        (with_x(file="absent.npy"), "inputs.x.file cannot be read"),
        (with_x(file="case.json"), "inputs.x.file cannot be read"),
        (with_x(values=[[1], [1, 2]]), "inputs.x.values cannot be read"),
    ],
)
def test_a_bad_file_names_the_field(verify, case, message):
    status, text = verify(case)
    assert status == 2 and message in text and "case.json: " in text
