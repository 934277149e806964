"""The exact result of each fix to an expression."""

import pytest

from builders import expr, pipeline, procedure, return_values
from fix_checks import assert_fixed, assert_left

MODE = "pipeline().parameters.mode"
PARAMETERS = {"mode": ("String", "full"), "target-folder": ("String", "in"), "size": ("Int", 7)}


def logging(text, **parameters):
    return pipeline(procedure("Write log", note=text), parameters=PARAMETERS | parameters)


@pytest.mark.parametrize(
    ("rule", "bad", "good"),
    [
        ("expression-syntax", "@concat(‘a’, “b”, ’c’, ‘d')", "@concat('a', 'b', 'c', 'd')"),
        ("expression-syntax", "@concat('it’s ', ‘’, “it's”)", "@concat('it’s ', '', 'it''s')"),
        ("expression-syntax", "‘Day’ @{utcNow(‘dd’)}", "‘Day’ @{utcNow('dd')}"),
        ("expression-syntax", f'@concat(@{MODE}, "a@b")', f"@concat({MODE}, 'a@b')"),
        ("expression-syntax", f"@concat(@{{toUpper(@{{{MODE}}})}}, '}}')", f"@concat(toUpper({MODE}), '}}')"),
        ("expression-syntax", f"In @{{@{MODE}}}", f"In @{{{MODE}}}"),
        ("expression-syntax", "@pipeline().parameters.target-folder", "@pipeline().parameters['target-folder']"),
        ("expression-syntax", "@pipeline.parameters.mode", f"@{MODE}"),
        ("expression-syntax", "@pipeline.RunId", "@pipeline().RunId"),
        ("unevaluated-expression", f"toUpper({MODE})", f"@toUpper({MODE})"),
        ("unevaluated-expression", f" @{MODE}", f"@{MODE}"),
        ("unevaluated-expression", f"In {{@{MODE}}} at @utcNow()", f"In @{{{MODE}}} at @{{utcNow()}}"),
        ("unevaluated-expression", f"@{MODE} ".join(["In ", "or ", ""]), f"In @{{{MODE}}} or @{{{MODE}}} "),
        ("unevaluated-expression", f"@concat('In @{{{MODE}}} mode', '.')", f"@concat('In ', {MODE}, ' mode', '.')"),
        ("unevaluated-expression", f"@concat('@{{{MODE}}}', '.')", f"@concat({MODE}, '.')"),
        ("unevaluated-expression", "@concat('On @utcNow(''dd'')', '.')", "@concat('On ', utcNow('dd'), '.')"),
        ("date-format", "@utcNow('YYYY-mm-DD HH:MM')", "@utcNow('yyyy-MM-dd HH:mm')"),
        (
            "date-format",
            "@{utcNow('YYYY')}/@{utcNow('DD')}/@{utcNow('YYYY')}",
            "@{utcNow('yyyy')}/@{utcNow('dd')}/@{utcNow('yyyy')}",
        ),
        ("unknown-function", f"@upper({MODE})", f"@toUpper({MODE})"),
        ("unknown-function", f"@toString(len({MODE}))", f"@string(length({MODE}))"),
        ("unknown-function", f"@concat(upper({MODE}), lower({MODE}))", f"@concat(toUpper({MODE}), toLower({MODE}))"),
        ("unknown-function", f"@concat(upper({MODE}), upper('a'))", f"@concat(toUpper({MODE}), toUpper('a'))"),
    ],
)
def test_safe_fix(tmp_path, rule, bad, good):
    assert_fixed(tmp_path, rule, logging(bad), logging(good), safe=True)


@pytest.mark.parametrize(
    ("rule", "bad", "good"),
    [
        ("date-format", "@utcNow('yyyyMMdd hh:mm')", "@utcNow('yyyyMMdd HH:mm')"),
        ("date-format", "@utcNow('YYYY hh:mm')", "@utcNow('yyyy HH:mm')"),
        ("date-format", "@utcNow('H')", "@utcNow('%H')"),
        ("unknown-function", "@string(divide(7, 2))", "@string(div(7, 2))"),
        ("unknown-function", "@upper(now())", "@toUpper(utcNow())"),
        ("unknown-function", "@now()", "@utcNow()"),
        ("backslash-escape", f"@concat({MODE}, '\\r\\n')", f"@concat({MODE}, decodeUriComponent('%0D%0A'))"),
        (
            "backslash-escape",
            f"@replace(replace({MODE}, '\\n', ' '), '\\t', ' ')",
            f"@replace(replace({MODE}, decodeUriComponent('%0A'), ' '), decodeUriComponent('%09'), ' ')",
        ),
        (
            "invalid-time-zone",
            "@convertFromUtc(utcNow(), 'W Europe Standard Time')",
            "@convertFromUtc(utcNow(), 'W. Europe Standard Time')",
        ),
    ],
)
def test_unsafe_fix(tmp_path, rule, bad, good):
    assert_fixed(tmp_path, rule, logging(bad, mode="String"), logging(good, mode="String"))


@pytest.mark.parametrize(
    ("rule", "bad", "reason"),
    [
        ("expression-syntax", "@concat(‘it’s’, 'a')", "more than one way"),
        ("expression-syntax", "@concat(‘a’ + 'b')", "more than one way"),
        ("expression-syntax", '@json("{\\"a\\": 1}")', "more than one way"),
        ("expression-syntax", f"@concat(@{{{MODE}, 'a')", "more than one way"),
        ("expression-syntax", "@concat('a', @example)", "lost its quotes"),
        ("expression-syntax", "@string(pipeline().parameters.size-1)", "a minus"),
        ("expression-syntax", "@concat(mode, 'a')", "a parameter, a variable or a text"),
        ("unknown-function", "@addMonths(utcNow(), 1)", "no function does the same"),
        ("unknown-function", "@currentUTC('Asia/Tokyo')", "no function does the same"),
        ("invalid-time-zone", "@convertFromUtc(utcNow(), 'CST')", "more than one time zone"),
    ],
)
def test_what_has_several_readings_is_left(tmp_path, rule, bad, reason):
    assert_left(tmp_path, rule, logging(bad), reason)


@pytest.mark.parametrize(
    ("rule", "bad", "good", "safe"),
    [
        ("unknown-function", "@upper('a')", "@toUpper('a')", True),
        ("date-format", "@utcNow('H')", "@utcNow('%H')", False),
        ("invalid-time-zone", "@convertFromUtc(utcNow(), 'U.T.C.')", "@convertFromUtc(utcNow(), 'UTC')", False),
    ],
)
def test_faults_behind_the_first_failure_are_fixed_too(tmp_path, rule, bad, good, safe):
    bad, good = (
        pipeline(procedure("First", a=text, b=text), procedure("Second", "First", a=text)) for text in (bad, good)
    )
    assert_fixed(tmp_path, rule, bad, good, safe)


def test_format_in_a_default_is_corrected_there(tmp_path):
    bad, good = (logging(f"@utcNow({MODE})", mode=("String", pattern)) for pattern in ("YYYYMMDD", "yyyyMMdd"))
    output = assert_fixed(tmp_path, "date-format", bad, good, safe=True)
    assert "utcNow() gives 'YYYY03DD', now utcNow() gives '20260317'" in output


def test_format_that_a_database_also_gets_is_left(tmp_path):
    bad = logging(f"TO_DATE('@{{utcNow({MODE})}}', '@{{{MODE}}}')", mode=("String", "YYYYMMDD"))
    assert_left(tmp_path, "date-format", bad, "also used where its letters may be right")


def test_return_value_becomes_an_expression(tmp_path):
    bad, good = (
        pipeline(return_values("Return", mode=text), parameters=PARAMETERS)
        for text in (f"trim({MODE})", f"@trim({MODE})")
    )
    bad["properties"]["activities"][0]["typeProperties"]["value"][0]["value"]["type"] = "String"
    assert_fixed(tmp_path, "unevaluated-expression", bad, good, safe=True)


def test_marked_text_is_not_marked_twice(tmp_path):
    bad = logging(expr(f"@{MODE}") | {"value": MODE})
    assert_fixed(tmp_path, "unevaluated-expression", bad, logging(f"@{MODE}"), safe=True)
