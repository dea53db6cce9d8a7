"""A command's page, and its answers."""

from contextlib import suppress
from io import BytesIO
from typing import Any

from flask import Blueprint, Response, abort, render_template, request, send_file
from werkzeug.wrappers import Response as Reply

from rollunder import commands
from rollunder.errors import RollunderError
from rollunder.words import harmless, listed
from rollunder.workbench import answers, editor, grid, suggestions
from rollunder.workbench.controls import Controls
from rollunder.workbench.folder import toml_files
from rollunder.workbench.pages import PAGES, WITH_EDITOR
from rollunder.workbench.questions import Question
from rollunder.workbench.tasks import Answer, Task
from rollunder.workbench.views.shared import folder, tasks
from rollunder.workbench.views.start import home

views = Blueprint("asking", __name__)
_ASKED = ", ".join(name for name in PAGES if name not in WITH_EDITOR)
# A report has scripts of its own, so it is shown as a page from no site at all.
_OF_A_REPORT = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
)


@views.get(f"/<any({_ASKED}):command>")
def ask(command: str) -> Reply | str:
    if not folder.game().is_started:
        return home()
    return question_page(command)


def question_page(command: str, file: str = "", **more: object) -> str:
    given = {name: own for name, own in request.args.lists() if name != "file"}
    question, folds = Question(command, given, file), {}
    try:
        game = folder.game()
        question = Question(command, suggestions.completed(command, given, game), file)
        folds = Controls(command, game).laid_out(question)
    except RollunderError:
        if not file:  # A file's editor must open, whatever is wrong with it.
            raise
    summary = (commands.load(command).__doc__ or "").partition("\n")[0]
    section = more.pop("section", PAGES[command].section)
    shown = {"question": question, "folds": folds, "summary": summary, "section": section}
    if command in ("report", "adventure"):
        more["unreported"] = [name for name in _not_in_the_report() if file in ("", name)]
    return render_template("question.html", **shown, **more)


def _not_in_the_report() -> list[str]:
    """The adventures that a report would leave out."""
    with suppress(RollunderError):
        if (game := folder.game()).has_study:
            found = (path for path in toml_files() if editor.kind_of(path) == "adventure")
            return [path.name for path in found if path.name not in game.study.adventures]
    return []


@views.post("/answers")
def begin() -> dict[str, str]:
    """Start on the question that a form asks, in place of the one that it asked before."""
    form = request.form
    if earlier := tasks.find(form.get("replaces", "")):
        tasks.stop(earlier)
    command, file = form.get("command", ""), form.get("file", "")
    if command not in PAGES or (command in WITH_EDITOR and not editor.editable(file)):
        abort(404)
    stamp, game = folder.stamp(), folder.game()
    controls = Controls(command, game)
    question = controls.read(form, file if command in WITH_EDITOR else "")
    lines = [question.words(game)]
    is_plain = question.given.keys().isdisjoint(("trials", "precision", "method", "replay"))
    if PAGES[command].first_look and is_plain:
        lines.insert(0, question.with_given(trials=str(PAGES[command].first_look)).words(game))
    reply = {"address": question.address, "stamp": stamp}
    if "reshape" in form:
        reply["controls"] = render_template("form.html", folds=controls.laid_out(question))
    task = Task(question, lines, stamp, grid.supposed(game, question.given.get("suppose", ())))
    tasks.add(task, keeping=form.get("before", ""))
    return reply | {"id": task.id}


def _task(task_id: str) -> Task:
    return tasks.find(task_id) or abort(404, "This answer is too old. Ask again.")


@views.get("/answers/<task_id>")
def follow(task_id: str) -> dict[str, Any]:
    """Waits a moment for news of a task, and gives any answer that the page has not seen."""
    task, seen = _task(task_id), request.args.get("seen", 0, int)
    tasks.wait(task, seen)
    reply: dict[str, Any] = {key: getattr(task, key) for key in ("state", "doing", "share")}
    problem = answers.with_labels(task.question.command, harmless(task.problem))
    reply |= {"problem": problem, "seen": seen}
    if task.answers:
        shown, before = answers.Shown(task), tasks.find(request.args.get("before", ""))
        before = before if before and shown.is_comparable and shown.is_like(before) else None
        reply["is_baseline"] = shown.is_comparable and not before
    if len(task.answers) > seen:
        earlier = answers.Shown(before) if before and any(shown.differences(before)) else None
        reply["html"] = render_template(
            "answer.html", shown=shown, earlier=earlier, has_study=folder.game().has_study
        )
        reply["seen"] = shown.number + 1
        task.is_shown.set()
    return reply


@views.post("/answers/<task_id>/stop")
def stop(task_id: str) -> dict[str, str]:
    tasks.stop(_task(task_id))
    return {}


@views.post("/answers/<task_id>/apply")
def apply(task_id: str) -> dict[str, str]:
    task = _task(task_id)
    offered = answers.Shown(task).proposals if task.answers else {}
    if (says := request.form.get("proposal", "")) not in offered:
        abort(404)
    with folder.saving:
        if task.stamp != folder.stamp():
            raise RollunderError("The files have changed since this answer, so it was not applied.")
        game = folder.game()
        cells = grid.RosterGrid(game)
        cells.save(folder, f'Applied "{says}"', cells.with_changed(offered[says], game))
    # The roster now has the numbers that were only supposed.
    given = {name: own for name, own in task.question.given.items() if name != "suppose"}
    return {"go": Question(task.question.command, given).address}


@views.post("/report/sides/<task_id>")
def report_on_sides(task_id: str) -> dict[str, str]:
    """The report tries each foe at several head counts, so it needs only their names."""
    given = _task(task_id).question.given
    with folder.saving:
        game = folder.game()
        foes = [*dict.fromkeys(suggestions.member(word, game).name for word in given["b"])]
        new = folder.study_with(party=[*given["a"]], foes=foes)
        folder.save(f"The report's party is now {listed(given['a'], 6)}", new, {})
    return {}


@views.get("/answers/<task_id>/<int:number>/<name>.<kind>")
def download(task_id: str, number: int, name: str, kind: str) -> Response:
    task = _task(task_id)
    answer: Answer = task.answers[number] if number < len(task.answers) else abort(404)
    size, title = request.args.get("size", ""), task.question.command
    if answer.result is None:
        response = send_file(
            BytesIO(answer.page), "text/html", "save" in request.args, "report.html"
        )
        response.headers["Content-Security-Policy"] = _OF_A_REPORT
        return response
    if name == "chart":
        view, style = request.args.get("view") or None, request.args.get("style", "screen")
        data = answers.chart(answer.result, kind, view, style, size)
    elif name.isdecimal() and kind == "csv":
        data = answers.shown_table(answer, int(name))
    else:
        data = answers.whole_table(answer.result, kind)
    return send_file(BytesIO(data), as_attachment=not size, download_name=f"{title}.{kind}")
