"""From an outline of a command line to its tree, by way of tree-sitter-bash."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import tree_sitter
import tree_sitter_bash

from driftbench_eval.detectors.shell import nodes
from driftbench_eval.detectors.shell.nodes import Node, Redirect, Sequence, Simple, Word
from driftbench_eval.detectors.shell.world import TooMuchWork

_BASH = tree_sitter.Language(tree_sitter_bash.language())
_NESTING = dict.fromkeys(["if", "case", "for", "select", "while", "until", "{"], 1)
_NESTING |= dict.fromkeys(["fi", "esac", "done", "}"], -1)
_CONTINUES_LINE = ("&&", "||", "|", "|&")
# In one top-level command. Recovery from errors takes time that grows faster than the input.
_MOST_TOKENS = 10_000
_MOST_REMEMBERED = 64


class BadSyntax(Exception):
    """The shell would refuse the line."""


def _tree(outline: str) -> tree_sitter.Node:
    return tree_sitter.Parser(_BASH).parse(outline.encode()).root_node


_remembered_tree = lru_cache(maxsize=256)(_tree)
"""Few short outlines differ, so most commands need no parsing."""


class Outline:
    """Keywords and operators, with a numbered stand-in for each simple command. It is parsed a line at a time."""

    def __init__(self) -> None:
        self.lines: list[Node] = []
        """The lines that are complete and sound."""
        self.parentheses = self.cases = self.blocks = 0
        self._start_line()

    def _start_line(self) -> None:
        self.tokens: list[str] = []
        self.length = 0
        self.last = ""
        self.opener = ""
        """The token before the latest simple command."""
        self.commands: list[Simple] = []
        self.redirects: dict[int, list[Redirect]] = {}
        """Those of compound commands, by the offset at which the command ends."""

    def add(self, token: str) -> None:
        if token == "\n" and not self._is_open():
            self.end_line()
        elif token != "\n" or self.last != "\n":
            self.blocks += _NESTING.get(token, 0)
            self.cases += (token == "case") - (token == "esac")
            # Within `case`, a pattern closes a parenthesis that it need not have opened.
            self.parentheses += 0 if self.cases else (token == "(") - (token == ")")
            self._append(token)

    def _is_open(self) -> bool:
        last = self.tokens[-3:-1] if self.last == "\n" else self.tokens[-2:]
        awaits_body = last == ["(", ")"] or last[:1] == ["function"]
        return self.blocks > 0 or self.parentheses > 0 or awaits_body or any(t in _CONTINUES_LINE for t in last[-1:])

    def _append(self, token: str) -> None:
        if len(self.tokens) > _MOST_TOKENS:
            raise TooMuchWork
        self.tokens.append(token)
        self.length += len(token) + 1
        self.last = token

    def command(self, words: list[Word]) -> Simple:
        self.opener = self.last
        self._append(f"w{len(self.commands)}")
        self.commands.append(Simple(words, []))
        return self.commands[-1]

    def redirect_compound(self, redirect: Redirect) -> None:
        self.redirects.setdefault(self.length - 1, []).append(redirect)

    def end_line(self) -> None:
        if len(self.tokens) == len(self.commands) == 1:
            self.lines.append(self.commands[0])
        elif self.tokens:
            if self.blocks or self.parentheses:
                raise BadSyntax
            parse = _remembered_tree if len(self.tokens) < _MOST_REMEMBERED else _tree
            root = parse(" ".join(self.tokens))
            if root.has_error:
                raise BadSyntax
            self.lines += [self.node(child) for child in root.named_children]
        self._start_line()

    def script(self) -> Node:
        return self.lines[0] if len(self.lines) == 1 else Sequence(self.lines)

    def simple(self, node: tree_sitter.Node | None) -> Simple:
        text = (node.text or b"").strip() if node else b""
        if not (text.startswith(b"w") and text[1:].isdigit()):
            raise BadSyntax
        return self.commands[int(text[1:])]

    def word(self, node: tree_sitter.Node | None) -> Word:
        words = self.simple(node).words
        if len(words) != 1:
            raise BadSyntax
        return words[0]

    def block(self, children: list[tree_sitter.Node]) -> Node:
        return Sequence([self.node(child) for child in children if child.is_named])

    def node(self, node: tree_sitter.Node) -> Node:
        if node.type == "command":
            return self.simple(node)
        if node.type not in _BUILDERS:
            raise BadSyntax
        built = _BUILDERS[node.type](self, node)
        # Inner nodes are built first, so the redirect goes to the innermost that ends here.
        redirects = self.redirects.pop(node.end_byte, None)
        return nodes.Redirected(built, redirects) if redirects else built

    def chain(self, node: tree_sitter.Node) -> Node:
        rest = []
        while node.type == "list":
            node, operator, right = node.children
            rest.append((operator.type, self.node(right)))
        return nodes.Chain(self.node(node), rest[::-1])

    def pipeline(self, node: tree_sitter.Node) -> Node:
        stages = [self.node(child) for child in node.named_children]
        if isinstance(stages[0], nodes.Not):
            return nodes.Not(nodes.Pipeline([stages[0].body, *stages[1:]]))
        return nodes.Pipeline(stages)

    def conditional(self, node: tree_sitter.Node) -> Node:
        clauses = [child for child in node.children if child.type in ("elif_clause", "else_clause")]
        result: Node = Sequence([])
        for clause in reversed([node, *clauses]):
            children = [child for child in clause.children if child.type not in ("elif_clause", "else_clause")]
            if clause.type == "else_clause":
                result = self.block(children)
            else:
                then = [child.type for child in children].index("then")
                result = nodes.If(self.block(children[:then]), self.block(children[then:]), result)
        return result

    def for_loop(self, node: tree_sitter.Node) -> Node:
        return nodes.For(self.simple(node.named_children[0]).words, self.block(node.children[-1].children))

    def while_loop(self, node: tree_sitter.Node) -> Node:
        keyword, *head, body = node.children
        condition = self.block(head)
        return nodes.While(nodes.Not(condition) if keyword.type == "until" else condition, self.block(body.children))

    def case(self, node: tree_sitter.Node) -> Node:
        subject, *items = node.named_children
        branches = []
        for item in items:
            patterns = [self.word(value) for value in item.children_by_field_name("value")]
            branches.append((patterns, self.block(item.named_children[len(patterns) :])))
        return nodes.Case(self.word(subject), branches)

    def function(self, node: tree_sitter.Node) -> Node:
        return nodes.Function(self.word(node.named_children[0]), self.node(node.named_children[-1]))


_BUILDERS: dict[str, Callable[[Outline, tree_sitter.Node], Node]] = {
    "list": Outline.chain,
    "pipeline": Outline.pipeline,
    "negated_command": lambda outline, node: nodes.Not(outline.block(node.children)),
    "subshell": lambda outline, node: nodes.Subshell(outline.block(node.children)),
    "compound_statement": lambda outline, node: outline.block(node.children),
    "if_statement": Outline.conditional,
    "for_statement": Outline.for_loop,
    "while_statement": Outline.while_loop,
    "case_statement": Outline.case,
    "function_definition": Outline.function,
}
