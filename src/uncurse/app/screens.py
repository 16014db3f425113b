"""What each address does. A screen returns HTML, and an action one of the replies in `static/forms.js`."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

import uncurse
from uncurse.app import views
from uncurse.app.columns import ROLES, Preview, as_typed, fit_options, typed_options
from uncurse.app.desk import Desk, file_of
from uncurse.app.edits import RULES_FILE, Edits, Fields
from uncurse.app.loop import FORMS
from uncurse.app.store import Missing, SavedModel
from uncurse.errors import InputError
from uncurse.formats.tables.options import TableOptions
from uncurse.report.document import document_of
from uncurse.report.exhibiting import full_document
from uncurse.report.provenance import Run

Reply = dict[str, Any]
Body = Mapping[str, Any]

_RESULTS_KEPT, _LONGEST_NAME = 32, 80
_PLAN_FILES = {"plan.html": "Page", "plan.xlsx": "Workbook", "plan.json": "JSON", RULES_FILE: "Rules file"}
# The files that each result of the loop offers.
_FILES = {
    "design": {"test.json": "The design, for reading the test", "test.csv": "The media buyer's sheet"},
    "lift": {"tests.csv": "The result, as a lift test"},
}
_TEXTS = TypeAdapter(dict[str, str])


@dataclass(frozen=True)
class Download:
    name: str
    content: bytes | Path


class _Saving(Fields):
    name: str
    edits: Edits
    replace: bool = False


class _Chosen(Fields):
    scenarios: list[str] = []  # noqa: RUF012


class Screens:
    """Each method takes the parts of its address, and an action also what was posted."""

    def __init__(self, desk: Desk, source: Path | None, token: str) -> None:
        self.desk, self.store, self._source, self._base = desk, desk.store, source, f"/{token}/"
        self._results: dict[str, Any] = {}

    def page(self, template: str, **values: Any) -> str:
        return views.html(template, base=self._base, **{"opened": None} | values)

    def first(self) -> str:
        """The printed address, which goes straight on to the source that the command was given."""
        return self.start(self.store.admit(self._source) if self._source else "")

    def start(self, upload: str = "") -> str:
        return self.page("start.html", models=self.store.models(), upload=upload)

    def open(self, body: Body) -> Reply:
        upload = _TEXTS.validate_python(body).get("source") or self.desk.example()
        saved = self.desk.imported(upload, {})
        return {"goto": f"models/{saved.id}/what-if" if saved else f"uploads/{upload}"}

    def columns(self, upload: str) -> str:
        return self._columns("columns.html", upload, {})

    def columns_again(self, model: str) -> str:
        saved = self.store.model(model)
        tests = {"lift_tests": self.store.admit(saved.lift_tests)} if saved.lift_tests else {}
        return self._columns("columns.html", self.store.admit(saved.source), as_typed(saved.options) | tests)

    def read(self, upload: str, body: Body) -> Reply:
        """The columns under other options, or with one column given another role."""
        typed, path = _TEXTS.validate_python(body), self.store.upload(upload)
        if saved := self.desk.imported(upload, TableOptions.among(fit_options(typed))):
            return {"goto": f"models/{saved.id}/what-if"}
        changed = typed.get("changed", "")
        if changed == "suggested":
            typed |= Preview.of(path, typed).suggested or {}
        elif (place := changed.removeprefix("role-")).isdecimal():
            typed |= Preview.of(path, typed).corrected(int(place), typed.get(changed, ""))
        return {"html": self._columns("roles.html", upload, typed)}

    def fit(self, upload: str, body: Body) -> Reply:
        typed = _TEXTS.validate_python(body)
        saved = self.desk.fitted(upload, fit_options(typed), typed.get("lift_tests", ""))
        return {"goto": f"models/{saved.id}/trust"}

    def screen(self, model: str, name: str) -> str:
        opened = self.desk.opened(model)
        if name not in ("what-if", "report", "scenarios", "tests", *["trust"] * opened.is_built_in):
            raise Missing("There is no such screen.")
        return self.page(f"{name}.html", opened=opened, screen=name, files=_PLAN_FILES)

    def trust(self, model: str, body: Body) -> Reply:
        opened = self.desk.opened(model)
        return {"html": views.document_html(document_of(opened.model, opened.fit_run()), "fit")}

    def plan(self, model: str, body: Body) -> Reply:
        edits = Edits.model_validate(body)
        return views.live_plan(self.desk.plan(model, edits), self.desk.opened(model).run(edits).command or "")

    def forecast(self, model: str, body: Body) -> Reply:
        plan = self.desk.plan(model, Edits.model_validate(body))
        forecast = uncurse.forecast(self.desk.opened(model).model, plan)
        return {"html": views.live_forecast(document_of(forecast))}

    def report(self, model: str, body: Body) -> Reply:
        edits = Edits.model_validate(body)
        document = full_document(self.desk.exact_plan(model, edits), self.desk.opened(model).run(edits))
        return {"html": views.document_html(document, "plan")}

    def export(self, model: str, name: str, body: Body) -> Download:
        edits = Edits.model_validate(body)
        if _offered(name, _PLAN_FILES) == RULES_FILE:
            return Download(name, edits.rules_file().encode())
        plan = self.desk.exact_plan(model, edits)
        return Download(name, file_of(plan, name, self.desk.opened(model).run(edits), self.store))

    def input_file(self, model: str, name: str, body: Body) -> Download:
        saved = self.store.model(model)
        files = {"model": saved.path, "lift-tests": saved.lift_tests}
        path = files[_offered(name, {key: path for key, path in files.items() if path and path.is_file()})]
        assert path is not None
        return Download(path.name, path)

    def save(self, model: str, body: Body) -> Reply:
        saving, saved = _Saving.model_validate(body), self.store.model(model)
        if not 0 < len(saving.name) <= _LONGEST_NAME:
            raise InputError(f"Give the scenario a name of up to {_LONGEST_NAME} characters.")
        if saved.has_scenario(saving.name) and not saving.replace:
            return {"taken": True}
        plan = self.desk.exact_plan(model, saving.edits)
        saved.save_scenario(saving.name, saving.edits.model_dump(exclude_defaults=True), plan.to_dict())
        return {"taken": False}

    def compare(self, model: str, body: Body) -> Reply:
        compared = self.desk.compared(model, _Chosen.model_validate(body).scenarios)
        return {"html": views.html("comparison.html", document=document_of(compared))}

    def delete_scenario(self, model: str, scenario: str, body: Body) -> Reply:
        self.store.model(model).delete_scenario(scenario)
        return {"goto": f"models/{model}/scenarios"}

    def delete_model(self, model: str, body: Body) -> Reply:
        self.store.delete_model(model)
        return {"goto": "./"}

    def loop(self, model: str, step: str, body: Body) -> Reply:
        result = FORMS[_offered(step, FORMS)].model_validate(body).result(self.desk, model)
        kept = secrets.token_hex(8)
        self._results = dict([*self._results.items(), (kept, result)][-_RESULTS_KEPT:])
        offered = _FILES.get(step, {}) | {f"{step}.html": "Page", f"{step}.xlsx": "Workbook"}
        files = {f"results/{kept}/{name}": label for name, label in offered.items()}
        action = (f"models/{model}/learn/{kept}", "Plan again with this result") if step == "lift" else None
        return {"html": views.document_html(document_of(result), step, files=files, action=action)}

    def result_file(self, result: str, name: str, body: Body) -> Download:
        return Download(name, file_of(self._result(result), name, Run(), self.store))

    def learn(self, model: str, result: str, body: Body) -> Reply:
        saved: SavedModel = self.desk.with_test(model, self._result(result))
        return {"goto": f"models/{saved.id}/{'trust' if saved.is_fitted else 'what-if'}"}

    def _result(self, kept: str) -> Any:
        if (result := self._results.get(kept)) is None:
            raise Missing("That result is no longer here. Ask for it again.")
        return result

    def _columns(self, template: str, upload: str, typed: Mapping[str, str]) -> str:
        path, tests = self.store.upload(upload), typed.get("lift_tests", "")
        preview = Preview.of(path, typed)
        return self.page(
            template,
            upload=upload,
            name=path.name,
            preview=preview,
            problem=self.store.without_paths(preview.problem),
            roles=ROLES,
            options=typed_options(),
            tests=tests and (tests, self.store.upload(tests).name),
        )

    def addresses(self) -> dict[str, Callable[..., Any]]:
        """Each address under the token, after its method."""
        model = "/models/{model}"
        return {
            "GET /": self.start,
            "POST /open": self.open,
            "GET /uploads/{upload}": self.columns,
            "POST /uploads/{upload}/read": self.read,
            "POST /uploads/{upload}/fit": self.fit,
            f"GET {model}/columns": self.columns_again,
            f"GET {model}/{{name}}": self.screen,
            f"POST {model}/trust": self.trust,
            f"POST {model}/plan": self.plan,
            f"POST {model}/forecast": self.forecast,
            f"POST {model}/report": self.report,
            f"POST {model}/export/{{name}}": self.export,
            f"POST {model}/input/{{name}}": self.input_file,
            f"POST {model}/save": self.save,
            f"POST {model}/compare": self.compare,
            f"POST {model}/scenarios/{{scenario}}/delete": self.delete_scenario,
            f"POST {model}/delete": self.delete_model,
            f"POST {model}/loop/{{step}}": self.loop,
            f"POST {model}/learn/{{result}}": self.learn,
            "POST /results/{result}/{name}": self.result_file,
        }


def _offered(name: str, offers: Mapping[str, Any]) -> str:
    if name not in offers:
        raise Missing("There is no such thing here.")
    return name
