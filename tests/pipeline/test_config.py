from pathlib import Path

import pytest
import yaml

from attention_spectra import InputError
from attention_spectra.pipeline.plan.config import load_schema, resolve_config
from attention_spectra.pipeline.plan.run import plan_run

PROJECT = Path(__file__).parents[2]


def resolve(**given):
    return resolve_config(given, PROJECT)


def test_text_from_the_command_line_takes_the_schemas_types():
    config = resolve(
        models="a/b,c/d",
        graphs="ring-5",
        walk={"length": "500", "noise": "1e-4"},
        synthetic={"residual": "true", "weights": [["1", "0", "0", "0"]], "long_lengths": "1e4"},
    )
    assert (config["models"], config["graphs"]) == (["a/b", "c/d"], ["ring-5"])
    assert (config["walk"]["length"], config["walk"]["noise"]) == (500, 0.0001)
    assert config["walk"]["placements"] == 8
    assert config["synthetic"]["residual"] is True
    assert config["synthetic"]["weights"] == [[1, 0, 0, 0]]
    assert config["synthetic"]["long_lengths"] == [10_000]


def test_words_in_a_config_file_stay_as_spelt(tmp_path):
    file = tmp_path / "c.yaml"
    file.write_text("outdir: 2024_01\nwalk: {words: [no, on, null, 007, cat]}")
    config = resolve_config(yaml.safe_load(file.read_text()), PROJECT, [file])
    assert config["walk"]["words"] == ["no", "on", "null", "007", "cat"]
    assert config["outdir"] == "2024_01"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"model": "x"}, "did you mean `models`"),
        ({"length": 5}, r"did you mean `walk\.length`"),
        ({"walk": {"lenght": 5}}, r"`walk\.lenght`: did you mean `walk\.length`"),
        ({"walk": {"noise": 2}}, r"`walk\.noise`.*at most 1"),
        ({"walk": {"noise": "nan"}}, r"`walk\.noise`"),
        ({"walk": {"length": "long"}}, "auto or a whole number"),
        ({"walk": {"length": 10**7}}, "at most 1000000"),
        ({"walk": 5}, "a mapping"),
        ({"seed": 1.5}, "`seed`.*whole number"),
        ({"device": "gpu"}, "auto, cpu, mps, cuda"),
        ({"outdir": 202401}, "`outdir`.*read as the value 202401"),
        ({"synthetic": {"activation": "relu"}}, "one of identity"),
    ],
)
def test_a_fault_is_one_line_that_names_the_key(given, message):
    with pytest.raises(InputError, match=message) as caught:
        resolve(**given)
    assert "\n" not in str(caught.value)


def test_imported_states_replace_the_default_model_only():
    assert resolve(activations="s.npz")["models"] == []
    assert resolve(activations="s.npz", models="a/b")["models"] == ["a/b"]


def test_every_key_has_a_default_and_is_documented():
    manual, config = (PROJECT / "config" / "README.md").read_text(), resolve()
    for name, entry in load_schema(PROJECT)["properties"].items():
        assert name in config
        assert f"`{name}`" in manual
        for inner in entry.get("properties", {}):
            assert inner in config[name]
            assert f"`{inner}`" in manual


def test_a_file_may_use_dotted_keys_and_the_command_line_wins(tmp_path):
    file = tmp_path / "c.yaml"
    file.write_text("walk.length: 400\nwalk.words: [no, on]\npca: {linear.steps: 7}")
    given = {"walk": {"length": "500"}} | yaml.safe_load(file.read_text())
    config = resolve_config(given, PROJECT, [file])
    assert (config["walk"]["length"], config["walk"]["words"]) == (500, ["no", "on"])
    assert config["pca"]["linear"]["steps"] == 7


def test_the_synthetic_study_can_be_left_out_and_the_walks_stay(tmp_path):
    on, off = (plan_run({"synthetic": s, "outdir": str(tmp_path)}, PROJECT) for s in (True, "no"))
    assert on.plan.config["synthetic"] == resolve()["synthetic"]
    assert {s.title for s in on.reported} - {s.title for s in off.reported} == {
        "All subjects on grid-4x4",
        "synthetic model on grid-4x4",
    }
    assert not list(off.plan.jobs_of("synthetic"))
    assert [copy.marker for copy in off.exports] == [copy.marker for copy in on.exports] != []
