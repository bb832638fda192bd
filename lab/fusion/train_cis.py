"""Trains the head for cis-prolines, on `head_cache`: `python -m lab.fusion.train_cis`."""

import argparse

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from contactscope.model.distogram import LIKELY_CIS
from contactscope.model.geometry import CA
from contactscope.predictors.fusion.heads import around_peptides, cis_head
from lab.data.weight_files import save_weights
from lab.fusion.head_cache import Wanted, cached_assemblies

_CIS_STEPS, _TRANS_STEPS = (2.5, 3.3), (3.5, 4.1)  # ångströms from CA to CA
_STEPS, _BATCH = 2500, 256


def _prolines(example: Wanted) -> tuple[Tensor, Tensor]:
    """Returns the features of each proline whose peptide bond is known, and whether that is cis."""
    chain = example.chain
    steps = np.append(np.nan, np.linalg.norm(np.diff(chain.backbone[:, CA], axis=0), axis=1))
    is_cis, is_trans = ((low < steps) & (steps < high) for low, high in (_CIS_STEPS, _TRANS_STEPS))
    prolines = np.flatnonzero((np.array(list(chain.sequence)) == "P") & (is_cis | is_trans))
    near = np.unique((prolines[:, None] + np.arange(-2, 2)).clip(0, len(chain) - 1))
    features = around_peptides(example.state(near), torch.from_numpy(near.searchsorted(prolines)))
    return features.half(), torch.from_numpy(is_cis[prolines]).float()


def examples_of(examples: list[Wanted]) -> tuple[Tensor, Tensor]:
    """Returns (prolines, channels) features and (prolines,) labels."""
    features, labels = zip(*map(_prolines, examples), strict=True)
    return torch.cat(features), torch.cat(labels)


def train(features: Tensor, labels: Tensor) -> nn.Module:
    """Returns the trained head."""
    head = cis_head()
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=1.0)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, total_steps=_STEPS)
    for _ in range(_STEPS):
        batch = torch.randint(len(labels), (_BATCH,))
        optimiser.zero_grad()
        F.binary_cross_entropy_with_logits(head(features[batch].float())[:, 0], labels[batch]).backward()
        optimiser.step()
        schedule.step()
    return head.eval()


def main() -> None:
    """Trains the head, prints how it does on `valid`, and writes its weights."""
    argparse.ArgumentParser(description=__doc__).parse_args()
    torch.manual_seed(0)
    head = train(*examples_of(cached_assemblies("train")))
    features, labels = examples_of([example for example in cached_assemblies("valid") if example.uses_esm])
    is_called = head(features.float())[:, 0].sigmoid() > LIKELY_CIS
    for kind, is_kind in (("cis", labels == 1), ("trans", labels == 0)):
        print(f"{is_called[is_kind].sum()} of {is_kind.sum()} {kind} prolines are called cis")
    save_weights("cis", {name: values.half() for name, values in head.state_dict().items()})


if __name__ == "__main__":
    main()
