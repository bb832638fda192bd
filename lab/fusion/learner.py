"""One step of the training of the network, and of the projection of ESM-2's attention."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from contactscope.predictors.fusion.blocks import Downsample, PairBlock, Upsample
from contactscope.predictors.fusion.inference import quickest_precision
from contactscope.predictors.fusion.network import Features, Network, PairEmbedding, ReadOut, Recycling
from contactscope.runtime.job import Job
from lab.fusion.batched_esm import BatchedEncoder, BatchedLayer, FamilyMean, LearnedProjection
from lab.fusion.cache import INT8_STEP
from lab.fusion.compiling import compile_for_all_sizes
from lab.fusion.inputs import Batch
from lab.fusion.loss import PairLoss, ProbeLoss, local_loss
from lab.fusion.muon import Muon

LOSS_TERMS = ("bins", "contact", "orientation", "local", "probe")
_ADAMW_RATE = 0.4  # relative to Muon's
_MUON_DECAY, _ADAMW_DECAY = 0.12, 0.1
_MAX_GRADIENT_NORM = 1.0
_COMPILED = (
    PairEmbedding,
    PairBlock,
    Downsample,
    Upsample,
    ReadOut,
    Recycling,
    BatchedLayer,
    FamilyMean,
    PairLoss,
    ProbeLoss,
)


class Learner:
    """The weights that learn, with their optimisers: Muon for the hidden layers' matrices, and AdamW for the rest."""

    def __init__(self, encoder: BatchedEncoder, pairs: int) -> None:
        """`pairs` is about the pairs of residues in a batch."""
        self.device = encoder.embedding.device
        self._encoder = encoder
        self._pairs = pairs
        self.network = Network(encoder.width, recycles=True)
        self.projection = LearnedProjection(len(encoder.layers), encoder.heads)
        self._family_mean, self._pair_loss, self._probe_loss = FamilyMean(), PairLoss(), ProbeLoss()
        parts = [self.network, self.projection, self._family_mean, self._pair_loss, self._probe_loss]
        self._model = nn.ModuleList(parts).to(self.device)

        hidden, others = [], []
        for name, parameter in self._model.named_parameters():
            if parameter.ndim > 1 and ".read_" not in name and ".write_" not in name:
                hidden.append(parameter)
            else:
                others.append(parameter)
        rate = torch.zeros((), device=self.device)
        is_cuda = self.device.type == "cuda"
        self._muon = Muon(hidden, rate, _MUON_DECAY)
        self._adamw = torch.optim.AdamW(
            others, rate.clone(), (0.9, 0.98), weight_decay=_ADAMW_DECAY, fused=True, capturable=is_cuda
        )
        self.loss_sums = torch.zeros(len(LOSS_TERMS), device=self.device)
        """Each step adds its terms to these."""

    def compile(self) -> None:
        """Compiles the parts that work on pairs, each once for all lengths. That takes minutes, and pays on a GPU."""
        for module in (*self._model.modules(), *self._encoder.modules()):
            if isinstance(module, _COMPILED):
                compile_for_all_sizes(module)

    def standardise(self, batches: Iterable[Batch]) -> None:
        """Sets the scale of ESM-2's heads from a few batches on the device."""
        self.projection.standardise(self._encoder(batch.readings)[1] for batch in batches)

    @torch.no_grad()
    def start_from(self, network: dict[str, Tensor], projection: dict[str, Tensor]) -> None:
        """Takes the tensors of the two weights files, after `standardise`. A layer that they lack stays as it is."""
        self.network.load_state_dict(network, strict=False)
        weight = projection["weight"].to(self.device).transpose(0, 1).flatten(1)
        self.projection.read_heads.weight.copy_(weight * self.projection.spread)
        self.projection.read_heads.bias.copy_(projection["bias"].to(self.device) + weight @ self.projection.mean)

    def set_rate(self, rate: float) -> None:
        """Sets the learning rate, in place."""
        for optimiser, share in ((self._muon, 1), (self._adamw, _ADAMW_RATE)):
            for group in optimiser.param_groups:
                group["lr"].fill_(rate * share)

    def losses(self, batch: Batch) -> Tensor:
        """Returns the `LOSS_TERMS` of a batch on the device, for each pair of a full batch."""
        crops, readings, truth, passes = batch
        embedding, heads = self._encoder(readings)
        attention = self.projection(heads)
        from_esm = self._family_mean(embedding, attention, readings, crops.chains)
        features = Features(crops.positions, crops.single, crops.packed_pair * INT8_STEP, *from_esm)
        with quickest_precision(self.device):
            output = self.network(features, Job(), len(passes))
            probe_loss = self._probe_loss(self.network, attention.detach(), readings, truth.cb)
        pair_losses = self._pair_loss(output.distance, output.orientation, truth, crops.positions)
        return torch.cat([pair_losses, torch.stack([local_loss(output, truth), probe_loss])]) / (self._pairs / 2)

    def step(self, batch: Batch) -> None:
        """Updates the weights from a batch on the device. It never waits for the device, so it can be recorded."""
        losses = self.losses(batch)
        parameters = list(self._model.parameters())
        gradients = torch.autograd.grad(losses.sum(), parameters, materialize_grads=True)
        self.loss_sums += losses.detach()
        joined = torch.cat([gradient.flatten() for gradient in gradients]).nan_to_num_(0, 0, 0)
        joined *= (_MAX_GRADIENT_NORM / joined.norm()).clamp_max(1)
        for parameter, gradient in zip(
            parameters, joined.split([parameter.numel() for parameter in parameters]), strict=True
        ):
            parameter.grad = gradient.view_as(parameter)
        with quickest_precision(self.device):
            self._muon.step()
        self._adamw.step()
        self._model.zero_grad()

    def state(self) -> list[dict[str, Any]]:
        """Returns all that a checkpoint needs."""
        return [part.state_dict() for part in (self._model, self._muon, self._adamw)]

    def restore(self, state: list[dict[str, Any]]) -> None:
        """Goes on from a checkpoint. Call it before any step is recorded."""
        model, muon, adamw = state
        self._model.load_state_dict(model)
        self._muon.load_state_dict(muon)
        self._adamw.load_state_dict(adamw)
