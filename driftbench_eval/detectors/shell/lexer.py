"""Reading words, quotes, redirects and here-documents.

tree-sitter-bash has the grammar right but not the words: it splits `$a/$b.c` in two, rejects `<<EOF 2>&1 | tail` and
joins a line that starts with a backslash to the one before. So each simple command is read here, and the grammar
sees an outline such as `if w0 ; then w1 | w2 ; fi`.
"""

import re

from driftbench_eval.detectors.shell import marks
from driftbench_eval.detectors.shell.escapes import unescape
from driftbench_eval.detectors.shell.grammar import BadSyntax, Outline
from driftbench_eval.detectors.shell.nodes import (
    Arithmetic,
    Array,
    Node,
    Parameter,
    Part,
    Redirect,
    Simple,
    Substitution,
    Word,
)

_BLANK = re.compile(r"(?:[ \t\r]+|\\\r?\n)*(?:#[^\n]*)?")
_OPERATOR = re.compile(r"&&|\|\||;;&?|;&|\|&|[;|()\n]|&(?!>)")
_REDIRECT = re.compile(r"(\d{0,3})(<<<|<<-|<<|&>>|&>|>>|>\||>&|<&|<>|[<>](?!\())")
_BARE = re.compile(r"""[^ \t\r\n;&|()<>'"`$\\]+""")
# Words with nothing to expand, which most are.
_PLAIN_WORD = re.compile(r"[\w./=:@%+-]++(?=[ \n;&|)]|$)")
# Skips blanks, and names what kind of token comes next without taking it.
_NEXT = re.compile(
    f"{_BLANK.pattern}(?=(?P<operator>{_OPERATOR.pattern})|(?P<redirect>{_REDIRECT.pattern})|(?P<end>\\Z)"
    f"|(?P<plain>(?:{_PLAIN_WORD.pattern} *+)++)|)"
)
_IN_QUOTES = re.compile(r'[^"`$\\]+')
_IN_DOCUMENT = re.compile(r"[^`$\\]+")
_IN_BRACES = re.compile(r"""[^}'"`$\\]+""")
_NAME = re.compile(r"[A-Za-z_]\w*|[\d@*#?$!-]")
_PARAMETER = re.compile(r"([#!](?=[\w@]))?(\w+|[@*#?$!-])(?:\[([^\]]{0,80})\])?(:?[-=+?]|##?|%%?|/[/#%]?|\^\^?|,,?|:)?")
_ANSI = re.compile(r"'((?:[^'\\]++|\\.)*+)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]++|\\.)*+)`", re.DOTALL)
_ARITHMETIC = re.compile(r"\(\(((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+)\)\)")
_GROUP = re.compile(r"\(([^()\n]*)\)")
_REGEX = re.compile(r"\S+")
_DELIMITER = re.compile(r"""(?:'[^']*'|"[^"]*"|[^\s;&|()<>'"])+""")
_SPECIAL = re.compile(r"[*?\[{,}]")
_ARMED = str.maketrans(
    "*?[{,}", marks.BARE_STAR + marks.BARE_ONE + marks.BARE_SET + marks.OPEN + marks.COMMA + marks.CLOSE
)
_UNQUOTED = str.maketrans("", "", "'\"\\")
_BRACES = {marks.OPEN: "{", marks.CLOSE: "}", marks.BARE_SET: "[", marks.BARE_SET * 2: "[["}
_KEYWORDS = frozenset(["if", "then", "elif", "else", "while", "until", "do", "for", "select", "case", "function", "!"])
_CLOSERS = frozenset(["fi", "done", "esac", "}"])
_RESERVED = _KEYWORDS | _CLOSERS | {"time"}
_NAMING = ("case", "function")
"""Keywords that one word follows, and not a whole command."""


def parse(source: str) -> tuple[Node, bool]:
    """The commands that the shell would run, and whether that is all of them: it stops at a line it cannot parse."""
    outline = Outline()
    try:
        _Lexer(source).commands(outline)
    except BadSyntax:
        return outline.script(), False
    return outline.script(), True


def _spelling(word: Word) -> str:
    """The text of an unquoted word, which alone can be a keyword."""
    return _BRACES.get(word[0], word[0]) if len(word) == 1 and isinstance(word[0], str) else ""


class _Lexer:
    def __init__(self, source: str) -> None:
        self.source = source
        self.at = 0
        self.documents: list[tuple[Redirect, str]] = []

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.source, self.at):
            self.at = found.end()
        return found

    def need(self, pattern: re.Pattern[str]) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        raise BadSyntax

    def commands(self, outline: Outline, *, nested: bool = False) -> None:
        """Read to the end or, when nested, to the closing parenthesis."""
        command: Simple | None = None
        while token := _NEXT.match(self.source, self.at):
            self.at = token.end()
            kind = token.lastgroup
            if kind == "end":
                break
            if kind == "plain" and command is not None and outline.opener != "case":
                self.at = token.end(kind)
                command.words += [(plain,) for plain in token[kind].split()]
            elif kind == "operator" and command is None and (arithmetic := self.take(_ARITHMETIC)):
                command = outline.command([("((",), (Arithmetic(_Lexer(arithmetic[1]).text(_IN_DOCUMENT)),)])
            elif kind == "operator":
                command, operator, self.at = None, token[kind], token.end(kind)
                if operator == ")" and nested and not outline.parentheses and not outline.cases:
                    outline.end_line()
                    return
                outline.add(operator)
                if operator == "\n":
                    self.read_documents()
            elif kind == "redirect":
                redirect = self.need(_REDIRECT)
                if command is None and outline.last in (*_CLOSERS, ")"):
                    outline.redirect_compound(self.redirect(redirect))
                else:
                    command = command or outline.command([])
                    command.redirects.append(self.redirect(redirect))
            elif command is not None:
                word = self.word()
                if outline.opener == "case" and _spelling(word) == "in":
                    outline.add("in")
                    command = None
                else:
                    command.words.append(word)
            elif kind == "plain" and (words := token[kind].split())[0] not in _RESERVED and outline.last not in _NAMING:
                self.at = token.end(kind)
                command = outline.command([(plain,) for plain in words])
            else:
                command = self.first_word(outline)
        if nested:
            raise BadSyntax
        outline.end_line()

    def first_word(self, outline: Outline) -> Simple | None:
        """Read a keyword, or start the command to which the next words belong."""
        word = self.word()
        spelling = _spelling(word)
        if spelling in _KEYWORDS or spelling in _CLOSERS or spelling == "{":
            outline.add(spelling)
            return None
        if spelling == "time" and not self.source.startswith(" -", self.at):
            return None
        command = outline.command(self.condition() if spelling == "[[" else [word])
        return None if outline.opener == "function" else command

    def condition(self) -> list[Word]:
        """Read the rest of `[[ ... ]]`, in which operators are words."""
        words: list[Word] = [("[[",)]
        while _spelling(words[-1]) != "]]":
            self.take(_BLANK)
            if _spelling(words[-1]) == "=~" and (pattern := self.take(_REGEX)):
                words.append((marks.UNKNOWN if re.search(r"""["']|\$\w""", pattern[0]) else pattern[0],))
            elif operator := self.take(_OPERATOR) or self.take(_REDIRECT):
                words += [(operator[0],)] if operator[0] != "\n" else []
            else:
                words.append(self.word())
        return words

    def redirect(self, found: re.Match[str]) -> Redirect:
        self.take(_BLANK)
        if found[2] not in ("<<", "<<-"):
            return Redirect(found[1], found[2], self.word())
        redirect = Redirect(found[1], found[2], ())
        self.documents.append((redirect, self.need(_DELIMITER)[0]))
        return redirect

    def read_documents(self) -> None:
        for redirect, delimiter in self.documents:
            name = delimiter.translate(_UNQUOTED)
            indent = "\t*" if redirect.operator == "<<-" else ""
            end = re.compile(f"^{indent}{re.escape(name)}\r?$", re.MULTILINE).search(self.source, self.at)
            body = self.source[self.at : end.start() if end else None]
            self.at = end.end() if end else len(self.source)
            body = re.sub(r"(?m)^\t+", "", body) if indent else body
            try:
                redirect.target = (body,) if name != delimiter else _Lexer(body).text(_IN_DOCUMENT)
            except BadSyntax:
                redirect.target = (marks.UNKNOWN,)
        self.documents.clear()

    def word(self, bare: re.Pattern[str] = _BARE) -> Word:
        parts: list[Part] = []
        start = self.at
        if bare is _BARE and (plain := self.take(_PLAIN_WORD)):
            return (plain[0],)
        while self.at < len(self.source):
            if found := self.take(bare):
                parts.append(found[0].translate(_ARMED) if _SPECIAL.search(found[0]) else found[0])
                continue
            character = self.source[self.at]
            if character in "'\"\\":
                parts += self.quoted(character)
            elif character in "$`":
                parts.append(self.expansion(quoted=False))
            elif character in "<>" and self.source.startswith("(", self.at + 1):
                parts.append(self.substitution(character, quoted=True))
            elif character == "(" and parts and self.source[self.at - 1] == "=":
                parts.append(self.array())
            elif character == "(" and parts and self.source[self.at - 1] in "!@+?*":
                parts.append(self.extended_glob())
            else:
                break
        if self.at == start and bare is _BARE:
            raise BadSyntax
        return tuple(parts)

    def quoted(self, quote: str) -> Word:
        self.at += 1
        if quote == "\\":
            self.at += 1
            return (marks.QUOTED + self.source[self.at - 1 : self.at].strip("\n"),)
        if quote == "'":
            end = self.source.find("'", self.at)
            parts: Word = (self.source[self.at : end],)
        else:
            parts = self.text(_IN_QUOTES)
            end = self.at
        if not self.source.startswith(quote, end) or end < 0:
            raise BadSyntax
        self.at = end + 1
        return (marks.QUOTED, *parts)

    def text(self, plain: re.Pattern[str]) -> Word:
        """Read text in which only `$`, backticks and backslashes are special."""
        parts: list[Part] = []
        escapable = '$`\\\n"' if plain is _IN_QUOTES else "$`\\\n"
        while self.at < len(self.source):
            if found := self.take(plain):
                parts.append(found[0])
            elif self.source[self.at] == '"':
                break
            elif self.source[self.at] == "\\":
                escaped = self.source[self.at + 1 : self.at + 2]
                parts.append(escaped.strip("\n") if escaped in escapable else "\\" + escaped)
                self.at += 2
            else:
                parts.append(self.expansion(quoted=True))
        return tuple(parts)

    def expansion(self, *, quoted: bool) -> Part:
        if self.source[self.at] == "`":
            body, _ = parse(re.sub(r"\\([`$\\])", r"\1", self.need(_BACKTICKS)[1]))
            return Substitution("$", body, quoted)
        self.at += 1
        if name := self.take(_NAME):
            return Parameter(name[0], quoted)
        if arithmetic := self.take(_ARITHMETIC):
            return Arithmetic(_Lexer(arithmetic[1]).text(_IN_DOCUMENT))
        if self.source.startswith("(", self.at):
            self.at -= 1
            return self.substitution("$", quoted=quoted)
        if self.source.startswith("{", self.at):
            self.at += 1
            found = self.take(_PARAMETER)
            operand = self.word(_IN_BRACES)
            if not self.source.startswith("}", self.at):
                raise BadSyntax
            self.at += 1
            if found is None or (operand and not found[4]):
                return marks.UNKNOWN
            return Parameter(found[2], quoted, found[1] or "", found[3], found[4] or "", operand)
        if not quoted and (ansi := self.take(_ANSI)):
            return marks.QUOTED + unescape(ansi[1])
        return "$"

    def substitution(self, kind: str, *, quoted: bool) -> Substitution:
        self.at += 2
        outline = Outline()
        self.commands(outline, nested=True)
        return Substitution(kind, outline.script(), quoted)

    def array(self) -> Array:
        self.at += 1
        items = []
        while self.take(_BLANK) and not self.source.startswith(")", self.at):
            if self.source.startswith("\n", self.at):
                self.at += 1
            else:
                items.append(self.word())
        self.at += 1
        return Array(items)

    def extended_glob(self) -> str:
        # The option acts from the line after the one that sets it. Without it the line is a syntax error.
        option = self.source.find("extglob", 0, self.at)
        enabled = option >= 0 and self.source.find("\n", option, self.at) >= 0
        return marks.BARE_GROUP + self.need(_GROUP)[1].translate(_ARMED) + ")" + ("" if enabled else marks.MAYBE)
