"""Trains the network of `fusion` and `fusion-offline`: `python -m lab.fusion.train MINUTES`. Resumable."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from threading import Event, Thread

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from contactscope.pipeline.device_choice import choose_device
from contactscope.predictors.fusion import blocks, network
from contactscope.predictors.fusion.download import ESM2_650M, language_model_folder
from contactscope.runtime.job import Job
from contactscope.runtime.threads import thread_count
from contactscope.runtime.weights import load_weights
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


def _report(learner: Learner, steps: int) -> str:
    """Returns the mean of each term of the loss over the latest steps, and starts the sums anew."""
    means = (learner.loss_sums / steps).tolist()
    learner.loss_sums.zero_()
    return ", ".join(f"{term} {mean:.4f}" for term, mean in zip(LOSS_TERMS, means, strict=True))


def export(learner: Learner) -> None:
    """Writes the weights files of the projection and the network."""
    save_weights("attention-projection", learner.projection.exported()._asdict())
    save_weights("fusion", {key: values.half().cpu() for key, values in learner.network.state_dict().items()})


def prepare(learner: Learner, samplers: list[Sampler], from_shipped: bool, compiles: bool = False) -> None:
    """Sets the starting weights. Any compiling is done here, with a step that changes none of them."""
    first = list(islice(Batches(samplers, Schedule(np.inf), seed=0), _STANDARDISING_BATCHES))
    learner.standardise(moved(batch, learner.device) for batch in first)
    if from_shipped:
        learner.start_from(load_weights("fusion"), load_weights("attention-projection"))
    if compiles:
        learner.compile()
        learner.set_rate(0)
        learner.step(moved(max(first, key=lambda batch: len(batch.passes)), learner.device))
        learner.loss_sums.zero_()


def train(
    learner: Learner,
    samplers: list[Sampler],
    seconds: float,
    checkpoint: Path,
    on_saved: Callable[[Learner], None] = lambda _: None,
    stop: Event | None = None,
) -> None:
    """Trains for `seconds` in all, counting those that the checkpoint has had, or until `stop` is set."""
    done_before, saved_step = 0.0, 0
    if checkpoint.exists():
        done_before, saved_step, state = torch.load(checkpoint)
        learner.restore(state)
    is_cuda = learner.device.type == "cuda"
    take_step = (
        Replayed(learner.step, learner.device) if is_cuda else lambda own: learner.step(moved(own, learner.device))
    )

    schedule = Schedule(seconds, done_before)
    loaders = min(thread_count() // 2, _MOST_LOADERS) if is_cuda else 0
    batches = DataLoader(Batches(samplers, schedule, saved_step), None, num_workers=loaders, pin_memory=is_cuda)
    saved_at = time.time()
    crops = 0
    for step, batch in zip(count(saved_step + 1), batches):
        learner.set_rate(schedule.rate(step))
        take_step(batch)
        crops += len(batch.crops.single)
        is_done = schedule.progress >= 1 or (stop is not None and stop.is_set())
        if is_done or time.time() - saved_at > _CHECKPOINT_SECONDS:
            report = _report(learner, step - saved_step)
            print(f"{schedule.progress:.0%}, step {step}, {crops} crops: {report}", flush=True)
            save((schedule.progress, step, learner.state()), checkpoint)
            on_saved(learner)
            saved_at = time.time()
            saved_step = step
        if is_done:
            return


@contextmanager
def _training_meanwhile() -> Iterator[None]:
    """Runs this command uncompiled in a second process, which leaves its checkpoint when the block ends."""
    command = [sys.executable, "-m", "lab.fusion.train", *sys.argv[1:], "--until-input-ends"]
    with subprocess.Popen(command, stdin=subprocess.PIPE):
        yield


def _set_when_input_ends() -> Event:
    ended = Event()

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        ended.set()

    Thread(target=wait, daemon=True).start()
    return ended


def main() -> None:
    """Trains on from the shipped weights, or from the checkpoint of the same code and data, and writes the weights."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("minutes", type=float)
    add("--pairs", type=int, default=_PAIRS_PER_STEP, help="of residues, in a step; fewer need less memory")
    add("--from-scratch", action="store_true", help="start from random weights")
    add("--until-input-ends", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    device = choose_device("auto")
    stop = _set_when_input_ends() if options.until_input_ends else None
    compiles = device.type == "cuda" and stop is None

    with _training_meanwhile() if compiles else nullcontext():
        examples = training_examples()
        aligned = entries(examples)
        samplers = [Sampler(examples, aligned, phase, options.pairs) for phase in PHASES]
        torch.manual_seed(0)
        learner = Learner(BatchedEncoder(language_model_folder(Job()), device), options.pairs)
        prepare(learner, samplers, not options.from_scratch, compiles)

    sampling = fusion_examples, fusion_sampling, fusion_readings, fusion_inputs
    learning = network, blocks, batched_esm, fusion_loss, fusion_learner, muon, sys.modules[__name__]
    data = (f"{entry.file.parent.name}/{entry.file.name}" for entry in aligned.values())
    choices = str((options.minutes, options.pairs, options.from_scratch))
    folder = keyed_folder("training", *sampling, *learning, ESM2_650M.revision, choices, *data)
    train(learner, samplers, 60 * options.minutes, folder / "checkpoint.pt", export, stop)


if __name__ == "__main__":
    main()
