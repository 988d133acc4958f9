"""Teaches a linear layer to copy its input. Each rank of torchrun draws its own samples."""
import socket

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

dist.init_process_group("gloo")
rank, size = dist.get_rank(), dist.get_world_size()
torch.manual_seed(rank)
model = DistributedDataParallel(torch.nn.Linear(256, 256, bias=False))
optimizer = torch.optim.SGD(model.parameters(), lr=16)

losses = []
for step in range(20):
    samples = torch.randn(256, 256)
    loss = torch.nn.functional.mse_loss(model(samples), samples)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    losses.append(loss.item())

print(
    f"rank {rank} of {size} on {socket.gethostname()}: the loss fell from {losses[0]:.3f} to "
    f"{losses[-1]:.3f}, and the weights sum to {model.module.weight.sum():.4f}\n",
    end="",
)
dist.destroy_process_group()
