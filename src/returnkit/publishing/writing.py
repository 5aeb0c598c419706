"""Changing a site all at once, or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from returnkit.publishing.index import INDEX, PAGE
from returnkit.publishing.refusal import RefusedError, problem_at
from returnkit.publishing.site import Site, content_of
from returnkit.registry.locating import upward

_DRAFT = ".returnkit-publish.tmp"


@contextmanager
def drafted(site: Site, files: dict[str, bytes]) -> Iterator[str]:
    """Write `files` into a hidden folder and yield it. Unless the block raises, they then enter the site.

    The folder has a fixed name, so it also keeps a second publish out.
    """
    made = [folder for folder in upward(site.path) if not os.path.lexists(folder)]
    draft = site.path_of(_DRAFT)
    busy = "another publish is running here, or one was killed\nif none is running, remove this folder"
    is_ours = not os.path.lexists(draft)  # known before it is made, so that no Ctrl-C can leave it behind
    try:
        os.makedirs(site.path, exist_ok=True)
        try:
            os.mkdir(draft)
        except FileExistsError:
            is_ours = False
            raise RefusedError([problem_at(draft, "busy", busy)]) from None
        is_ours = True
        if content_of(site.path_of(INDEX)) != site.index:
            message = "another publish changed this index in the meantime\npublish again"
            raise RefusedError([problem_at(site.path_of(INDEX), "busy", message)])
        for file, content in files.items():
            _write(os.path.join(draft, *file.split("/")), content)
        yield draft
        _move_in(site, draft)
    finally:
        if is_ours:
            _discard(draft)
        for folder in made:
            with suppress(OSError):  # it is not empty, so the publish went through
                os.rmdir(folder)


def _discard(draft: str) -> None:
    try:
        shutil.rmtree(draft, ignore_errors=True)
    except KeyboardInterrupt:  # left behind, it would keep the next publish out
        shutil.rmtree(draft, ignore_errors=True)
        raise


def _write(path: str, content: bytes) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "xb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


def _move_in(site: Site, draft: str) -> None:
    # The version's folder goes first, so that no reader meets a link to something that is not yet there.
    names = [*sorted(set(os.listdir(draft)) - {INDEX, PAGE}), INDEX, PAGE]
    # With copies at hand, going back takes only renames, which work on a full disk.
    for name, content in ((INDEX, site.index), (PAGE, site.page)):
        if content is not None:
            _write(os.path.join(draft, f"{name}.old"), content)
            for copy in (name, f"{name}.old"):
                shutil.copymode(site.path_of(name), os.path.join(draft, copy))
    try:
        for name in names:
            os.replace(os.path.join(draft, name), site.path_of(name))
    except BaseException:
        for name in reversed(names):
            _move_back(site.path_of(name), os.path.join(draft, name))
        raise


def _move_back(path: str, drafted_path: str) -> None:
    if os.path.exists(drafted_path):  # it never left the draft
        return
    if os.path.exists(f"{drafted_path}.old"):
        os.replace(f"{drafted_path}.old", path)
    else:
        os.replace(path, drafted_path)
