"""Trains the network of `fusion` and `fusion-offline`: `python -m lab.fusion.train MINUTES`. Resumable."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from contactscope.pipeline.device_choice import choose_device
from contactscope.predictors.fusion import blocks, network
from contactscope.predictors.fusion.download import ESM2_650M, language_model_folder
from contactscope.runtime.job import Job
from contactscope.runtime.threads import thread_count
from lab.data.keyed_cache import keyed_folder, save
from lab.data.weight_files import save_weights
from lab.fusion import batched_esm, muon
from lab.fusion import examples as fusion_examples
from lab.fusion import inputs as fusion_inputs
from lab.fusion import learner as fusion_learner
from lab.fusion import loss as fusion_loss
from lab.fusion import readings as fusion_readings
from lab.fusion import sampling as fusion_sampling
from lab.fusion.batched_esm import BatchedEncoder
from lab.fusion.cache import entries
from lab.fusion.cuda_graphs import Replayed, moved
from lab.fusion.examples import training_examples
from lab.fusion.inputs import Batch, batch_of
from lab.fusion.learner import LOSS_TERMS, Learner
from lab.fusion.sampling import PHASES, Sampler

_PAIRS_PER_STEP = 360_000
_PEAK_RATE = 1.8e-3
_WARM_UP_STEPS = 100
_DECAY_SHARE = 0.7  # of the training, at its end, over which the learning rate falls linearly
_FINAL_RATE = 0.005  # relative to the peak
_STANDARDISING_BATCHES = 12
_MOST_LOADERS = 7
_CHECKPOINT_SECONDS = 60


@dataclass(frozen=True)
class Schedule:
    """A training that lasts a set time."""

    seconds: float
    done_before: float = 0
    """The share that an earlier run did."""
    began: float = field(default_factory=time.time)

    @property
    def progress(self) -> float:
        """The share that is done."""
        return self.done_before + (time.time() - self.began) / self.seconds

    def rate(self, step: int) -> float:
        """Returns the learning rate now. It warms up, stays level, then falls linearly."""
        return _PEAK_RATE * min(step / _WARM_UP_STEPS, 1, _FINAL_RATE + max(0, 1 - self.progress) / _DECAY_SHARE)


class Batches(IterableDataset[Batch]):
    """Endless batches, from the sampler of the phase that the schedule has reached."""

    def __init__(self, samplers: list[Sampler], schedule: Schedule, seed: int) -> None:
        self._samplers = samplers
        self._schedule = schedule
        self._seed = seed

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        rng = np.random.default_rng([self._seed, worker.id if worker else 0])
        while True:
            phase = sum(phase.start <= self._schedule.progress for phase in PHASES[1:])
            yield batch_of(self._samplers[phase].draw(rng), rng)


def _stepper(learner: Learner) -> Callable[[Batch], None]:
    """Returns what takes a step for a batch on the CPU."""
    if learner.device.type == "cuda":
        learner.compile()
        return Replayed(learner.step, learner.device)
    return lambda batch: learner.step(moved(batch, learner.device))


def _report(learner: Learner, steps: int) -> str:
    """Returns the mean of each term of the loss over the latest steps, and starts the sums anew."""
    means = (learner.loss_sums / steps).tolist()
    learner.loss_sums.zero_()
    return ", ".join(f"{term} {mean:.4f}" for term, mean in zip(LOSS_TERMS, means, strict=True))


def train(learner: Learner, samplers: list[Sampler], seconds: float, checkpoint: Path) -> None:
    """Trains for `seconds` in all, counting those that the checkpoint has had."""
    done_before, saved_step = 0.0, 0
    first = list(islice(Batches(samplers, Schedule(np.inf), seed=0), _STANDARDISING_BATCHES))
    if checkpoint.exists():
        done_before, saved_step, state = torch.load(checkpoint)
        learner.restore(state)
    else:
        learner.standardise(moved(batch, learner.device) for batch in first)
    take_step = _stepper(learner)
    learner.set_rate(0)
    take_step(first[0])  # so that compiling is not counted as training
    learner.loss_sums.zero_()

    schedule = Schedule(seconds, done_before)
    is_cuda = learner.device.type == "cuda"
    loaders = min(thread_count() // 2, _MOST_LOADERS) if is_cuda else 0
    batches = DataLoader(Batches(samplers, schedule, saved_step), None, num_workers=loaders, pin_memory=is_cuda)
    saved_at = time.time()
    crops = 0
    for step, batch in zip(count(saved_step + 1), batches):
        learner.set_rate(schedule.rate(step))
        take_step(batch)
        crops += len(batch.crops.single)
        is_done = schedule.progress >= 1
        if is_done or time.time() - saved_at > _CHECKPOINT_SECONDS:
            print(f"{schedule.progress:.0%}, step {step}, {crops} crops: {_report(learner, step - saved_step)}")
            save((schedule.progress, step, learner.state()), checkpoint)
            saved_at = time.time()
            saved_step = step
        if is_done:
            return


def export(learner: Learner) -> None:
    """Writes the weights files of the projection and the network."""
    save_weights("attention-projection", learner.projection.exported()._asdict())
    save_weights("fusion", {key: values.half().cpu() for key, values in learner.network.state_dict().items()})


def main() -> None:
    """Trains from scratch, or from the checkpoint of the same code and data, and writes the weights."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", type=float)
    parser.add_argument(
        "--pairs", type=int, default=_PAIRS_PER_STEP, help="of residues, in a step; fewer need less memory"
    )
    options = parser.parse_args()

    examples = training_examples()
    aligned = entries(examples)
    samplers = [Sampler(examples, aligned, phase, options.pairs) for phase in PHASES]
    sampling = fusion_examples, fusion_sampling, fusion_readings, fusion_inputs
    learning = network, blocks, batched_esm, fusion_loss, fusion_learner, muon, sys.modules[__name__]
    data = (f"{entry.file.parent.name}/{entry.file.name}" for entry in aligned.values())
    folder = keyed_folder("training", *sampling, *learning, ESM2_650M.revision, str(options), *data)

    torch.manual_seed(0)
    learner = Learner(BatchedEncoder(language_model_folder(Job()), choose_device("auto")), options.pairs)
    train(learner, samplers, 60 * options.minutes, folder / "checkpoint.pt")
    export(learner)


if __name__ == "__main__":
    main()
