"""A training loop that times its own parts with the host's clock, for --torch."""

import json
import time

import torch
from stopwatch import time_steps, work_on_host
from torch.profiler import record_function
from torch.utils.data import DataLoader, Dataset
from torch_common import DEVICE, WIDTH, Net

WARM_UP, STEPS = 2, 60
LOAD_S, AUGMENT_S = 0.015, 0.005
SIDE = 4096 if DEVICE == "cuda" else 64  # a product of this size keeps a GPU busy for milliseconds


class SlowBatches(Dataset):
    def __len__(self):
        return WARM_UP + STEPS

    def __getitem__(self, index):
        time.sleep(LOAD_S)
        return torch.full((8, WIDTH), float(index))


def main():
    model, square = Net().to(DEVICE), torch.ones(SIDE, SIDE, device=DEVICE)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batches = iter(DataLoader(SlowBatches(), batch_size=None))

    def step(watch):
        batch = next(batches)
        watch.lap("loader")
        with record_function("augment"):
            work_on_host(AUGMENT_S)
        watch.lap("host")
        optimizer.zero_grad()
        model(batch.to(DEVICE)).square().sum().backward()
        optimizer.step()
        total = (square @ square).sum()
        watch.lap("launch")
        total.item()
        watch.lap("sync")

    print(json.dumps(time_steps(step, WARM_UP, STEPS)))


if __name__ == "__main__":
    main()
