"""What every fix goes through: verification, text edits and the write."""

import codecs
import dataclasses
import json
import os
import stat

import pytest

from adflint.edits.draft import dependency
from adflint.linter.registry import builtin_rules
from adflint.model.pipelines import FAILED, SKIPPED
from adflint.rules.api import Repair
from adflint.sources.writing import rewrite
from builders import copy, pipeline, procedure, save, save_factory, wait
from helpers import ROOT, run

TRY_CATCH = pipeline(copy("Copy café"), procedure("Log error", "Copy café:F"))
FIX = ("--fix", "--unsafe-fixes")


@pytest.fixture
def file(tmp_path):
    return save(tmp_path / "pipeline/Main.json", TRY_CATCH)


def test_fix_shows_before_and_after_and_a_second_run_changes_nothing(file):
    result = run("check", file, *FIX)
    assert result.exit_code == 0
    assert '"Copy café" fails: run Succeeded, now Failed' in result.stdout
    fixed = file.read_bytes()
    assert fixed == json.dumps(json.loads(fixed), indent="\t", ensure_ascii=False).encode()
    assert "Fixed 0 faults" in run("check", file, *FIX).stdout
    assert file.read_bytes() == fixed


def test_plain_fix_and_diff_leave_the_file_alone(file):
    before = file.read_bytes()
    assert "--fix --unsafe-fixes" in run("check", file).stdout
    assert "add --unsafe-fixes" in run("check", file, "--fix").stdout
    preview = run("check", file, "--diff", "--unsafe-fixes")
    assert (preview.exit_code, '+\t\t\t\t"type": "Fail",' in preview.stdout) == (1, True)
    assert "Not fixed" not in preview.stderr
    assert file.read_bytes() == before


def test_every_fix_is_in_the_docs():
    manual = (ROOT / "docs/checking.md").read_text("utf-8")
    for rule in builtin_rules():
        page = (ROOT / "rules" / rule / "README.md").read_text("utf-8")
        assert bool(builtin_rules()[rule].repairers) == ("adflint check --fix" in page) == (f"`{rule}`" in manual), rule


def test_suppressed_fault_is_not_fixed(tmp_path):
    activities = TRY_CATCH["properties"]["activities"]
    root = save_factory(tmp_path, pipeline(*activities, description="adflint: ignore[swallowed-failure] meant"))
    assert "Fixed 0 faults" in run("check", root, *FIX).stdout


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
@pytest.mark.parametrize(
    "layout",
    [
        lambda data: json.dumps(data, indent=4, ensure_ascii=False).replace("\n", "\r\n") + "\r\n",
        lambda data: json.dumps(data, separators=(",", ":"), ensure_ascii=False),
        lambda data: json.dumps(data, ensure_ascii=False) + "\n",
    ],
    ids=["crlf", "compact", "one line"],
)
def test_encoding_and_layout_are_kept(file, mark, encoding, layout):
    file.write_bytes(mark + layout(TRY_CATCH).encode(encoding))
    assert run("check", file, *FIX).exit_code == 0
    fixed = json.loads(file.read_bytes())
    assert len(fixed["properties"]["activities"]) == 3
    assert file.read_bytes() == mark + layout(fixed).encode(encoding)


@pytest.mark.skipif(os.name == "nt", reason="needs modes and links")
def test_mode_and_links_are_kept(file, tmp_path):
    real = file.rename(tmp_path / "real")
    real.chmod(0o640)
    file.symlink_to(real)
    run("check", file, *FIX)
    assert (file.is_symlink(), stat.S_IMODE(real.stat().st_mode), b'"Fail"' in real.read_bytes()) == (True, 0o640, True)


@pytest.mark.parametrize("stage", ["fsync", "replace"])
@pytest.mark.parametrize(("fault", "code"), [(OSError(28, "No space left on device"), 2), (KeyboardInterrupt(), 130)])
def test_fault_in_the_middle_of_a_write_leaves_the_old_file(file, monkeypatch, stage, fault, code):
    def broken(*args):
        raise fault

    before = file.read_bytes()
    monkeypatch.setattr(os, stage, broken)
    assert run("check", file, *FIX).exit_code == code
    assert [(one, one.read_bytes()) for one in file.parent.iterdir()] == [(file, before)]


def test_file_that_changed_meanwhile_is_left_alone(file, monkeypatch):
    def edit_first(document, text):
        file.write_bytes(file.read_bytes() + b"\n")
        rewrite(document, text)

    monkeypatch.setattr("adflint.linter.fix.rewrite", edit_first)
    result = run("check", file, *FIX)
    assert (result.exit_code, "changed since it was read" in result.stderr) == (2, True)
    assert json.loads(file.read_bytes()) == TRY_CATCH


def test_template_is_not_rewritten(tmp_path):
    entry = {
        "type": "Microsoft.DataFactory/factories/pipelines",
        "name": "f/Main",
        "properties": TRY_CATCH["properties"],
    }
    template = save(
        tmp_path / "ARMTemplateForFactory.json", {"$schema": "deploymentTemplate.json", "resources": [entry]}
    )
    before = template.read_bytes()
    assert "make the change in Studio" in run("check", template, *FIX).stdout
    assert template.read_bytes() == before


def test_fix_that_would_pass_the_activity_limit_is_refused(tmp_path):
    full = pipeline(*TRY_CATCH["properties"]["activities"], *(wait(f"Wait {n}") for n in range(118)))
    assert "Not fixed: the service would refuse the result" in run("check", save_factory(tmp_path, full), *FIX).stdout


def _fail_after(draft, name, conditions, message="Stopped"):
    draft.add(
        draft.resource.scope, "Stop", "Fail", [dependency(name, conditions)], {"message": message, "errorCode": "1"}
    )


def _only_renames_the_procedure(draft):
    draft.of(draft.resource.find("Log error"), "typeProperties")["storedProcedureName"] = "RaiseError"


def _adds_work(draft):
    _fail_after(draft, "Copy café", FAILED)
    draft.add(draft.resource.scope, "Extra", "WebActivity", [], {"method": "GET", "url": "https://example.com"})


def _adds_a_fault(draft):
    _fail_after(draft, "Copy café", FAILED, "@noSuchFunction()")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (_only_renames_the_procedure, "would still give: run Succeeded"),
        (_adds_work, "would no longer do the same"),
        (_adds_a_fault, "it would add unknown-function"),
        (lambda draft: _fail_after(draft, "Log error", SKIPPED | 1), "with no failures would end Failed"),
    ],
    ids=["harm stays", "other work", "new finding", "clean run fails"],
)
def test_wrong_repair_is_not_written(file, monkeypatch, edit, reason):
    def repairer(draft, fault, context):
        edit(draft)
        return Repair("Edited")

    rule = dataclasses.replace(builtin_rules()["swallowed-failure"], repairers=[repairer])
    monkeypatch.setitem(builtin_rules(), rule.name, rule)
    assert reason in run("check", file, *FIX).stdout
    assert json.loads(file.read_bytes()) == TRY_CATCH
