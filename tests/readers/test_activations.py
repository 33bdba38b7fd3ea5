import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from attention_spectra import InputError, load_graph, random_walk
from attention_spectra.pipeline.plan.keys import LIBRARY
from attention_spectra.readers.activations import read_states

RING = load_graph("ring-3")
NODES = [0, 1, 2, 1, 0, 2, 0, 1]
WORDS = [RING.words[node] for node in NODES]
STATES = np.arange(2 * 8 * 3, dtype=np.float32).reshape(2, 8, 3)  # exact in bfloat16
TENSOR = torch.tensor(STATES)


@pytest.fixture
def saved(tmp_path):
    def save(**arrays):
        path = tmp_path / "états 1.npz"
        arrays = {"activations": STATES, "words": WORDS} | arrays
        np.savez_compressed(path, **{k: v for k, v in arrays.items() if v is not None})
        return path

    return save


def assert_reads(path, expected=STATES):
    ((words, nodes, states),) = read_states(path, RING).replicates
    np.testing.assert_array_equal(states, expected, strict=True)
    assert (words, nodes.tolist()) == (RING.words, NODES)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (STATES, STATES),
        (STATES.astype(np.float16), STATES),
        (np.asfortranarray(STATES, dtype=">f8"), STATES),
        (STATES[None], STATES),
        (STATES[:, None], STATES),
        (STATES[1], STATES[1:]),
        (STATES[1][:, None], STATES[1:]),
    ],
)
def test_states_become_layers_by_tokens_by_dimensions(saved, given, expected):
    assert_reads(saved(activations=given), expected)


@pytest.mark.parametrize(
    "arrays",
    [
        {"words": np.array([WORDS], dtype="S")},
        {"words": [mark + word for mark, word in zip("Ġ▁ ĠĠĠĠĠ", WORDS, strict=True)]},
        {"words": None, "nodes": np.array(NODES, np.uint8)},
        {"nodes": [9], "means": [1.0], "layer": 26, "notes": np.array([{}])},
    ],
)
def test_labels_as_people_save_them(saved, arrays):
    assert_reads(saved(**arrays))


@pytest.mark.parametrize(
    "content",
    [
        {"activations": TENSOR.bfloat16()},
        {"activations": torch.nn.Parameter(TENSOR.double()), "config": {"anything": None}},
        {"activations": tuple(TENSOR[:, None]), "words": [WORDS]},
        {"activations": [list(layer) for layer in TENSOR.half()], "words": tuple(WORDS)},
    ],
)
@pytest.mark.parametrize("zipped", [True, False])
def test_what_torch_saved(tmp_path, content, zipped):
    torch.save({"words": WORDS} | content, tmp_path / "s.pt", _use_new_zipfile_serialization=zipped)
    assert_reads(tmp_path / "s.pt")


def test_tensors_that_are_marked_as_a_cards(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.serialization, "location_tag", lambda _: "cuda:7")
    torch.save({"activations": TENSOR, "nodes": torch.tensor(NODES)}, tmp_path / "s.pth")
    assert b"cuda:7" in (tmp_path / "s.pth").read_bytes()
    assert_reads(tmp_path / "s.pth")


def test_safetensors_with_words_or_nodes(tmp_path):
    states, path = {"activations": TENSOR.bfloat16()}, tmp_path / "s.safetensors"
    save_file(states, path, {"words": json.dumps(WORDS), "format": "pt"})
    assert_reads(path)
    save_file(states | {"nodes": torch.tensor(NODES)}, path)
    assert_reads(path)
    for notes, message in (({"words": str(WORDS)}, "json.dumps"), (None, "no array `words`")):
        save_file(states, path, notes)
        with pytest.raises(InputError, match=message):
            read_states(path, RING)


class Toucher:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_in_a_file_is_executed(tmp_path):
    content = {"activations": TENSOR, "words": WORDS, "more": Toucher(tmp_path / "touched")}
    torch.save(content, tmp_path / "s.pt")
    with pytest.raises(InputError, match="unsafe to load"):
        read_states(tmp_path / "s.pt", RING)
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TENSOR, "a Tensor and no words.*torch.save"),
        ({"activations": STATES, "words": WORDS}, "numpy.*only tensors"),
        ({"activations": {0: TENSOR}, "words": WORDS}, "`activations` is a dict"),
        ({"activations": (TENSOR[0], TENSOR[1, :, :2]), "words": WORDS}, "8 × 3, and 8 × 2"),
        ({"activations": TENSOR, "words": [WORDS, WORDS[1:]]}, "pad walks"),
        ({"activations": TENSOR.to_sparse(), "words": WORDS}, "dense"),
        ({"activations": TENSOR[0, :, :1].expand(10**6, 8, 10**6), "words": WORDS}, "the limit"),
    ],
)
def test_refusals_of_what_torch_saved(tmp_path, content, message):
    torch.save(content, tmp_path / "s.pt")
    with pytest.raises(InputError, match=rf"s\.pt: .*{message}"):
        read_states(tmp_path / "s.pt", RING)


@pytest.mark.slow
def test_the_early_check_keeps_torch_out_of_its_callers_process(tmp_path):
    states = torch.cat([TENSOR[:, :1], TENSOR], dim=1)
    torch.save({"activations": states, "words": ["<s>", *WORDS]}, tmp_path / "s.pt")
    program = f"""
import sys
sys.path[:0] = {[str(LIBRARY.parent), str(Path(__file__).parents[1])]!r}
from checked import check_run_of
settings = {{"graphs": "ring-3", "activations": "s.pt", "synthetic": False}}
check_run_of(settings)
print("torch" in sys.modules)
check_run_of(settings | {{"activations_layer": 2}})
"""
    ran = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, encoding="utf-8"
    )
    assert ran.stdout == "False\n"
    assert "skipped 1 of 9" in ran.stderr and "Read s.pt: 2 layers × 8 tokens" in ran.stderr
    assert "InputError: s.pt: its layers count from 0 to 1" in ran.stderr


def written(saved, before=(), between=(), after=(), words=WORDS):
    """Tokens that are no words have NaN for a state."""
    tokens = [*before, words[0], *(t for word in words[1:] for t in (*between, word)), *after]
    states = np.full((2, len(tokens), 3), np.nan, np.float32)
    states[:, len(before) : len(tokens) - len(after) : len(between) + 1] = STATES
    return saved(activations=states, words=tokens)


@pytest.mark.parametrize(
    ("around", "said"),
    [
        *(({"before": [bos]}, f"{bos!r} × 1") for bos in ("<s>", "<|endoftext|>", "[CLS]")),
        (
            {"before": ["<s>"], "between": [","]},
            "8 of 16 tokens, which are not words: ',' × 7, '<s>' × 1",
        ),
        ({"between": ["Ġ->", "Ċ"], "after": ["<pad>"] * 3}, "17 of 25"),
        ({"between": [" then"]}, "' then' × 7"),
        ({"before": ["Go", "Ġon", ":"], "after": ["Done"]}, "4 of 12"),
    ],
)
def test_other_tokens_are_skipped_and_counted(saved, caplog, around, said):
    assert_reads(written(saved, **around))
    assert said in caplog.text


def test_a_node_of_minus_one_is_skipped(saved, caplog):
    assert_reads(saved(activations=STATES[:, [0, *range(8)]], words=None, nodes=[-1, *NODES]))
    assert "skipped 1 of 9" in caplog.text


def test_a_node_that_looks_like_a_mark_stays(saved):
    names = ["<s>", ",", "car"]
    (walk,) = read_states(saved(words=[names[n] for n in NODES]), RING, names).replicates
    assert walk.nodes.tolist() == NODES


@pytest.mark.parametrize("stranger", ["brid", "Bird", "bird,", "<unk>", "7"])
def test_a_misspelt_word_is_not_skipped(saved, stranger):
    words = [*WORDS[:3], stranger, *WORDS[4:]]
    with pytest.raises(InputError, match=f"`words` holds {stranger!r}, but the graph's nodes"):
        read_states(written(saved, between=[","], words=words), RING)


def test_a_wrong_graph_is_noticed(saved, caplog):
    def read(walked, graph, start=0):
        walked = load_graph(walked)
        words = np.array(walked.words)[random_walk(walked, 300, 0)[start:]]
        read_states(saved(activations=np.ones((len(words), 2)), words=words), graph)

    with pytest.raises(InputError, match="set `graphs`"):
        read("grid-4x4", load_graph("ring-10"))
    star = load_graph("star-6")
    with pytest.raises(InputError, match="set `graphs`"):  # its hub is no separator
        read("star-6", type(star)(("hub", *star.words[1:]), star.adjacency), start=6)
    resting = np.repeat(WORDS, 3)
    read_states(saved(activations=np.ones((24, 2)), words=resting), RING)
    assert not caplog.text
    read("complete-16", load_graph("ring-16"))
    assert "is `graphs` the right graph?" in caplog.text


@pytest.mark.parametrize("walks", [2, 3])
def test_several_walks(saved, caplog, walks):
    each = np.stack([STATES + 100 * k for k in range(walks)])
    forms = [(each.swapaxes(0, 1), each), (each[:, 0], each[:, :1])]
    forms += [(each, each), (each[:, :, None], each)] * (walks != len(STATES))
    for given, expected in forms:
        found = read_states(saved(activations=given, words=[WORDS] * walks), RING)
        np.testing.assert_array_equal([walk.states for walk in found.replicates], expected)
    assert ("is read as layers × walks" in caplog.text) == (walks == len(STATES))


def test_padded_walks_are_cut_to_the_shortest(saved, caplog):
    words, states = [["<pad>", *WORDS], [*WORDS, "car"]], np.arange(18.0).reshape(2, 9, 1)
    first, second = read_states(saved(activations=states, words=words), RING).replicates
    assert first.states.ravel().tolist() == [*range(1, 9)]
    assert second.states.ravel().tolist() == [*range(9, 17)]
    assert "8 to 9 words" in caplog.text


def test_means_are_matched_by_name_and_may_be_missing(saved):
    means = STATES[:, :5].copy()
    means[:, 3] = np.nan
    ring = load_graph("ring-5")
    words = [ring.words[2], ",", ring.words[0], ring.words[1], ring.words[4]]
    found = read_states(saved(activations=None, means=means, words=words), ring, layer=-1)
    ((_, nodes, states),) = found.replicates
    assert (nodes.tolist(), found.layer) == ([2, 0, 4], 1)
    np.testing.assert_array_equal(states, STATES[:, [0, 2, 4]])
    assert found.description == "2 layers × 3 word means × 3 dimensions"


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"words": None, "tokens": WORDS}, "no array `words`.*'tokens'"),
        ({"activations": None}, "no array `activations`"),
        ({"words": np.array(WORDS, dtype=object)}, "Python objects.*dtype=str"),
        ({"activations": STATES.astype(object)}, "Python objects"),
        ({"words": NODES}, "each token's text"),
        ({"words": None, "nodes": np.add(NODES, 1)}, "from 1 to 3: number .* from 0 to 2"),
        ({"words": " ".join(WORDS)}, "one word per token"),
        ({"words": WORDS[1:]}, "BOS"),
        ({"words": [","] * 8}, "0 words are too few"),
        ({"words": [*"abcdefgh"]}, "set `graphs`"),
        ({"activations": STATES.transpose(1, 0, 2)}, "8 × 2 × 3, but `words` has 8"),
        ({"activations": np.stack([STATES, STATES])}, "one walk.*`words` as walks × tokens"),
        ({"words": [WORDS] * 3}, "has 3 walks"),
        ({"activations": STATES[:, :, :0]}, "shape"),
        ({"activations": (STATES.view(np.uint32) >> 16).astype(np.uint16)}, "bits of bfloat16"),
        ({"activations": STATES * 1j}, "float32"),
        ({"activations": None, "means": STATES}, "'apple' has 3 rows"),
        ({"activations": None, "means": STATES[0, :3], "words": ["x", *WORDS[:2]]}, "holds 'x'"),
        ({"activations": None, "means": STATES[0, :2], "words": WORDS[:2]}, "fewer than three"),
    ],
)
def test_refusals(saved, arrays, message):
    with pytest.raises(InputError, match=f"états 1.npz: .*{message}"):
        read_states(saved(**arrays), RING)


@pytest.mark.parametrize("fault", [np.nan, np.inf, 1e300])
def test_a_state_that_is_not_finite_is_located(saved, fault):
    states = STATES[:, [0, *range(8)]].astype(np.float64)
    states[1, 3, 0] = fault
    with pytest.raises(InputError, match="layer 1, token 3"):
        read_states(saved(activations=states, words=["<s>", *WORDS]), RING)


def test_the_size_is_judged_from_the_header_alone(saved):
    path = saved(activations=None)
    with zipfile.ZipFile(path, "a") as archive, archive.open("activations.npy", "w") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (10**6, 8, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match="the limit is"):
        read_states(path, RING)


def test_a_file_cut_short(saved, tmp_path):
    torch.save({"activations": TENSOR}, pt := tmp_path / "s.pt")
    save_file({"activations": TENSOR}, safe := tmp_path / "s.safetensors")
    for path, message in ((saved(), r"whole \.npz"), (pt, "torch.save"), (safe, "a safetensors")):
        path.write_bytes(path.read_bytes()[:-50])
        with pytest.raises(InputError, match=f"this is not .*{message}"):
            read_states(path, RING)
