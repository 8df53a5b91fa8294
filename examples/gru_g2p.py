"""Pronounces words with g2p_en's trained GRUs (Apache-2.0), through Foothill and through nn.GRU.

    pip download --no-deps g2p_en==2.1.0
    python gru_g2p.py g2p_en-2.1.0-py3-none-any.whl

The weights are read from the wheel, since importing the package would download more data.
"""

import sys
import zipfile

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence

import foothill.torch

WORDS = ["foothill", "recurrent", "activationist", "gate"]

VOWELS = ["AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW"]
OTHERS = [*"BDFGKLMNPRSTVWYZ", "CH", "DH", "HH", "JH", "NG", "SH", "TH", "UW", "ZH"]
PHONEMES = ["<pad>", "<unk>", "<s>", "</s>"]
PHONEMES += sorted([vowel + stress for vowel in VOWELS for stress in "012"] + OTHERS)
LETTERS = "___abcdefghijklmnopqrstuvwxyz"
END_OF_WORD, START, STOP = 2, 2, 3

with zipfile.ZipFile(sys.argv[1]).open("g2p_en/checkpoint20.npz") as file:
    weights = {name: torch.tensor(array) for name, array in np.load(file).items()}


def load(kind: type[nn.GRU], name: str) -> nn.GRU:
    module = kind(weights[f"{name}_w_ih"].shape[1], weights[f"{name}_w_hh"].shape[1])
    module.load_state_dict(
        {key: weights[f"{name}_{key[0]}_{key.split('_')[1]}"] for key in module.state_dict()}
    )
    return module


@torch.inference_mode()
def scores(kind: type[nn.GRU]) -> Tensor:
    encoder, decoder = load(kind, "enc"), load(kind, "dec")
    spelled = [weights["enc_emb"][[*map(LETTERS.index, word), END_OF_WORD]] for word in WORDS]
    _, state = encoder(pack_sequence(spelled, enforce_sorted=False))
    steps, last = [], torch.full((1, len(WORDS)), START)
    for _ in range(20):
        output, state = decoder(weights["dec_emb"][last], state)
        steps.append(output @ weights["fc_w"].T + weights["fc_b"])
        last = steps[-1].argmax(-1)
    return torch.cat(steps)


ours, theirs = scores(foothill.torch.GRU), scores(nn.GRU)
for word, chosen in zip(WORDS, ours.argmax(-1).T.tolist(), strict=True):
    print(f"{word}:", *(PHONEMES[i] for i in chosen[: chosen.index(STOP)]))
print(f"The scores differ from nn.GRU's by at most {(ours - theirs).abs().max():.1e}")
torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-4)
