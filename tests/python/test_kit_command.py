"""`foothill op`, on the template and on faulty copies of it."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from foothill._kit.new import snake_case

KERNEL = "op_kernel/leakyrelu.h"
TILING = "op_host/leakyrelu_tiling.cpp"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kit") / "it's a (算子) & more"
    folder.mkdir()
    subprocess.run(
        [sys.executable, "-m", "foothill", "op", "new", "Leakyrelu"], cwd=folder, check=True
    )
    return folder / "Leakyrelu"


@contextmanager
def edited(path, old, new):
    """Gives the line of the change, as messages name it."""
    text = path.read_text()
    assert text.count(old) == 1
    path.write_text(text.replace(old, new))
    try:
        yield f"{path.name}:{text[: text.index(old)].count(chr(10)) + 1}"
    finally:
        path.write_text(text)


@contextmanager
def replaced(path, content):
    before = path.read_bytes()
    path.unlink() if content is None else path.write_bytes(content)
    try:
        yield
    finally:
        path.write_bytes(before)


@pytest.fixture
def sweep(run, project):
    return lambda *options: run("op", "test", project, "--only", "sweep", *options)


def test_a_new_project_passes_with_no_warning(run, project):
    status, text = run("op", "test", project, "--strict")
    assert status == 0, text
    for part in [
        "examples/test_aclnn_leakyrelu.cpp",
        "op_host/test_leakyrelu_tiling.cpp",
        "op_kernel/test_leakyrelu.cpp",
        "sweep float16",
        "sweep float32",
    ]:
        assert any(line.startswith("pass") and part in line for line in text.splitlines()), text
    assert " 0 skipped" in text


def test_a_build_is_incremental_and_serves_a_plain_compiler(run, project, tmp_path):
    api = project / "build/packages/vendors/leakyrelu_custom/op_api"
    library = api / "lib/libcust_opapi.so"
    assert run("op", "build", project) == (0, f"{library}\n")
    before = library.stat().st_mtime_ns
    assert run("op", "build", project)[0] == 0
    assert library.stat().st_mtime_ns == before

    script = """eval "$("$1" -m foothill env)"
    c++ "$2" -I"$3/include" -I"$ASCEND_HOME_PATH/include" -L"$3/lib" -L"$ASCEND_HOME_PATH/lib64" \
        -lopapi -lcust_opapi -lascendcl -lnnopbase
    LD_LIBRARY_PATH="$3/lib:$LD_LIBRARY_PATH" ./a.out"""
    example = project / "examples/test_aclnn_leakyrelu.cpp"
    done = subprocess.run(
        ["sh", "-c", script, "sh", sys.executable, example, api],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        env=os.environ | {"FOOTHILL_PLAN": "1"},
        check=False,
    )
    assert done.stdout == "0 of 16384 elements are wrong\n", done.stderr
    assert "16 cores, each writing 1024 to 1024 elements; peak UB 16384 of" in done.stderr


def test_the_sweep_catches_a_slope_of_zero_taken_for_unset(sweep, project):
    with edited(project / TILING, "= *slope;", "= *slope != 0 ? *slope : 0.01F;"):
        status, text = sweep()
        assert status == 1 and "FAIL  sweep float32, n=1537, negative_slope=0: y: worst" in text
        with replaced(project / "foothill.json", None):
            status, text = sweep()
        assert status == 1 and "negative_slope=0.0: y: worst" in text
        assert "assuming the shape [n] for x" in text


def test_the_checker_catches_a_tail_that_passes_the_end(sweep, project):
    exact = "DataCopyPad(y_[offset], y, Exactly(count));"
    with edited(project / KERNEL, exact, "DataCopy(y_[offset], y, perTile_);") as line:
        status, text = sweep()
    assert status == 1
    assert f"{line}: core 0: DataCopy: it needs bytes 0 to 4096 of y, which has only 4" in text

    with edited(
        project / KERNEL, exact, "DataCopy(y_[offset], y, AlignUp(count, 32 / sizeof(T)));"
    ) as line:
        status, text = sweep()
        assert status == 0 and text.count(f"{line}: core 0: DataCopy: it needs bytes 0 to 32") == 1
        assert sweep("--strict")[0] == 1


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("if (total == 47) __builtin_trap();", "it crashed: "),
        ("for (volatile int64_t left = total; left == 47;) {}", "it was stopped after 2 s"),
        ("if (total == 47) return context->SetBlockDim(0);", "the block dim is 0 (set at "),
    ],
)
def test_host_code_that_goes_wrong_is_one_failure(sweep, project, statement, message):
    with edited(project / TILING, "tiling->total = total;", f"tiling->total = total; {statement}"):
        status, text = sweep("--timeout", "2")
    assert status == 1 and message in text and " 2 failed" in text, text
    assert text.count("n=47,") == 2 and text.count("pass  sweep") == 2


def test_an_edit_to_a_header_reaches_the_host_too(sweep, project):
    assert sweep()[0] == 0
    with edited(
        project / "op_kernel/leakyrelu_tiling_data.h", "int64_t total;", "int64_t padding, total;"
    ):
        assert sweep()[0] == 0


def test_a_program_that_fails_does_not_stop_the_others(run, project):
    with (
        edited(project / "examples/test_aclnn_leakyrelu.cpp", "size_t wrong = 0;", "wrong;"),
        edited(project / "tests/ut/op_host/test_leakyrelu_tiling.cpp", "16384 1024", "0 1"),
    ):
        status, text = run("op", "test", project, "--only", "programs")
    assert status == 1 and "FAIL: 1 passed, 2 failed" in text
    assert "it does not build" in text and "0 1 1024 1056964608" in text


def test_what_tests_nothing_does_not_pass(run, sweep, project):
    with replaced(project / "foothill.json", None):
        with replaced(project / "samples/reference.py", b"impl = lambda x, slope: x.absent"):
            status, text = sweep()
        assert status == 1 and "the reference raises AttributeError" in text
        example = project / "examples/test_aclnn_leakyrelu.cpp"
        with (
            edited(project / TILING, "tiling->total = total;", "return ge::GRAPH_FAILED;"),
            edited(example, "std::abort();", "std::exit(0);"),
        ):
            status, text = run("op", "test", project)
    assert status == 1 and "sweep float32: no case ran the kernel" in text
    assert f"FAIL  examples/{example.name}: a call failed" in text and "pass  sweep" not in text


def test_an_output_that_is_never_written_is_named_with_or_without_a_reference(sweep, project):
    reference = project / "samples/reference.py"
    with edited(project / KERNEL, "CopyOut(offset, count);", "return;"):
        for content in reference.read_bytes(), None:
            with replaced(reference, content):
                status, text = sweep("--shape", "x=5")
            assert status == 1 and "y: 5 of 5 elements were never written, from [0]" in text
    with replaced(reference, b"def impl(x, slope): pass"):
        assert "impl gives None for y" in sweep("--shape", "x=5")[1]


def test_a_source_that_comes_back_with_an_old_time_is_rebuilt(sweep, project):
    assert sweep("--shape", "x=99")[0] == 0
    with edited(project / KERNEL, "y, x, slope_", "y, x, T(7)"):
        os.utime(project / KERNEL, (1e9, 1e9))
        assert sweep("--shape", "x=99")[0] == 1


def test_a_kernel_that_changes_its_input_is_named(sweep, project):
    store = "DataCopyPad(y_[offset], y, Exactly(count));"
    with edited(project / KERNEL, store, store + store.replace("y_", "x_")):
        status, text = sweep("--strict", "--shape", "x=100")
    assert status == 1 and "warn  input x: the kernel changed it" in text


def test_stray_files_neither_win_nor_break_the_build(run, project):
    keys = (project / "op_kernel/leakyrelu_tiling_key.h").read_text()
    strays = {
        "op_kernel/tiling_key_old.h": keys.replace("C_DT_FLOAT16", "C_DT_INT8"),
        "op_kernel/time.h": "#error",
        "op_host/tiling_arch35.cpp": "#error",
        "op_host/second.cpp": (project / TILING).read_text(),
    }
    for name, text in strays.items():
        (project / name).write_text(text)
    try:
        status, text = run("op", "build", project)
        assert status == 2 and "registers two tilings" in text
        (project / "op_host/second.cpp").write_text("")
        shutil.rmtree(project / "build/packages")
        assert run("op", "test", project)[0] == 0
    finally:
        for name in strays:
            (project / name).unlink()


def test_a_definition_whose_lists_disagree_is_named(run, project):
    with edited(
        project / "op_host/leakyrelu_def.cpp",
        'Attr("',
        'Output("y").DataType({ge::DT_FLOAT}); Attr("',
    ):
        status, text = run("op", "build", project)
    assert status == 2 and "Leakyrelu: y's DataType has 1 entries, but must have 2" in text


def test_flags_give_shapes_and_attributes_and_a_reference_is_optional(sweep, project):
    with replaced(project / "samples/reference.py", None):
        status, text = sweep("--shape", "x=2,3", "--attribute", "negative_slope=0")
    assert status == 0 and "compares no values" in text and "PASS: 2 passed" in text
    with replaced(project / "samples/reference.py", b"import absent_module"):
        status, text = sweep("--shape", "x=2,3")
    assert status == 1 and "absent_module" in text


def test_a_shape_flag_replaces_values_and_half_a_tolerance_keeps_the_other(sweep, project):
    case = {"inputs": {"x": {"values": [1, 2]}}, "tolerance": {"absolute": 1e-7}}
    with replaced(project / "foothill.json", json.dumps(case).encode()):
        status, text = sweep("--shape", "x=999")
    assert status == 0 and "PASS: 4 passed" in text


def test_a_case_file_may_be_saved_by_windows(sweep, project):
    case = {"inputs": {"x": {"shape": ["2*n+1", "m"]}}, "lengths": {"n": [4, 9], "m": [3]}}
    saved = json.dumps(case, indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    with replaced(project / "foothill.json", saved):
        status, text = sweep()
    assert status == 0 and "pass  sweep float32: 3 cases" in text


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ([], "the case is [], but must be an object"),
        ({"operator": "Other"}, 'must be "Leakyrelu"'),
        ({"inputs": {"z": {}}}, "inputs.z is unknown; the choices are: x"),
        ({"inputs": {"x": []}}, "inputs.x must be an object"),
        ({"inputs": {"x": {"shape": ["n-1"]}}}, 'a length of inputs.x is "n-1"'),
        ({"inputs": {"x": {"shape": [1 << 40]}}}, "at most 2^28 elements"),
        ({"inputs": {"x": {"range": [1]}}}, "inputs.x.range is [1]"),
        ({"attributes": {"negative_slope": {"each": []}}}, "attributes.negative_slope is"),
        ({"lengths": {"n": [-1]}}, "lengths.n is [-1]"),
        ({"tolerance": {"absolute": -1}}, "tolerance.absolute is -1"),
    ],
)
def test_a_bad_case_file_is_refused(sweep, project, case, message):
    with replaced(project / "foothill.json", json.dumps(case).encode()):
        status, text = sweep()
    assert status == 2 and "foothill.json" in text and message in text


@pytest.mark.parametrize(
    "name", ["", "2x", "a-b", "../Up", "a b", "é", "If", "Half", "Add\n", "AclnnAdd", "Arch35"]
)
def test_a_name_that_is_no_identifier_is_refused(run, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    status, text = run("op", "new", name)
    assert status == 2 and "the name is" in text and not any(tmp_path.iterdir())


def test_nothing_of_the_users_is_overwritten(run, project, monkeypatch):
    monkeypatch.chdir(project.parent)
    with edited(project / TILING, "kBuffers = 4", "kBuffers = 8"):
        assert run("op", "new", "Leakyrelu")[0] == 2
        assert "kBuffers = 8" in (project / TILING).read_text()
    assert run("op", "build", project.parent) == (
        2,
        f"foothill op: {project.parent} has no folder op_host, so it is no operator project\n",
    )


def test_a_folder_of_the_users_is_not_taken_for_a_build(run, project, tmp_path):
    mine = tmp_path / "foothill/mine"
    mine.parent.mkdir()
    mine.write_text("kept")
    status, text = run("op", "build", project, "--build-dir", tmp_path)
    assert status == 2 and "is not the kit's" in text
    assert list(mine.parent.iterdir()) == [mine]


def test_a_project_that_has_moved_builds_again_and_keeps_other_files(run, project):
    assert run("op", "build", project)[0] == 0
    (project / "build/mine").write_text("kept")
    moved = project.rename(project.with_name("Moved"))
    try:
        assert run("op", "build", moved)[0] == 0
        assert Path(moved, "build/mine").read_text() == "kept"
    finally:
        moved.rename(project)


def test_snake_case():
    names = ["Leakyrelu", "KLDivV2", "L2Loss", "AddN", "GRU"]
    assert [*map(snake_case, names)] == ["leakyrelu", "kl_div_v2", "l2_loss", "add_n", "gru"]
