"""One member of the inversion detector's network, in PyTorch, and its training. `fit_inversion.py` runs this."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, relu
from torch.nn.utils.rnn import pad_sequence
from tqdm import trange

from driftbench_eval.detectors.inversion.network import Network, own_feature
from driftbench_eval.detectors.inversion.passages import Passage, Word

WIDTH = 96
STATE = 64
EPOCHS = 14
BATCH = 48
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.05
DROPOUT = 0.25
WORD_DROPOUT = 0.1
OWN_FEATURE_DROPOUT = 0.3
"""Training often hides a word's own feature, so that the vectors learn to carry words that have none."""
LABEL_DOUBT = 0.02


class Example(NamedTuple):
    """Rows of the network's tables, for each word. They count from 1, since 0 is padding."""

    spellings: Tensor
    own_features: Tensor
    features: Tensor
    label: Tensor

    @classmethod
    def of(cls, passage: Passage, words: list[Word], label: bool, names: Network) -> "Example":
        shared = passage.features()
        return cls(
            _rows([word.spellings for word in words], names.spellings, 2),
            _rows([map(own_feature, word.spellings) for word in words], names.features, 2),
            _rows([[*word.features, *shared] for word in words], names.features, 48),
            torch.tensor([1 - LABEL_DOUBT if label else LABEL_DOUBT]),
        )


def _rows(bags, known: dict[str, int], width: int) -> Tensor:
    rows = [sorted(known[name] + 1 for name in bag if name in known)[:width] for bag in bags]
    return torch.tensor([row + [0] * (width - len(row)) for row in rows], dtype=torch.int32)


class Member(nn.Module):
    def __init__(self, vectors: np.ndarray, scale: float, features: list[str], seed: int) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.scale = scale
        self.vectors = torch.tensor(np.vstack([np.zeros(vectors.shape[1]), vectors / scale]), dtype=torch.float32)
        self.projection = nn.Linear(vectors.shape[1], WIDTH, bias=False)
        self.embedding = nn.EmbeddingBag(len(features) + 1, WIDTH, mode="sum", padding_idx=0)
        self.directions = nn.ModuleList(nn.LSTM(WIDTH, STATE, batch_first=True) for _ in range(2))
        self.hidden = nn.Linear(2 * STATE, WIDTH)
        self.output = nn.Linear(WIDTH, 1)
        # Single words and the rule start out quiet, so that the word lists' classes are learnt first.
        spreads = [0.02 if name.startswith(("word ", "rule ", "target ")) else 0.2 for name in features]
        self.embedding.weight.data[1:] *= torch.tensor(spreads)[:, None]
        self.projection.weight.data *= 0.5

    def forward(self, batch: Example, lengths: Tensor) -> Tensor:
        shape = batch.spellings.shape[:2]
        kept = torch.rand(*shape, 1) >= WORD_DROPOUT
        spellings = batch.spellings * kept
        own = batch.own_features * kept * (torch.rand(*shape, 1) >= OWN_FEATURE_DROPOUT)
        mean_vectors = self.vectors[spellings].sum(2) / (spellings > 0).sum(2, keepdim=True).clamp(min=1)
        features = torch.cat([own, batch.features], 2).flatten(0, 1)
        present = features > 0  # Bags without their padding are several times quicker.
        sizes = present.sum(1, dtype=torch.int32)
        embedded = self.embedding(features[present], sizes.cumsum(0, dtype=torch.int32) - sizes)
        inputs = dropout(self.projection(mean_vectors) + embedded.unflatten(0, shape), DROPOUT)

        places = torch.arange(shape[1])
        mirror = ((lengths[:, None] - 1 - places) % shape[1])[..., None]  # Reverses each row, and not its padding.
        forwards, backwards = self.directions
        mirrored = backwards(inputs.take_along_dim(mirror, 1))[0].take_along_dim(mirror, 1)
        units = relu(self.hidden(dropout(torch.cat([forwards(inputs)[0], mirrored], 2), DROPOUT)))
        return self.output((units * (places < lengths[:, None])[..., None]).amax(1))

    def arrays(self) -> dict[str, np.ndarray]:
        """As `Network` takes them."""
        tensors = {
            "projection": self.projection.weight.T / self.scale,
            "embedding": self.embedding.weight[1:],
            "input": torch.stack([lstm.weight_ih_l0.T for lstm in self.directions]),
            "recurrent": torch.stack([lstm.weight_hh_l0.T for lstm in self.directions]),
            "gate_bias": torch.stack([(lstm.bias_ih_l0 + lstm.bias_hh_l0)[None] for lstm in self.directions]),
            "hidden": self.hidden.weight.T,
            "hidden_bias": self.hidden.bias[None],
            "output": self.output.weight[0],
            "output_bias": self.output.bias,
        }
        return {name: tensor.detach().numpy() for name, tensor in tensors.items()}


def train(member: Member, examples: list[Example]) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    lengths = torch.tensor([len(example.features) for example in examples])
    optimiser = torch.optim.AdamW(member.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    steps = EPOCHS * len(lengths.split(BATCH))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.15)
    for _ in trange(EPOCHS):
        batches = (lengths + 4 * torch.rand(len(lengths))).argsort().split(BATCH)  # Like lengths need little padding.
        for chosen in (batches[at] for at in torch.randperm(len(batches))):
            columns = zip(*(examples[at] for at in chosen.tolist()), strict=True)
            batch = Example(*(pad_sequence(list(column), batch_first=True) for column in columns))
            optimiser.zero_grad()
            binary_cross_entropy_with_logits(member(batch, lengths[chosen]), batch.label).backward()
            nn.utils.clip_grad_norm_(member.parameters(), 1)
            optimiser.step()
            schedule.step()
