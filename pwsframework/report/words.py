"""Phrases that the verdicts share."""

import math


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def compared(error: float, other: float | None, rival: str) -> str:
    """As in "40% lower than a linear model's". None stands for a simulation that diverged."""
    if other is None:
        return f"finite where {rival} diverged"
    if math.isclose(error, other, rel_tol=0.01):
        return f"the same as {rival}'s"
    if error > 2 * other:
        return f"over twice {rival}'s"
    return f"{abs(1 - error / other):.0%} {'lower' if error < other else 'higher'} than {rival}'s"


def sureness(scores: dict[int, float], chosen: int) -> str:
    """How far the chosen number of modes leads. A lead of 3 nats is odds of 20 to 1."""
    others = {count: score for count, score in scores.items() if count != chosen}
    if not others or chosen not in scores:
        return "No other number of modes was scored."
    rival = max(others, key=others.__getitem__)
    lead = scores[chosen] - others[rival]
    if lead < 0:
        return f"The evidence favours {counted(rival, 'mode')}, by {-lead:.1f} nats."
    strength = "very strong" if lead > 10 else "strong" if lead > 5 else "moderate" if lead > 3 else "weak"
    return (
        f"The evidence for this number is {strength}: it leads {counted(rival, 'mode')} by {lead:.1f} nats."
    )
