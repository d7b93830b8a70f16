"""``pws segment``"""

from argparse import Namespace

import numpy as np
import pandas as pd

from ..segmentation.estimator import Segmenter
from .inputs import configured, record_of, table_of
from .outcome import Outcome
from .results import by_output


def run(arguments: Namespace) -> Outcome:
    orders = {"ny": arguments.ny, "nu": arguments.nu, "delay": arguments.delay}
    model = configured(
        Segmenter(), arguments, n_segments=arguments.segments, min_length=arguments.min_length, **orders
    )
    record = record_of(
        table_of(arguments.file, arguments), [arguments.output], arguments.input, arguments, gaps=False
    )
    y, line = record.y.iloc[:, 0], record.timeline
    model.fit(y, record.u)
    start, stop, mode = model.segments_.T
    segments = pd.DataFrame(
        {
            "start": start,
            "length": stop - start,
            "mode": mode,
            "from": line.stamps[start],
            "to": line.stamps[stop - 1],
            "mean": [y.iloc[first:last].mean() for first, last in zip(start, stop, strict=True)],
        }
    )

    def rows() -> pd.DataFrame:
        number = np.repeat(np.arange(len(start)), stop - start)
        return record.stamped(
            by_output([y.name], measured=y, segment=number, mode=model.labels_, fitted=model.fitted_)
        )

    def page() -> object:
        from ..report.segments import segments_page

        return segments_page(record.source, model, y, record.axis(), segments)

    times = line.stamps[model.change_points_]
    data = {
        **record.columns(),
        **model.summary_,
        "change_times": times,
        "segments": segments.to_dict("records"),
    }
    text = model.summary()
    if line.name and len(times):
        text += f"\nChanges at {line.name} {', '.join(map(str, times))}"
    return Outcome(text, data, rows, page, model, record.columns())
