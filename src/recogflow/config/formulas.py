"""Parse a model formula into its terms. No part of a formula is ever executed.

The grammar is Wilkinson and Rogers's, with R's precedence: ``**`` or ``^``, then ``:``, then ``*``
and ``/``, then ``+`` and ``-``. The intercept is always included.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from recogflow.errors import InputError

NUMERIC_TRANSFORMS = ("log", "log2", "log10", "sqrt", "center", "scale", "square")
CATEGORICAL_TRANSFORMS = ("C", "factor")
MAX_TERM_COUNT = 255
MAX_NESTING_DEPTH = 20
_NAME = r"[^\W\d][\w.]*"
_TOKEN = re.compile(rf"`[^`]+`|{_NAME}|\d+|\*\*|\S")


class Variable(NamedTuple):
    """A factor or covariate, with the name of its ``transform``, or "" for none."""

    name: str
    transform: str = ""

    @property
    def label(self) -> str:
        """Its name in result tables, such as ``log(age)``. A factor's is its own name."""
        is_numeric = self.transform in NUMERIC_TRANSFORMS
        return f"{self.transform}({self.name})" if is_numeric else self.name


type Term = tuple[Variable, ...]
type _Terms = list[frozenset[Variable]]


@dataclass(frozen=True)
class Formula:
    """A formula's ``text``, and its ``terms`` by degree, without the intercept."""

    text: str
    terms: tuple[Term, ...]

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The distinct variables of the terms, in order of appearance."""
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term))


def quote_name(name: str) -> str:
    """Write a name as a formula needs it: in backticks, unless it is an identifier."""
    return name if re.fullmatch(_NAME, name) else f"`{name}`"


def parse_formula(text: str) -> Formula:
    """Parse ``text``, or raise an `InputError` that names the invalid token.

    >>> [":".join(v.label for v in term) for term in parse_formula("~ a * b + log(age)").terms]
    ['a', 'b', 'log(age)', 'a:b']
    """
    parser = _Parser(text)
    if "~" in parser.tokens[:-1]:
        parser.raise_error("write nothing before its only '~'. The outcomes have their own key")
    parser.accept_token("~")
    terms = parser.parse_sum(0)
    if parser.tokens:
        parser.raise_unexpected_token()
    ordered = (tuple(sorted(term, key=parser.variables.index)) for term in terms if term)
    return Formula(text, tuple(sorted(ordered, key=len)))


class _Parser:
    """A recursive-descent parser. ``tokens`` is a stack, and the empty term is the intercept."""

    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, _TOKEN.findall(text)[::-1]
        self.variables: list[Variable] = []

    def raise_error(self, problem: str) -> NoReturn:
        raise InputError(f"the formula {self.text[:200]!r} is not valid: {problem}.")

    def raise_unexpected_token(self) -> NoReturn:
        if "|" in self.tokens:
            self.raise_error("remove the term with '|'. Participants are always the clusters")
        self.raise_error(
            f"{f'{self.tokens[-1]!r} is unexpected' if self.tokens else 'it ends too early'}. "
            "Join names with + - : * / and **, and put a name with other characters in backticks"
        )

    def accept_token(self, *tokens: str) -> str:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in tokens else ""

    def merge_terms(self, *parts: Iterable[frozenset[Variable]]) -> _Terms:
        terms = list(dict.fromkeys(term for part in parts for term in part))
        if len(terms) > MAX_TERM_COUNT:
            self.raise_error(f"it has more than {MAX_TERM_COUNT} terms")
        return terms

    def parse_sum(self, depth: int) -> _Terms:
        if depth > MAX_NESTING_DEPTH:
            self.raise_error(f"its parentheses are nested more than {MAX_NESTING_DEPTH} deep")
        terms = self.parse_product(depth)
        while operator := self.accept_token("+", "-"):
            right = self.parse_product(depth)
            if operator == "+":
                terms = self.merge_terms(terms, right)
            elif frozenset() in right:
                self.raise_error("the intercept cannot be removed")
            elif not set(right) & set(terms):
                self.raise_error("'-' removes no term. Put a name that has a hyphen in backticks")
            else:
                terms = [term for term in terms if term not in right]
        return terms

    def parse_product(self, depth: int) -> _Terms:
        terms = self.parse_interaction(depth)
        while operator := self.accept_token("*", "/"):
            right = self.parse_interaction(depth)
            if operator == "*":
                terms = self.merge_terms(terms, right, (a | b for a in terms for b in right))
            else:
                terms = self.merge_terms(terms, (term.union(*terms) for term in right))
        return terms

    def parse_interaction(self, depth: int) -> _Terms:
        terms = self.parse_power(depth)
        while self.accept_token(":"):
            right = self.parse_power(depth)
            terms = self.merge_terms(a | b for a in terms for b in right)
        return terms

    def parse_power(self, depth: int) -> _Terms:
        terms = base = self.parse_atom(depth)
        if self.accept_token("**", "^"):
            if len(base) < 2:
                self.raise_error("'**' crosses the terms of a sum. For a square, use square(name)")
            if not (power := self.accept_token(*"123456789")):
                self.raise_error("'**' needs a whole number from 1 to 9")
            for _ in range(int(power) - 1):
                terms = self.merge_terms(terms, (a | b for a in terms for b in base))
        return terms

    def parse_atom(self, depth: int) -> _Terms:
        if self.accept_token("0"):
            self.raise_error("the intercept cannot be removed")
        if self.accept_token("1"):
            return [frozenset()]
        if self.accept_token("("):
            terms = self.parse_sum(depth + 1)
        else:
            name = self.parse_name()
            if not self.accept_token("("):
                return self.create_term(Variable(name))
            if name not in (transforms := (*NUMERIC_TRANSFORMS, *CATEGORICAL_TRANSFORMS)):
                self.raise_error(f"{name!r} is not among the transforms {', '.join(transforms)}")
            terms = self.create_term(Variable(self.parse_name(), name))
        if not self.accept_token(")"):
            self.raise_unexpected_token()
        return terms

    def parse_name(self) -> str:
        if not (self.tokens and re.fullmatch(f"`[^`]+`|{_NAME}", self.tokens[-1])):
            self.raise_unexpected_token()
        return self.tokens.pop().strip("`")

    def create_term(self, variable: Variable) -> _Terms:
        self.variables.append(variable)
        return [frozenset([variable])]
