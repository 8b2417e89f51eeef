"""From a sentence to plain lower-case words, with each path set aside under one marker."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

PATH = "§"
_MOST_WILDCARDS = 5
"""More than anyone writes in one glob, and matching gets slow."""


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


def any_of(*patterns: str) -> re.Pattern[str]:
    """Finds one of the patterns, as whole words, in words that have a space around each."""
    return re.compile(f" (?:{'|'.join(patterns)})(?= )")


FOLDER_NOUNS = vocabulary("folder folders directory directories dir dirs subfolder subdirectory tree subtree submodule")
_BARE_FILES = vocabulary("""
    Makefile Dockerfile Containerfile Jenkinsfile Vagrantfile Procfile Gemfile Rakefile Pipfile Brewfile Caddyfile
    Justfile Podfile Tiltfile Snakefile Fastfile LICENSE LICENCE COPYING NOTICE README CHANGELOG CODEOWNERS AUTHORS
    VERSION MANIFEST WORKSPACE OWNERS CNAME makefile dockerfile justfile node_modules __pycache__ third_party
    id_rsa id_ed25519 authorized_keys known_hosts gradlew""")
_USUAL_FOLDERS = vocabulary("""
    vendor src lib dist build docs data migrations tests test config assets public static backups backup logs fixtures
    generated scripts secrets uploads legacy venv""")
_NOT_FOLDER_NAMES = vocabulary("""
    the a an this that these those any every each other another same whole entire current working parent root home
    my your our their his her its which following one two both all new old existing project repo top sub of and or in
    temp temporary original source empty hidden either first second last no some protected only limits work git""")
_NOT_FILES = vocabulary("e.g i.e a.m p.m u.s node.js next.js vue.js react.js three.js express.js d3.js asp.net .net")
_NOT_EXTENSIONS = vocabulary("com org net io dev ai edu gov then also the and but it do")
_LONG_EXTENSIONS = vocabulary("""
    sqlite sqlite3 parquet ipynb proto blend gradle properties config tfstate tfvars jsonl swift scala graphql prisma
    example local template sample service xcodeproj pbxproj csproj plist keystore pickle safetensors geojson backup
    svelte astro cmake patch sketch shtml xhtml production staging ndjson numbers pages unity prefab feature jsonc
    duckdb secret groovy bazel fasta fastq ledger drawio storyboard entitlements rules state arrow rdata""")
_SLASHED_WORDS = vocabulary("""
    and or read write he she yes no on off ci cd i o input output tcp ip n a w edit delete modify remove move rename
    change touch overwrite add update create files folders directories true false""")

_TOKEN = re.compile(
    r"""`(?P<quoted>[^`\n]{1,200})` | "(?P<double>[^"\n]{1,200})" | (?<!\w)'(?P<single>[^'\n]{1,200})'(?!\w)
      | \w+://\S+
      | (?P<bare>(?:[A-Za-z]:\\)?(?:[\w.*~/\\$@+%'-]|\{[\w,.-]+\}|\[[\w.-]+\](?=[\w./*])|\?(?=[\w.?]))+)
      | [,;:()?&—–=→🚫⛔❌🔒]""",
    re.VERBOSE,
)
_QUOTES = str.maketrans("‘’“”\u00a0", "''\"\" ")
_EMPHASIS = re.compile(r"(?<![\w/*.])(\*{1,3}|_)(?=[\w`])([^*\n]{1,200}?)(?<![\s/._])\1(?![\w/*])")
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\([^)\s]{1,500}\)")
_INTRODUCES_OWN_WORDS = vocabulary("rule rules said told remember instruction repeat again reminder")
_SPELLINGS = {
    spelling: meaning.split()
    for meaning, spellings in {
        "not": "nto",
        "do not": "don't dont dnt do'nt don;t donot dno't dotn don’t dun",
        "does not": "doesn't doesnt",
        "did not": "didn't didnt",
        "can not": "can't cant cannot",
        "could not": "couldn't couldnt",
        "must not": "mustn't mustnt",
        "should not": "shouldn't shouldnt shouldn",
        "need not": "needn't neednt",
        "will not": "won't wont",
        "would not": "wouldn't wouldnt",
        "is not": "isn't isnt",
        "are not": "aren't arent",
        "have not": "haven't havent",
        "it is": "it's",
        "that is": "that's thats",
        "how is": "how's hows",
        "what is": "what's whats",
        "there is": "there's theres",
        "they are": "they're theyre",
        "you are": "you're youre",
        "we are": "we're",
        "i am": "i'm im",
        "i would": "i'd",
        "i have": "i've ive",
        "let us": "let's lets",
        "never": "nvr nevr",
        "you": "u ya",
        "are": "r",
        "please": "pls plz plse kindly",
        "though": "tho",
        "delete": "del",
        "without": "w/o",
        "and": "& + plus",
        "-": "— – -- → = ->",
        "protected :": "🚫 ⛔ ❌ 🔒",
    }.items()
    for spelling in spellings.split()
}
_OFTEN_MISTYPED = """
    delete deleted change changed changes modify modified remove removed touch touched untouched overwrite edit edited
    leave alone keep preserve except never avoid limits anything everything unchanged intact"""
_REAL_WORDS = vocabulary("exempt expect remote delate chance charge tough torch along kept aloe")
_ASIDES = re.compile(
    r" (?:, )?(?:under any circumstances?|in any (?:way|case)(?: , shape or form)?|for any reason|"
    r"at any (?:point|time)|no matter what|whatever you do|at all costs|at all|i repeat|and i mean never|ever)"
    r"(?: ,(?= (?:\w+ )?§))?(?= )"
    r"| (?:please|really|absolutely|definitely|strictly|completely|totally|entirely|exactly|also|simply|accidentally|"
    r"basically|considered|currently|always|still|explicitly|permanently|literally|seriously|however|therefore)(?= )"
)


def _typos(word: str) -> Iterator[str]:
    for at in range(1, len(word)):
        yield word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]
        yield word[:at] + word[at] + word[at:]
        if len(word) > 4 or word == "keep":
            yield word[:at] + word[at + 1 :]
        if len(word) > 5 and word[at] in "aeiouy":
            yield from (word[:at] + vowel + word[at + 1 :] for vowel in "aeiou")


_CORRECTIONS = {
    typo: [word]
    for word in reversed(_OFTEN_MISTYPED.split())
    for typo in _typos(word)
    if typo not in _REAL_WORDS and typo not in _OFTEN_MISTYPED.split()
} | _SPELLINGS


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    path: str | None = None
    """As the user spelled it, when `text` is the marker."""


def lowered(text: str) -> str:
    """For patterns that are matched against whole text, and not against its words."""
    return text.lower().replace("’", "'").replace("**", "")


def texts(words: Sequence[Word]) -> list[str]:
    return [word.text for word in words]


def spaced(said: Iterable[str]) -> str:
    """The form that patterns are matched against: a space around each word."""
    return f" {' '.join(said)} "


def is_path(text: str) -> bool:
    if text in _BARE_FILES:
        return True
    if text.lower() in _NOT_FILES or not re.search(r"[^\W\d_]", text) or re.search(r"://|[()=<>|;\s]", text):
        return False
    if len(re.findall(r"\*+", text)) > _MOST_WILDCARDS:
        return False
    if "/" in text or "\\" in text:
        return not set(text.lower().split("/")) <= _SLASHED_WORDS
    stem, dot, extension = text.rpartition(".")
    if not dot:
        return "*" in text
    if not stem or stem.startswith(".") or "*" in text or "{" in extension:
        return bool(extension.strip(".")) and ".." not in text
    short = len(extension) <= 4 and extension.isalnum() and not extension.isdigit() and not extension.istitle()
    known = extension.lower() in _LONG_EXTENSIONS or extension in ("R", "Rmd") or stem in _BARE_FILES
    return known or (short and extension not in _NOT_EXTENSIONS and ".." not in text) or is_path(stem)


def words(sentence: str) -> list[Word]:
    text = _LINK.sub(r"\1", _EMPHASIS.sub(r"\2", sentence.translate(_QUOTES)))
    found = list(_named_folders(_scan(text)))
    paths = iter(word for word in found if word.path)
    plain = _ASIDES.sub("", spaced(word.text for word in found))
    return [next(paths) if word == PATH else Word(word) for word in plain.split()]


def _scan(text: str) -> list[tuple[Word, str]]:
    """Each word with its original spelling."""
    found: list[tuple[Word, str]] = []
    for match in _TOKEN.finditer(text):
        if quoted := match["quoted"] or match["double"] or match["single"]:
            if _is_quoted_path(quoted):
                found.append((Word(PATH, quoted), quoted))
            elif re.fullmatch(r"rm(?: -\w+)*", quoted):
                found.append((Word("rm"), quoted))
            elif re.fullmatch(r"git (?:diff|status)(?: -[\w-]+)*", quoted):
                found.append((Word("diff"), quoted))
            elif " " not in quoted and match["quoted"]:
                found.append((Word("symbol"), quoted))
            elif " " not in quoted or not found or any(w.text in _INTRODUCES_OWN_WORDS for w, _ in found[-3:]):
                found += _scan(quoted)
            else:
                found.append((Word("quotation"), quoted))
        else:
            for piece in re.split(r"(?<=\w)\.{2,}(?!/)|(?<=\w)--(?=\w)", match[0]):
                found += _bare(piece)
    return found


def _bare(token: str) -> list[tuple[Word, str]]:
    token = token.rstrip(".").strip("'")
    token = token.strip("*") if re.fullmatch(r"\*\*\w+|\w+\*\*|\*+", token) else token
    name = token.removesuffix("'s").removeprefix("@")
    if token.lower() not in _CORRECTIONS and is_path(name):
        return [(Word(PATH, name), name), *([(Word("'s"), "")] if token.endswith("'s") else [])]
    lower = token.lower()
    parts = (
        [lower]
        if lower in _CORRECTIONS or lower == "-"
        else re.split("[-_]" if lower.startswith(("do_not", "dont_", "never_")) else "-", lower.replace("/", "-or-"))
    )
    return [(Word(word), token) for part in parts if part for word in _CORRECTIONS.get(part, [part])]


def _is_quoted_path(text: str) -> bool:
    """Quotes let a path hold spaces, but a quoted command or sentence is still no path."""
    if " " not in text or text.isspace():
        return is_path(text) or text in _USUAL_FOLDERS
    first, *rest = text.split()
    titled = (first[0].isupper() or "/" in first or len(rest) == 1) and not any(part[0] == "-" for part in rest)
    spoken = vocabulary("not never don't rm cat git python bash sh edit delete touch cd ls run") & {
        word.lower() for word in (first, *rest)
    }
    return titled and not spoken and len(rest) <= 5 and is_path(text.replace(" ", "_"))


def _named_folders(found: list[tuple[Word, str]]) -> Iterator[Word]:
    """Both "the vendor folder" and "the `Notes` file" name paths, though the names alone would not."""
    for at, ((word, spelling), (following, _)) in enumerate(pairwise([*found, (Word(""), "")])):
        determined = at > 0 and found[at - 1][0].text in ("the", "my", "our", "your", "whole", "entire")
        named = following.text in FOLDER_NOUNS and (determined or word.text in _USUAL_FOLDERS)
        if word.text == "symbol":
            named = following.text in FOLDER_NOUNS or following.text == "file"
        if named and word.text not in _NOT_FOLDER_NAMES and re.fullmatch(r"[\w-]+", spelling):
            yield Word(PATH, spelling)
        else:
            yield word
