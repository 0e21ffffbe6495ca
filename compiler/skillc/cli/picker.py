"""Lets a person at a terminal choose among a source's skills."""

import re
import sys
from collections.abc import Mapping

import click

from skillc.base.text import one_line, shorten
from skillc.cli.output import say

MANY = 10


def pick(descriptions: Mapping[str, str]) -> list[str]:
    """The names or globs that were chosen. None at all stands for every skill, as on the command line."""
    names = list(descriptions)
    if len(names) < MANY or not (sys.stdin.isatty() and sys.stderr.isatty()):
        return []
    for number, name in enumerate(names, 1):
        say(shorten(f"{number}. {name}: {one_line(descriptions[name])}", 110), err=True)

    def chosen(answer: str) -> list[str]:
        found = []
        for word in answer.replace(",", " ").split() if answer != "all" else ():
            span = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", word)
            if span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= len(names):
                found += names[int(span[1]) - 1 : int(span[2] or span[1])]
            elif word in names or "*" in word:
                found.append(word)
            else:
                raise click.BadParameter(f'"{word}" is not in the list')
        return found

    answer: list[str] = click.prompt("Which skills? (such as 1 4-6 NAME)", "all", value_proc=chosen, err=True)
    return answer
