"""Train a GRU on serial recall in PyTorch, and get its report. Usage: python gru.py [FOLDER]"""

import sys

import numpy as np
import torch

import slotlab as sl

torch.manual_seed(0)
task, rng = sl.SerialRecall(train_lengths=[1, 2, 3], test_lengths=[4]), np.random.default_rng(0)
gru, readout = torch.nn.GRU(18, 64, batch_first=True), torch.nn.Linear(64, 17)
adam = torch.optim.Adam([*gru.parameters(), *readout.parameters()], lr=1e-2)

for _ in range(600):
    trials = task.sample(rng, 64)
    inputs, targets, weights = map(torch.from_numpy, (trials.inputs, trials.targets, trials.weights))
    adam.zero_grad()
    (weights * (readout(gru(inputs)[0]) - targets) ** 2).sum().backward()
    adam.step()

recordings = []
for length in task.lengths:
    trials = task.sample(rng, 1000, length=length)
    activity = gru(torch.from_numpy(trials.inputs))[0]
    recordings.append(sl.record(trials, outputs=readout(activity), activity=activity, axes=("trial", "time", "unit")))

print(sl.analyze(recordings, sys.argv[1] if sys.argv[1:] else "runs/gru", name="GRU", length=3))
