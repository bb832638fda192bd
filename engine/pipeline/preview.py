"""A first map for the user to look at while the search and the prediction run. It is never kept as a result."""

import logging

from contactscope.model.contact_map import ContactMap
from contactscope.model.record import Record
from contactscope.pipeline.plan import outlook
from contactscope.pipeline.request import Request
from contactscope.predictors.fusion import download
from contactscope.runtime.errors import Cancelled
from contactscope.runtime.job import Job


def preliminary_map(record: Record, request: Request, job: Job) -> ContactMap | None:
    """Returns `fusion`'s map from the sequence alone, if the request is for the first prediction of one chain."""
    target = record.target
    if "fusion" not in request.methods or record.predictions or request.target or target.is_complex:
        return None
    if not download.downloaded_folder():
        return None
    from contactscope.pipeline.device_choice import choose_device
    from contactscope.predictors.fusion.predict import WINDOW, first_map  # loads torch

    try:
        device = choose_device(request.device)
        source = outlook(record, request).source
        search_follows = bool(source and source.searches)
        return (
            first_map(target.sequence, device, job.stage("first map"), search_follows)
            if len(target) <= WINDOW
            else None
        )
    except Cancelled:
        raise
    except Exception:  # the prediction itself will meet the same fault, and explain it
        logging.getLogger(__name__).debug("the first map failed", exc_info=True)
        return None
