"""What a text says of the day that it was issued. It holds no clock, so it can be stored."""

from typing import Literal, NamedTuple, Self, cast

Order = Literal["dmy", "mdy", ""]


class Dates(NamedTuple):
    """Each candidate is an ISO date, or two: as read with the day first, and the month first."""

    candidates: tuple[tuple[str, ...], ...] = ()  # the likeliest first
    order: Order = ""  # that its own dates prove
    usual_order: Order = ""  # for its language and its punctuation

    def __str__(self) -> str:
        days = map("/".join, self.candidates)
        return " ".join([self.order, self.usual_order, *days]) if self.candidates else ""

    @classmethod
    def parse(cls, text: str) -> Self:
        order, usual_order, *days = text.split(" ") if text else ("", "")
        orders = cast("tuple[Order, Order]", (order, usual_order))
        return cls(tuple(tuple(each.split("/")) for each in days), *orders)

    def possible_days(self, today: str) -> tuple[str, ...]:
        """The readings of the likeliest candidate that is not in the future."""
        past = (tuple(day for day in days if day <= today) for days in self.candidates)
        return next(filter(None, past), ())
