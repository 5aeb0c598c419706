"""Write the registry's version into a static site. A published version never changes. It is all or nothing."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from returnkit.cli import options
from returnkit.cli.console import print_errors
from returnkit.reading.files import display_name
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import find_map
from returnkit.site.index import RefusedError
from returnkit.site.publish import Publication, publish
from returnkit.text import count, printable, series

EXAMPLES = """\
examples:
  returnkit publish site --strict
  returnkit publish public/contracts --registry schemas
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=_folder, metavar="DIR", help="the site's folder, old or new")
    options.add_registry(parser)
    parser.add_argument(
        "--strict", action="store_true", help="refuse a version that is too low for its changes"
    )


def run(args: Namespace) -> int:
    catalog = Catalog(find_map(args.registry))
    try:
        publication = publish(catalog, args.folder, strict=args.strict)
    except RefusedError as error:
        print_errors(error.problems)
        return 1
    print_errors(publication.warnings)
    for line in _summary(publication, catalog.description, display_name(args.folder)):
        print(printable(line))
    return 0


def _summary(publication: Publication, registry: str, site: str) -> list[str]:
    record = publication.record
    if publication.written == "version":
        schemas, files = count(len(record["schemas"]), "schema"), count(len(record["files"]), "file")
        lines = [f"Published {registry} to {site}: {schemas} in {files}."]
    elif publication.written == "front page":
        lines = [f"Wrote the missing index.html: {site} already holds {registry}."]
    else:
        lines = [f"Nothing was changed: {site} already holds {registry}."]
    if publication.latest != record["version"]:
        lines.append(f"The latest version is still {publication.latest}.")
    if publication.retouched:
        files = series(publication.retouched)
        lines.append(f"Note: the edits to {files} change no contract, so they wait for the next version.")
    return lines


def _folder(text: str) -> str:
    if not text:  # most likely an unset shell variable
        raise ArgumentTypeError("it is empty; give . for the working folder")
    return text
