"""Judges a prediction or a model against a native structure."""

from pathlib import Path
from typing import Unpack

from contactscope.evaluation.contacts import Evaluator
from contactscope.evaluation.mapping import unscored_parts
from contactscope.formats.alignments.reading import read_alignment
from contactscope.formats.kinds import is_stored
from contactscope.formats.structures.reading import first_structure
from contactscope.inputs.entries import read_one_target
from contactscope.model.contact_choices import Choices, Reading
from contactscope.model.contact_map import ContactMap
from contactscope.model.record import Record
from contactscope.model.target import Target, parse_residues
from contactscope.model.tops import ROUNDINGS
from contactscope.pipeline.imports import doubt_about_numbering
from contactscope.reports.alignments import Diversity, diversity
from contactscope.reports.evaluation import Evaluation
from contactscope.reports.scores import score, score_own_models
from contactscope.runtime.errors import InputError, require_one_of
from contactscope.runtime.job import Job
from contactscope.tasks.matching import Matched, Matcher
from contactscope.tasks.paths import AnyPath, as_path, input_path
from contactscope.tasks.predictions import refuse_stored_choices
from contactscope.tasks.progress import shown
from contactscope.tasks.read import stored_record


def _domain_diversity(path: Path, sequence: str, evaluator: Evaluator, job: Job) -> Diversity:
    if evaluator.native.parts:
        raise InputError(
            "The M_eff of a complex is in its run.json.", "Leave out {alignment}, which is for one chain's domain."
        )
    if not sequence:
        raise InputError("The domain's M_eff needs the predicted sequence.", "Give {sequence}.")
    return diversity(read_alignment(path, Target.single("the prediction", "", sequence)), evaluator.scored, job)


def _matcher(native: AnyPath | None, record: Record | None, chain: str | None, job: Job) -> Matcher:
    if native is not None:
        return Matcher(first_structure(input_path(native, job), job), chain, job)
    if record is None or record.native is None:
        raise InputError("There is no structure to judge by.", "Give {native}.")
    return Matcher(record.native, chain, job)


def evaluate(
    prediction: Record | AnyPath,
    native: AnyPath | None = None,
    *,
    method: str | None = None,
    chain: str | None = None,
    residues: str = "",
    rounding: str = "up",
    sequence: AnyPath | None = None,
    protein: str | None = None,
    alignment: AnyPath | None = None,
    job: Job | None = None,
    **reading: Unpack[Reading],
) -> Evaluation:
    """Returns how a protein's prediction and models compare with a native structure; by default, with its own.

    `prediction` may also be a contact file, a result folder, a project, or models, each of which is judged.
    `method` chooses a prediction, and `chain` the native's chain.
    `residues` is a domain to score, such as "21-44,172-216". `alignment` adds its M_eff.

    >>> protein = cs.align(cs.read("trypsin.fasta"), database="database.fasta.gz")
    >>> evaluation = cs.evaluate(cs.predict(protein, "fusion-offline"), "1F0T_A.pdb.gz")
    >>> evaluation.precision["long"]["5"]
    100.0
    """
    require_one_of("rounding", rounding, ROUNDINGS)
    sequence_file = as_path(sequence) if sequence else None
    with shown(job) as job:
        if not isinstance(prediction, Record):
            path = input_path(prediction, job)
            prediction = stored_record(path, job, protein, sequence_file) if is_stored(path) else path
        record = prediction if isinstance(prediction, Record) else None
        matcher = _matcher(native, record, chain, job)
        later: list[Matched] = []
        if isinstance(prediction, Record):
            matched = matcher.of_record(prediction, method)
            subject = matched.subject
            if isinstance(subject, ContactMap) and (
                doubt := doubt_about_numbering(subject, matched.native, subject.method)
            ):
                job.on_note(doubt.message.cause)
        else:
            refuse_stored_choices(method, protein)
            target = read_one_target(sequence_file) if sequence_file else None
            matched = matcher.of_file(as_path(prediction), target, Choices(**reading), bool(residues))
            if not reading.get("model"):
                later = list(matcher.of_later_models(as_path(prediction), target, bool(residues)))
        for warning in unscored_parts(matched.native, matched.sequence):
            job.on_note(warning)

        def evaluator_for(own: Matched) -> Evaluator:
            domain = parse_residues(residues, len(own.native.residues))
            return Evaluator(own.native, domain, rounding, own.pools, own.sequence)

        evaluator = evaluator_for(matched)
        scores = score(evaluator, matched.subject)
        models = score_own_models(evaluator, record) if record and record.folding else None
        if later:
            others = (score(evaluator_for(own), own.subject).superposition for own in later)
            models = list(filter(None, (scores.superposition, *others)))
        return Evaluation(
            scores,
            models=models,
            diversity=_domain_diversity(as_path(alignment), matched.sequence, evaluator, job) if alignment else None,
        )
