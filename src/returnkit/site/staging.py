"""Changes a site all at once or not at all, by writing into a hidden folder and renaming from there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from returnkit.registry.locating import upward
from returnkit.site.folder import Site, content_of
from returnkit.site.index import INDEX, PAGE, RefusedError, problem_at
from returnkit.storage import copy_access

_STAGING = ".returnkit-publish.tmp"


@contextmanager
def staged(site: Site, files: dict[str, bytes]) -> Iterator[str]:
    """Write `files` into a hidden folder and yield it. Move them into the site unless the block raises.

    The folder has a fixed name, so it also locks out a second publish.
    """
    made = [folder for folder in upward(site.path) if not os.path.lexists(folder)]
    staging = site.path_of(_STAGING)
    busy = "another publish is running here, or one was killed\nif none is running, remove this folder"
    is_ours = not os.path.lexists(staging)  # known before it is made, so that no Ctrl-C can leave it behind
    try:
        os.makedirs(site.path, exist_ok=True)
        try:
            os.mkdir(staging)
        except FileExistsError:
            is_ours = False
            raise RefusedError([problem_at(staging, "busy", busy)]) from None
        is_ours = True
        if content_of(site.path_of(INDEX)) != site.index:
            message = "another publish changed this index in the meantime\npublish again"
            raise RefusedError([problem_at(site.path_of(INDEX), "busy", message)])
        for file, content in files.items():
            _write(os.path.join(staging, *file.split("/")), content)
        yield staging
        _move_in(site, staging)
    finally:
        if is_ours:
            _discard(staging)
        for folder in made:
            with suppress(OSError):  # it is not empty, so the publish went through
                os.rmdir(folder)


def _discard(staging: str) -> None:
    try:
        shutil.rmtree(staging, ignore_errors=True)
    except KeyboardInterrupt:  # left behind, it would lock out the next publish
        shutil.rmtree(staging, ignore_errors=True)
        raise


def _write(path: str, content: bytes) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "xb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


def _move_in(site: Site, staging: str) -> None:
    # The version's folder goes first, so that no reader meets a link to something that is not yet there.
    names = [*sorted(set(os.listdir(staging)) - {INDEX, PAGE}), INDEX, PAGE]
    # With copies of the old files, a rollback takes only renames, which work on a full disk.
    for name, content in ((INDEX, site.index), (PAGE, site.page)):
        if content is not None:
            _write(os.path.join(staging, f"{name}.old"), content)
            for copy in (name, f"{name}.old"):
                copy_access(site.path_of(name), os.path.join(staging, copy))
    try:
        for name in names:
            os.replace(os.path.join(staging, name), site.path_of(name))
    except BaseException:
        for name in reversed(names):
            _move_back(site.path_of(name), os.path.join(staging, name))
        raise


def _move_back(path: str, staged_path: str) -> None:
    if os.path.exists(staged_path):  # it was never moved in
        return
    if os.path.exists(f"{staged_path}.old"):
        os.replace(f"{staged_path}.old", path)
    else:
        os.replace(path, staged_path)
