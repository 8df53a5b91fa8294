"""Trains a GRU to repeat its input three steps later, beside an nn.GRU with the same start."""

import time

import torch
from torch import nn

import foothill.torch


def train(kind: type[nn.GRU]) -> list[float]:
    torch.manual_seed(0)
    gru, head = kind(1, 32, num_layers=2, dropout=0.1), nn.Linear(32, 1)
    optimizer = torch.optim.Adam([*gru.parameters(), *head.parameters()], lr=0.01)
    losses, start = [], time.perf_counter()
    for _ in range(100):
        x = torch.randn(40, 16, 1)
        loss = nn.functional.mse_loss(head(gru(x)[0])[3:], x[:-3])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    curve = " ".join(f"{loss:.4f}" for loss in losses[::11])
    print(f"{kind.__module__.split('.')[0]:>8}: {curve} in {time.perf_counter() - start:.2f} s")
    return losses


ours, theirs = train(foothill.torch.GRU), train(nn.GRU)
torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=0)
