"""The `--ignore` flag of `gate` and `lint`."""

from argparse import ArgumentParser, ArgumentTypeError

from returnkit.lint import RULES
from returnkit.text import listing, near_miss, quote


def add_ignore(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--ignore",
        action="extend",
        type=_rule_codes,
        default=[],
        metavar="CODE",
        help="lint rules to leave out; repeat the flag, or separate them with commas",
    )


def _rule_codes(text: str) -> list[str]:
    codes = [code.strip() for code in text.split(",")]
    for code in codes:
        if code not in RULES:
            meant = near_miss(code, RULES)
            advice = f"did you mean {quote(meant)}?" if meant else f"the rules are {listing(list(RULES))}"
            raise ArgumentTypeError(f"{quote(code)} is not a lint rule; {advice}")
    return codes
