import pytest
import torch

from attention_spectra.core.device import choose_device
from attention_spectra.core.errors import InputError


def pretend(monkeypatch, cards, apple):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cards > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cards)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: apple)


@pytest.mark.parametrize(
    ("name", "cards", "apple", "chosen"),
    [
        ("auto", 0, False, "cpu"),
        ("auto", 0, True, "mps"),
        ("auto", 1, True, "cuda"),
        ("cpu", 1, True, "cpu"),
        ("cuda:1", 2, False, "cuda:1"),
    ],
)
def test_choice(monkeypatch, name, cards, apple, chosen):
    pretend(monkeypatch, cards, apple)
    assert choose_device(name) == torch.device(chosen)


@pytest.mark.parametrize(("name", "cards"), [("cuda", 0), ("cuda:2", 2), ("mps", 1), ("tpu", 1)])
def test_an_absent_device_is_refused(monkeypatch, name, cards):
    pretend(monkeypatch, cards, apple=False)
    with pytest.raises(InputError, match=f"device: '?{name}"):
        choose_device(name)
