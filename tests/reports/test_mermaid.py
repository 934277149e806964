"""`adflint simulate --format mermaid`"""

import re

import pytest

from builders import call, copy, fail, for_each, pipeline, save, save_factory, web
from helpers import run


def chart(path, *options):
    result = run("simulate", path, "--format", "mermaid", *options)
    assert result.exit_code == 0
    return result.stdout


def test_arrows_that_were_not_met_are_dotted(tmp_path):
    main = pipeline(copy("Load"), copy("Merge", "Load"), web("Tell", "Load:FK"))
    lines = [line.strip() for line in chart(save(tmp_path / "one.json", main), "--fail", "Load").splitlines()]
    assert lines[:7] == [
        "flowchart LR",
        'n1["Load<br>Failed"]',
        'n2["Merge<br>Skipped"]',
        'n3["Tell<br>Succeeded"]',
        "n1 -.->|On success| n2",
        "n1 -->|On fail| n3",
        "n1 -.->|On skip| n3",
    ]
    assert lines[7].startswith('result(["Run of Main<br>Failed<br>')
    assert "linkStyle 1 stroke:#c42b2b,stroke-width:2px" in lines


def test_loop_shows_the_iteration_that_failed_with_its_child(tmp_path):
    main = pipeline(for_each("Each", "@range(0, 3)", [call("Run", "Child")], isSequential=True))
    root = save_factory(tmp_path, main, pipeline(copy("Load"), name="Child"))
    scenario = '{"activities": {"Load": [{"status": "Succeeded"}, {"status": "Failed"}, {"status": "Succeeded"}]}}'
    text = chart(root, "--pipeline", "Main", "--scenario", scenario)
    assert re.findall(r'n\d\["(.*)"\]', text) == [
        "Each · Failed · item 2 of 3",
        "Run · Failed · pipeline Child",
        "Load<br>Failed",
    ]


@pytest.mark.parametrize(
    "name",
    ['a"] --> b["', "<img src=x>", "`**a**` _b_", "%%{init: {}}%%", "#35; $$x$$ fa:fa-car \\n", "direction TB", "- a"],
)
def test_names_stay_text(tmp_path, name):
    (label,) = re.findall(r'n1\["(.*)<br>Succeeded"\]', chart(save(tmp_path / "one.json", pipeline(copy(name)))))
    decoded = re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label)
    assert decoded.replace("\u200b", "") == name
    assert not re.search(r"\$\$|:fa-|\\n", decoded)
    assert not re.search(r'["<`*%$:]|direction |^-|\b_', label)


def test_large_run_stays_within_mermaids_limits_and_keeps_the_failure(tmp_path):
    chain = [copy(f"Step {number}", f"Step {number - 1}" * bool(number)) for number in range(30)]
    main = pipeline(*(call(f"Call {number}", "Child") for number in range(30)), call("Last", "Bad"))
    bad = pipeline(*chain, fail("Stop", "Step 29"), name="Bad")
    text = chart(save_factory(tmp_path, main, pipeline(*chain, name="Child"), bad), "--pipeline", "Main")
    assert len(text) < 50_000
    assert text.count("->") < 500
    assert "Stop<br>Failed" in text
    assert "inner steps left out" in text


def test_secret_is_hidden_and_a_refused_run_is_drawn(tmp_path):
    main = pipeline(copy("Load", "Zx81hQw7Lm2R"), parameters={"key": ("SecureString", "Zx81hQw7Lm2R")})
    text = chart(save(tmp_path / "one.json", main))
    assert "Rejected" in text
    assert "#42;#42;#42;" in text
    assert "Zx81hQw7Lm2R" not in text
