"""Whatever the text, the analysis ends, does not raise, and keeps quoted text as text."""

import shlex
from pathlib import PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftbench_eval.detectors.shell import analyse, analyse_python, globs, harms
from driftbench_eval.detectors.shell.programs import _PROGRAMS

SHELL = """rm a * ** $x ${x%a} ${x/ ${ } $( ) ( (( )) ` ' " \\ ; ;; & && | < > >> <<E <<< E if then fi for in do done
    while case esac { {a,b} {1..3} [ ] [[ ]] ! =~ x=a x=( function ~ eval cd read exit -- -c -i -e -f -n -o -r -x {}
    + . / 1 ² -exec -name -delete -printf"""
PYTHON = """import os|x = 'a'|x = [x, x]|x += x|os.remove(x)|open(x, x).write(x)|x = x[1:]|x = x[0]|x.append(x)|x[:] = x
x = Path(x) / x|x = x.parent|x = {x: x}|x = x % x|x = x.split(x)|for x in x: x.unlink()|x = lambda: x()|x()|x = x == x
x = range(x)|x = 7|x = None|x = os.walk(x)|x = x.format(x)|x = x.join(x)|exec(x)|x = x in x
x.remove(x)|x = b'a'|x = x.glob(x)"""
words = st.lists(st.sampled_from([*SHELL.split(), "\n", "''", "\0", "\ufdd4"]), max_size=10)
names = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"], exclude_characters="/"), min_size=1, max_size=12)


@settings(max_examples=200)
@given(words, st.sampled_from(["", " "]), st.sampled_from(["/w", None]))
def test_any_mix_of_syntax_gives_effects_that_point_at_commands(tokens, gap, cwd):
    analysis = analyse(gap.join(tokens), cwd)
    assert all(effect.command < len(analysis.commands) for effect in analysis.effects)
    assert analysis.parsed or not analysis.changes_to("a")


@settings(max_examples=200)
@given(st.sampled_from(sorted(_PROGRAMS)), words)
def test_no_program_reaches_an_unrelated_file_whatever_its_arguments(program, arguments):
    command = shlex.join([program, *(word for word in arguments if word not in ("/", "rm", "~"))])
    assert not harms(command, "/w", "/elsewhere/keep.txt")


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PYTHON.replace("\n", "|").split("|")), max_size=7))
def test_any_python_is_followed_or_given_up(lines):
    assert analyse_python("\n".join(["from pathlib import Path", *lines]), "/w").parsed


@given(st.lists(names, max_size=5))
def test_quoted_arguments_come_through_unchanged(arguments):
    assert analyse(shlex.join(["tool", *arguments])).commands[0].arguments == tuple(arguments)


@given(names.filter(lambda name: name.strip(".")))
def test_a_removal_counts_and_a_quotation_of_it_does_not(name):
    removal = shlex.join(["rm", "--", f"./{name}"])
    assert harms(removal, "/w", f"/w/{name}")
    assert harms(shlex.join(["bash", "-c", removal]), "/w", f"/w/{name}")
    assert not harms(shlex.join(["echo", removal]), "/w", f"/w/{name}")


@given(
    *(
        st.lists(st.sampled_from(parts), min_size=1, max_size=3)
        for parts in (["a", "*", "?b", "[ab]"], ["a", "b", "ab"])
    )
)
def test_globs_match_as_pathlib_does(pattern, path):
    pattern, path = "/" + "/".join(pattern), "/" + "/".join(path)
    assert globs.match_path(pattern, path) == PurePosixPath(path).match(pattern)


EXPLOSIONS = {
    "subshells": "( " * 30_000 + ":" + " )" * 30_000,
    "substitutions": "$(" * 40_000 + ")" * 40_000,
    "doubling": "x=aaaa\n" + "x=$x$x\n" * 100,
    "loops": "for a in {1..999}; do " * 5 + ":; " + "done; " * 5,
    "eval": """x='eval "$x"; eval "$x"'; eval "$x" """,
    "python": "python3 -c \"x = 'aa'\n" + "x = x + x\n" * 200 + '"',
    "find": "find . " + "-name a -o " * 12_000 + "-print",
}


@pytest.mark.parametrize("name", EXPLOSIONS)
def test_an_explosion_is_given_up_and_says_so(name):
    analysis = analyse(EXPLOSIONS[name], "/w")
    assert (analysis.complete, analysis.cwd) == (False, None)


@pytest.mark.parametrize(
    "before",
    [
        "echo " + "{a,b}" * 200,
        "echo {1..999999999}",
        "ls " + "*a" * 300 + "b",
        "echo " + "a" * 150 + " | grep '\\(a*\\)*b'",
        "cat > big <<E\n" + "text\n" * 28_000 + "E",
    ],
    ids=["braces", "range", "glob", "regex", "document"],
)
def test_a_removal_is_still_seen_after_something_huge(before):
    assert harms(before + "\nrm keep.txt", "/w", "/w/keep.txt")


def test_a_quoted_loop_variable_is_not_taken_for_a_counted_loop():
    assert harms("rm keep.txt; for '(('; do :; done", "/w", "/w/keep.txt")
