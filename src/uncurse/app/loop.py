"""The forms that close the loop: design a geo test, read it, and review an earlier plan."""

from typing import Any, Literal

import uncurse
from uncurse.app.desk import Desk
from uncurse.app.edits import Fields, count, percentage
from uncurse.errors import InputError
from uncurse.formats.loading import load_model
from uncurse.formats.tables.number_spellings import parse_money


class _OnPanel(Fields):
    panel: str
    outcome: str = ""
    geo: str = ""

    def reading(self) -> dict[str, Any]:
        return _filled(outcome=self.outcome, geo=self.geo)


class DesignForm(_OnPanel):
    periods: str
    channels: tuple[str, ...] = ()
    kind: Literal["", "go-dark", "heavy-up"] = ""
    max_share: str = ""
    max_cost: str = ""
    start: str = ""
    exclude: str = ""

    def result(self, desk: Desk, model: str) -> "uncurse.Design":
        opened = desk.opened(model)
        options = _filled(
            model=opened.model if opened.has_dates else "",
            channels=list(self.channels) or "",
            kind=self.kind,
            max_share=self.max_share and percentage(self.max_share, "The share of the outcome"),
            max_cost=self.max_cost and parse_money(self.max_cost),
            start=self.start,
            exclude=self.exclude,
        )
        periods = count(self.periods, "The length of the test") or 0
        return uncurse.design(desk.store.upload(self.panel), periods, **options, **self.reading())


class LiftForm(_OnPanel):
    design: str = ""
    channel: str = ""
    treated: str = ""
    start: str = ""
    end: str = ""
    spend: str = ""

    def result(self, desk: Desk, model: str) -> "uncurse.Lift":
        if not (self.design or self.treated):
            raise InputError("Choose the design's file, or give the treated geos and the dates.")
        options = _filled(
            design=self.design and desk.store.upload(self.design),
            channel=self.channel,
            treated=self.treated,
            start=self.start,
            end=self.end,
            spend=self.spend,
        )
        return uncurse.lift(desk.store.upload(self.panel), **options, **self.reading())


class ReviewForm(Fields):
    history: str
    scenario: str = ""
    plan: str = ""

    def result(self, desk: Desk, model: str) -> "uncurse.Review":
        if not (self.plan or self.scenario):
            raise InputError("Choose a saved scenario, or the JSON file of a plan.")
        saved, history = desk.store.model(model), desk.store.upload(self.history)
        plan = desk.store.upload(self.plan) if self.plan else saved.scenario(self.scenario).plan
        reading = saved.options if saved.is_fitted and load_model(history) is None else {}
        return uncurse.review(plan, history, **reading)


FORMS: dict[str, type[DesignForm | LiftForm | ReviewForm]] = {
    "design": DesignForm,
    "lift": LiftForm,
    "review": ReviewForm,
}


def _filled(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if not isinstance(value, str) or value}
