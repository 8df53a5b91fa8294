"""Projects of many styles, through `foothill op test` and `load_op`."""

import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import torch

import foothill

PROJECTS = Path(__file__).parents[1] / "kit/projects"
NAMES = sorted(path.name for path in PROJECTS.iterdir() if path.is_dir())


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    return tmp_path_factory.mktemp("builds")


@pytest.fixture(scope="module")
def load(builds):
    return lambda name: foothill.load_op(PROJECTS / name, build_dir=builds / name)


@pytest.mark.parametrize("name", NAMES)
def test_each_project_passes(run, builds, name):
    status, text = run("op", "test", PROJECTS / name, "--build-dir", builds / name)
    assert status == 0 and " 0 skipped" in text, text
    if name == "AddCustom":
        assert "pass  samples/sample.py verify" in text and " 3 warnings" in text
    else:
        assert " 0 warnings" in text


def test_a_text_attribute_stays_text(run, builds):
    options = "--build-dir", builds / "Threshold", "--only", "sweep", "--shape", "x=3"
    status, text = run("op", "test", PROJECTS / "Threshold", *options, "--attribute", "keep=1")
    assert status == 1 and "keep='1'" in text, text


def test_a_sweep_assumes_what_it_can_and_names_what_it_cannot(run, tmp_path):
    shutil.copytree(PROJECTS, tmp_path, dirs_exist_ok=True)
    kernel = (tmp_path / "Abs/op_kernel/abs.cpp").rename(tmp_path / "Abs/op_kernel/magnitude.cpp")
    kernel.with_name("._magnitude.cpp").write_bytes(b"\0\5\x16\7")  # As macOS leaves them.
    definition = tmp_path / "LeakyRelu/op_host/leaky_relu.cpp"
    definition.write_text(definition.read_text().replace('Output("x")', 'Output("y")'))
    for name in ("Abs", "LeakyRelu"):
        (tmp_path / name / "samples/reference.py").unlink()
        status, text = run("op", "test", tmp_path / name)
        assert status == 0 and " 0 skipped" in text, text
    (tmp_path / "FillV2/foothill.json").unlink()
    status, text = run("op", "test", tmp_path / "FillV2")
    assert status == 1 and "the host reads dims, so it needs values" in text


def test_arrays_and_tensors_come_back_as_they_went(load):
    row_max = load("RowMax")
    assert repr(row_max) == "RowMax(x, keep_dim=False, *, out=None)"
    x = np.random.default_rng(0).standard_normal((70, 5), np.float32).T
    x.flags.writeable = False
    value, index = row_max(x)
    np.testing.assert_array_equal(value, x.max(1), strict=True)
    np.testing.assert_array_equal(index, x.argmax(1).astype(np.int32), strict=True)

    tensor = torch.tensor(x)
    value, index = row_max(tensor, keep_dim=True)
    assert torch.equal(value, tensor.amax(1, keepdim=True)) and index.dtype == torch.int32
    out = torch.zeros(5, 2)[:, 0], torch.zeros(5, dtype=torch.int32)
    assert row_max(tensor, out=out)[0] is out[0] and torch.equal(out[0], tensor.amax(1))
    compiled = torch.compile(lambda each: row_max(each + 1)[0] * 2, backend="eager")
    assert torch.equal(compiled(tensor), (tensor + 1).amax(1) * 2)


def test_numbers_stand_for_scalars_and_for_what_the_host_reads(load):
    assert load("Threshold")(np.float16([1, 3]), 2).tolist() == [0, 3]
    fill = load("FillV2")
    np.testing.assert_array_equal(fill([2, 3], 7), np.full((2, 3), 7, np.int16), strict=True)
    assert fill([2], 0.5).dtype == ml_dtypes.bfloat16
    assert fill(torch.tensor([4], dtype=torch.int32), 1).tolist() == [1] * 4


def test_an_attribute_may_choose_the_dtype(load):
    x = np.array([-1.5, 2.5], ml_dtypes.bfloat16)
    np.testing.assert_array_equal(load("CastTo")(x, 3), np.int32([-2, 2]), strict=True)


def test_an_output_with_an_inputs_name_is_that_input(load):
    arrays = [np.float32([-2, 2]), np.float32([-4, 4])]
    results = load("LeakyRelu")(arrays)
    assert results[1] is arrays[1] and np.stack(arrays).tolist() == [[-1, 2], [-2, 4]]


def test_a_copy_past_the_end_touches_nothing_there(load):
    memory = np.zeros(16, np.int32)
    load("AddCustom")(np.ones(3, np.int32), np.ones(3, np.int32), out=memory[:3])
    assert memory.tolist() == [2] * 3 + [0] * 13


@pytest.mark.parametrize(
    ("name", "call", "error", "message"),
    [
        ("RowMax", lambda op, x: op(), TypeError, "x is left out"),
        ("RowMax", lambda op, x: op(None), TypeError, "RowMax: x is left out"),
        ("RowMax", lambda op, x: op(x, keep=1), TypeError, "keep is unknown"),
        ("RowMax", lambda op, x: op(x, "yes"), TypeError, "keep_dim is 'yes'"),
        ("RowMax", lambda op, x: op(x, out=x), TypeError, "tuple of the 2 outputs"),
        ("RowMax", lambda op, x: op(x.astype(float)), TypeError, r"x is f64, but .* \(f32\)"),
        ("RowMax", lambda op, x: op(x[0]), ValueError, r"row_max_def.cpp:\d+: x has rank 1"),
        ("RowMax", lambda op, x: op(x[:, :0]), ValueError, "a row has 0 elements"),
        (
            "RowMax",
            lambda op, x: op(torch.ones(2, 2, requires_grad=True)),
            TypeError,
            "no backward",
        ),
        ("Abs", lambda op, x: op(x), ValueError, "y has no shape that the project infers"),
        ("Abs", lambda op, x: op(x, out=x.T), ValueError, "y shares memory with x"),
        ("Abs", lambda op, x: op(x, out=x[0].copy()), RuntimeError, r"barriers.h:\d+: core 0"),
    ],
)
def test_bad_calls_are_named(load, name, call, error, message):
    with pytest.raises(error, match=message):
        call(load(name), np.ones((9, 9), np.float32))


def test_loading_again_gives_the_new_code_and_the_old_still_runs(tmp_path):
    shutil.copytree(PROJECTS, tmp_path, dirs_exist_ok=True)
    old = foothill.load_op(tmp_path / "LeakyRelu")
    kernel = tmp_path / "LeakyRelu/op_kernel/leaky_relu.cpp"
    kernel.write_text(kernel.read_text().replace("data.slope", "-data.slope"))
    new = foothill.load_op(tmp_path / "LeakyRelu")
    assert [op([np.float32([-2])])[0].item() for op in (old, new)] == [-1, 1]
